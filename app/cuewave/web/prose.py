"""The one renderer of a study's prose. It reads a small part of Markdown, so that a lone * or _, a
"1990." and anything that looks like HTML stay as they were written."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

from cuewave.core.pasted_text import as_markdown
from cuewave.parts.base import Json

_BOLD = re.compile(r"\*\*(.+?)\*\*", re.DOTALL)
_NUMBER = re.compile(r"^[ \t]*([1-9]\d?)[.)]([ \t])", re.MULTILINE)


def _line(state: StateBlock, number: int) -> str:
    """Empty if a list's marker came before, as a second mark on a line is only text."""
    start = state.bMarks[number] + state.tShift[number]
    before = state.src[state.src.rfind("\n", 0, start) + 1 : start]
    return "" if before.strip() else state.src[start : state.eMarks[number]]


def _heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return _line(state, start).startswith("# ") and rules_block.heading(state, start, end, silent)


def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = _line(state, start)
    if found := _NUMBER.match(line):
        # A sentence can end in a number, but a list counts from 1 to at least 2.
        counted = set(range(1, max(int(found[1]), 2) + 1))
        is_item = found[2] == "\t" or counted <= state.env["numbers"]
    else:
        is_item = line.startswith("- ")
    return is_item and rules_block.list_block(state, start, end, silent)


def _marks(state: StateInline, silent: bool) -> bool:
    """Markdown's own bold would leave "**Note:**this" as it is, and bring italics with it."""
    if state.src.startswith("\\\n", state.pos):
        if not silent:
            state.push("hardbreak", "br", 0)
        state.pos += 2
        return True
    if not (found := _BOLD.match(state.src, state.pos)):
        return False
    if not silent:
        state.push("strong_open", "strong", 1)
        state.push("text", "", 0).content = found[1].replace("\\\n", "\n")
        state.push("strong_close", "strong", -1)
    state.pos = found.end()
    return True


_MARKDOWN = MarkdownIt("zero", {"html": False}).enable(["heading", "list"])
_MARKDOWN.block.ruler.at("heading", _heading, {"alt": ["paragraph"]})
_MARKDOWN.block.ruler.at("list", _list, {"alt": ["paragraph"]})
_MARKDOWN.inline.ruler.push("marks", _marks)


@lru_cache(maxsize=512)
def prose(text: str, heading: str = "h3") -> Markup:
    source = as_markdown(text)
    env = {"numbers": {int(number) for number, _ in _NUMBER.findall(source)}}
    tokens = _MARKDOWN.parse(source, env)
    for index, token in enumerate(tokens):
        if token.type.startswith("heading"):
            token.tag = heading
        elif token.type == "list_item_open":
            if token.info:
                token.attrSet("value", token.info)
            if tokens[index + 1].type == "paragraph_open":
                tokens[index + 1].hidden = tokens[index + 3].hidden = True
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, env))


def inline(text: str) -> Markup:
    """One line, in which only bold counts."""
    return Markup(_MARKDOWN.renderInline(text))


def _block(text: str) -> str:
    return str(prose(text, "h2"))


def _lines(texts: list[str]) -> list[str]:
    return [str(inline(text)) for text in texts]


_RENDERED: dict[str, Callable[[Any], Any]] = {
    "text": _block,
    "label": lambda text: str(inline(text)),
    "items": _lines,
    "who_may_take_part": _lines,
}
_SCREENS = {"consent", "form", "pages", "pause", "questionnaire"}


def _with_html(show: Json) -> Json:
    html = {f"{key}_html": render(show[key]) for key, render in _RENDERED.items() if key in show}
    inner = {key: [*map(_with_html, show[key])] for key in ("pages", "fields") if key in show}
    return show | inner | html


def for_display(trials: list[Json]) -> list[Json]:
    """Adds HTML beside each text on the way out. The stored trial, and its fingerprint, stay."""
    return [
        trial | {"show": _with_html(trial["show"])} if trial["kind"] in _SCREENS else trial
        for trial in trials
    ]
