"""Valid TOML cut into pieces that each hold their own comments, and values written as TOML.

tomlkit files the comment above a table under the table before it, so it can't move or remove one.
"""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from cuewave.study.problems import Place

_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|"(?:[^"\\]|\\.)*+"'''
    r"""|'''.*?'{3,5}|'[^']*+'|#[^\n]*|[\[\]{},=\n]|[^"'#\[\]{},=\n]+""",
    re.DOTALL,
)
_DEEPER = {"[": 1, "{": 1, "]": -1, "}": -1}
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_WIDEST_LIST = 88


@dataclass
class Entry:
    """`key = value`, or an item of a list, which has no key."""

    place: Place
    key: str
    """With its equals sign."""
    value: str
    above: str = ""
    beside: str = "\n"
    gap: str = ""
    """What comes before `above`, down to a blank line. Such comments are about no one key."""

    def __str__(self) -> str:
        return self.gap + self.above + self.key + self.value + self.beside


@dataclass
class Table:
    place: Place
    header: str = ""
    above: str = ""
    beside: str = ""
    gap: str = ""
    entries: list[Entry] = field(default_factory=list)
    below: str = ""

    def __str__(self) -> str:
        body = "".join(map(str, self.entries))
        return self.gap + self.above + self.header + self.beside + body + self.below


def _cut(text: str, marks: str) -> Iterator[list[str]]:
    """Its tokens, in runs that end at one of these marks outside all brackets."""
    run, depth = list[str](), 0
    for token in _TOKEN.findall(text):
        run.append(token)
        depth += _DEEPER.get(token, 0)
        if not depth and token in marks:
            yield run
            run = []
    if run:
        yield run


def _code_and_rest(tokens: list[str]) -> tuple[str, str]:
    end = len(tokens)
    while end and (tokens[end - 1].isspace() or tokens[end - 1].startswith("#")):
        end -= 1
    code = "".join(tokens[:end]).rstrip()
    return code, "".join(tokens)[len(code) :]


def _key_and_value(code: str) -> tuple[str, str]:
    value = code[len("".join(next(_cut(code, "=")))) :].lstrip()
    return code[: -len(value)], value


def _steps(key: str) -> Place:
    if _BARE_KEY.fullmatch(key := key.strip().removesuffix("=").strip()):
        return (key,)
    steps: Place = ()
    inner = tomllib.loads(f"{key} = 0")
    while isinstance(inner, dict):
        ((step, inner),) = inner.items()
        steps += (step,)
    return steps


def tables_in(text: str) -> list[Table]:
    """The first is the top of the file. Joined, they are the text again."""
    tables, lengths = [Table(())], Counter[Place]()
    gap = above = ""
    for line in _cut(text, "\n"):
        code, beside = _code_and_rest(line)
        if not code:
            gap, above = (gap, above + beside) if "#" in beside else (gap + above + beside, "")
            continue
        if code.lstrip().startswith("["):
            place: Place = ()
            for step in _steps(code.strip().strip("[]")):
                place += (lengths[place] - 1, step) if place in lengths else (step,)
            if code.lstrip().startswith("[["):
                lengths[place] += 1
                place += (lengths[place] - 1,)
            end = gap.find("\n", len(gap.rstrip())) + 1 if gap.strip() else 0
            tables[-1].below = gap[:end]
            tables.append(Table(place, code, above, beside, gap[end:]))
        else:
            key, value = _key_and_value(code)
            place = tables[-1].place + _steps(key)
            tables[-1].entries.append(Entry(place, key, value, above, beside, gap))
        gap = above = ""
    tables[-1].below = gap + above
    return tables


def items_in(value: str) -> tuple[str, list[Entry], str]:
    """Of a list or a table in braces: the comment after its opening, its items, and the comments
    before its end."""
    opening, items, above, on_its_line = "", list[Entry](), "", True
    for run in _cut(value[1:-1], ",\n"):
        code, rest = _code_and_rest(run[:-1] if run[-1] == "," else run)
        if code:
            key, text = _key_and_value(code.strip()) if value[0] == "{" else ("", code.strip())
            items.append(Entry(_steps(key) if key else (), key, text, above, ""))
            above, on_its_line = "", True
        if "#" in rest and not on_its_line:
            above += rest
        elif "#" in rest and items:
            items[-1].beside = f" {rest.strip()}"
        elif "#" in rest:
            opening = f" {rest.strip()}"
        on_its_line &= run[-1] != "\n"
    return opening, items, above


def key_text(steps: Place) -> str:
    keys = (step for step in steps if isinstance(step, str))
    return ".".join(key if _BARE_KEY.fullmatch(key) else _quoted(key) for key in keys)


def _quoted(line: str) -> str:
    return json.dumps(line, ensure_ascii=False).replace("\x7f", "\\u007f")


def value_text(value: Any, *, may_wrap: bool = True) -> str:
    match value:
        case bool():
            return str(value).lower()
        case str() if "\n" in value and may_wrap:
            lines = (_quoted(line)[1:-1] for line in value.split("\n"))
            return '"""\n' + "\n".join(lines) + '"""'
        case str():
            return _quoted(value)
        case Decimal():
            return f"{value:f}"
        case Mapping():
            pairs = (
                f"{key_text((k,))} = {value_text(v, may_wrap=False)}" for k, v in value.items()
            )
            return f"{{ {', '.join(pairs)} }}" if value else "{}"
        case list():
            items = [value_text(each, may_wrap=False) for each in value]
            if len(line := f"[{', '.join(items)}]") <= _WIDEST_LIST or not may_wrap:
                return line
            return "[\n" + "".join(f"  {item},\n" for item in items) + "]"
    return str(value)
