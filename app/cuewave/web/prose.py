"""The one renderer of a study's prose. It reads a small part of Markdown, so that a lone * or _, a
"1990." and anything that looks like HTML stay as they were written."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, get_args

from markdown_it import MarkdownIt, rules_block
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from pydantic import BaseModel

from cuewave.conduct.sessions.messages import SentTrial, Step
from cuewave.core.pasted_text import as_markdown
from cuewave.parts.base import Json, Show

_BOLD = re.compile(r"\*\*(.+?)\*\*", re.DOTALL)
_NUMBER = re.compile(r"^[ \t]*([1-9]\d?)[.)]([ \t])", re.MULTILINE)
_ADDRESS = r"(?:[^\s<>\"()]|\([^\s<>\"()]{0,200}\)){1,2000}+"
_NAMED_LINK = (
    r"\[(?P<label>(?=\s*+[^\s\]])[^\[\]]{1,500})\]"
    rf"\((?P<target>(?ai:https?://|www\.|mailto:){_ADDRESS}|(?ai:tel:)[+0-9][0-9 .-]{{1,30}})\)"
)
_STARTS_A_LINK = re.compile(_NAMED_LINK)
_BARE_START = r"\b(?ai:https?://)|(?<![\w@./-])(?ai:www\.)(?=[\w-]{1,63}\.\w)"
_LINK = re.compile(rf"{_NAMED_LINK}|(?P<bare>(?:{_BARE_START})(?=\w){_ADDRESS})")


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
    if found := _STARTS_A_LINK.match(state.src, state.pos):
        # It is kept whole for `_text`, as its words may hold bold.
        if not silent:
            state.pending += found[0]
        state.pos = found.end()
        return True
    if not (found := _BOLD.match(state.src, state.pos)):
        return False
    if not silent:
        state.push("strong_open", "strong", 1)
        state.push("text", "", 0).content = found[1].replace("\\\n", "\n")
        state.push("strong_close", "strong", -1)
    state.pos = found.end()
    return True


def _text(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    text, html, position = tokens[index].content, [], 0
    for found in _LINK.finditer(text):
        if found["bare"]:
            # What closes the sentence is no part of the address.
            target = found["bare"].rstrip(".,;:!?'’”»]*")
            label, end = escapeHtml(target), found.start() + len(target)
        else:
            target, end = found["target"].replace(" ", ""), found.end()
            label = _BOLD.sub(r"<strong>\1</strong>", escapeHtml(found["label"]))
        if target.lower().startswith("www."):
            target = f"https://{target}"
        link = f'<a href="{escapeHtml(target)}" target="_blank" rel="noopener noreferrer">'
        html += [escapeHtml(text[position : found.start()]), link, label, "</a>"]
        position = end
    return "".join([*html, escapeHtml(text[position:])])


_MARKDOWN = MarkdownIt("zero", {"html": False}).enable(["heading", "list"])
_MARKDOWN.block.ruler.at("heading", _heading, {"alt": ["paragraph"]})
_MARKDOWN.block.ruler.at("list", _list, {"alt": ["paragraph"]})
_MARKDOWN.inline.ruler.push("marks", _marks)
_MARKDOWN.add_render_rule("text", _text)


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


# Inline text is one line, in which only bold and links count.
_AS_HTML = {"block": lambda text: str(prose(text, "h2")), "inline": _MARKDOWN.renderInline}


@cache
def _renderers(model: type[BaseModel]) -> list[tuple[str, str, Callable[[Any], Any]]]:
    """For each field that is prose or holds models: its name, where the result goes, and how."""
    found: list[tuple[str, str, Callable[[Any], Any]]] = []
    for name, field in model.model_fields.items():
        if isinstance(marks := field.json_schema_extra, dict) and "html" in marks:
            found.append((name, f"{name}_html", _AS_HTML[str(marks["html"])]))
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type(BaseModel)) and inner is not model and _renderers(inner):
                found.append((name, name, partial(_with_html, inner)))
    return found


def _with_html(model: type[BaseModel], show: Json) -> Json:
    return show | {
        target: [*map(render, value)] if isinstance(value, list) else render(value)
        for name, target, render in _renderers(model)
        if (value := show.get(name)) is not None
    }


def step_for_display(step: Step) -> Json:
    rest = _with_html(Step, step.model_dump(exclude={"trials"}))
    return rest | {"trials": for_display(step.trials)}


def for_display(trials: list[SentTrial]) -> list[SentTrial]:
    """Adds HTML beside each text on the way out. The stored trial, and its fingerprint, stay."""
    return [
        trial | {"show": _with_html(Show.by_kind.get(trial["kind"], Show), trial["show"])}
        for trial in trials
    ]
