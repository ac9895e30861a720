"""Why a study file's text can't be read, in plain words. The parser says only where it gave up,
which for a missing bracket or quote is well after the line to mend."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, get_args, get_origin

from cuewave.study import keys
from cuewave.study.problems import Place, Problem, places
from cuewave.study.toml_text import TOKEN, line_at
from cuewave.study.typed_numbers import as_a_number

_MOST_LINES = 10
_CURLY = "“”„‘’«»"
_HEADING = re.compile(r"\s*+\[\[?+[\w.-]++\]\]?+\s*+(#.*)?$")
_SETTING = re.compile(r"""\s*+((?:[\w.-]++|"[^"\n]*+")++)\s*+=\s*+""")
_TRUTHS = dict.fromkeys(("true", "yes", "on", "t", "y"), "true")
_TRUTHS |= dict.fromkeys(("false", "no", "off", "f", "n"), "false")
_NOTHING = ("", "none", "null", "nil", "na", "n/a")


@dataclass(frozen=True)
class _Finding:
    message: str
    line: int
    mended: str | None = None
    """What the line was probably meant to be, so that the lines after it can be checked too."""


def syntax_problems(text: str, error: tomllib.TOMLDecodeError) -> Iterator[Problem]:
    lines = text.replace("\r\n", "\n").split("\n")
    for _ in range(_MOST_LINES):
        found = _Stop("\n".join(lines), str(error)).finding()
        yield Problem((), found.message, found.line)
        if found.mended is None:
            return
        lines[found.line - 1] = found.mended
        try:
            tomllib.loads("\n".join(lines))
            return
        except tomllib.TOMLDecodeError as later:
            if _Stop("\n".join(lines), str(error := later)).number <= found.line:
                return


class _Stop:
    """Where the parser gave up."""

    def __init__(self, text: str, said: str) -> None:
        self.text, self.said, self.lines = text, said, text.split("\n")
        at = re.search(r"\(at line (\d+), column (\d+)\)$", said)
        self.at_the_end = not at
        end = len(text.rstrip())
        if said.startswith('Expected "\'"'):
            # The parser looks for the closing ' down to the end of the file.
            end = next((t.end() for t in TOKEN.finditer(text) if _is_left_open(t[0])), end)
        self.number = int(at[1]) if at else line_at(text, end)
        self.line = self.lines[self.number - 1]
        self.column = int(at[2]) - 1 if at else len(self.line)
        self.line_start = sum(len(each) + 1 for each in self.lines[: self.number - 1])

    def finding(self) -> _Finding:
        return (
            self._long_text_left_open()
            or self._twice()
            or self._odd_character()
            or self._bracket_left_open()
            or self._quotes()
            or self._heading()
            or self._within_brackets()
            or self._setting()
        )

    def _here(self, message: str, mended: str | None = None) -> _Finding:
        return _Finding(message, self.number, mended)

    @cached_property
    def _tokens(self) -> list[re.Match[str]]:
        """Those that begin before the place."""
        tokens = []
        for token in TOKEN.finditer(self.text):
            if token.start() >= self.line_start + self.column:
                break
            tokens.append(token)
        return tokens

    @cached_property
    def _open(self) -> list[re.Match[str]]:
        brackets = []
        for token in self._tokens:
            if token[0] in "[{":
                brackets.append(token)
            elif token[0] in "]}" and brackets:
                brackets.pop()
        return brackets

    def _long_text_left_open(self) -> _Finding | None:
        """It then runs to the end, or to the quotes that were meant to open the next one."""
        last = next((t for t in reversed(self._tokens) if t[0][:3] in ('"""', "'''")), None)
        if last is None or "Unescaped" in self.said or "hex" in self.said:
            return None
        quotes = last[0][:3]
        is_closed = len(last[0]) >= 6 and last[0].endswith(quotes)
        if is_closed and not re.search(rf"\n[\w. -]++= ?{quotes}\Z", last[0]):
            return None
        message = f"the text that begins here with {quotes} is never closed. End it with {quotes}."
        return _Finding(message, line_at(self.text, last.start()))

    def _twice(self) -> _Finding | None:
        if "Duplicate" in self.said:
            return self._here("a key is set twice within these braces. Keep one.")
        if not self.said.startswith("Cannot"):
            return None
        above = [(place, line) for place, line in places(self.text) if line <= self.number]
        place, line = above.pop() if above else ((), self.number)
        name = ".".join(step for step in place if isinstance(step, str))
        if name in ("waves", "rules", "alerts") and self.lines[line - 1].lstrip()[:1] == "[":
            single = next((n for at, n in above if at == (name,)), line)
            return _Finding(f"begin each one with [[{name}]], in double brackets.", single)
        first = next((n for at, n in above if at[: len(place)] == place[: len(at)] == place), None)
        also = f", here and on line {first}" if first else ""
        if self.lines[line - 1].lstrip()[:1] == "[":
            rename = ", or give this one another name" * (len(place) == 2)
            return _Finding(f"[{name}] is there twice{also}. Put its keys together{rename}.", line)
        message = f"`{place[-1] if place else ''}` is set twice{also}. Keep one."
        if len(place) == 3 and isinstance(place[1], int):
            message += f" If this is meant for the next one, put [[{place[0]}]] above it."
        return _Finding(message, line, "" if line == self.number else None)

    def _odd_character(self) -> _Finding | None:
        character = self.line[self.column : self.column + 1]
        if character.isprintable() or character == "\t":
            return None
        name = unicodedata.name(character, "control character").lower()
        message = (
            f"this line holds an invisible character ({name}) after {self.column} others, as "
            "word processors make. Delete it, or type the line again."
        )
        return self._here(message, self.line.replace(character, " "))

    def _bracket_left_open(self) -> _Finding | None:
        if not self._open:
            return None
        first = line_at(self.text, self._open[0].start())
        moved_on = first < self.number and (_HEADING.match(self.line) or _SETTING.match(self.line))
        if moved_on or (self.at_the_end and _SETTING.match(self.lines[first - 1])):
            bracket, closing = self._open[0][0], "]" if self._open[0][0] == "[" else "}"
            message = f"a {bracket} that opens here is never closed. Add the missing {closing}."
            return _Finding(message, first)
        return None

    def _quotes(self) -> _Finding | None:
        rest = self.line[self.column :]
        strings = [t[0] for t in self._tokens if t.start() >= self.line_start and t[0][0] in "\"'"]
        is_open = bool(strings) and _is_left_open(strings[-1])
        if (rest and rest[0] in _CURLY) or (is_open and set(strings[-1]) & set("”“»")):
            straight = re.sub("[“”„«»]", '"', self.line)
            message = (
                'a word processor has curled these quotes. Replace them with straight ones (").'
            )
            return self._here(message, straight if straight != self.line else None)
        if "Unescaped" in self.said or "hex value" in self.said or "Escaped" in self.said:
            return self._here("a backslash in text must be doubled: \\\\. In a path, write /.")
        if is_open:
            quote = strings[-1][0]
            return self._here(
                f"the text is never closed. End it with {quote} on this line or, for several "
                'lines, put """ before and after it.'
            )
        if strings and self._tokens[-1][0] == strings[-1] and re.search("[\"']", rest):
            touches = self._tokens[-1].end() == self.line_start + self.column
            if not self._open or (touches and rest[0] not in "\"'"):
                return self._here(
                    "a quote inside the text ends it too early. Put straight quotes around the "
                    'whole text, and write \\" or a curly quote for each one inside it.'
                )
        return None

    def _heading(self) -> _Finding | None:
        if not self.line.lstrip().startswith("[") or self._began_above:
            return None
        name = re.split(r"[\]#]", self.line.strip().lstrip("["))[0].strip()[:60]
        name = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip(".-") or "contact"
        is_repeated = self.line.lstrip().startswith("[[") or "]]" in self.line
        heading = f"[[{name}]]" if is_repeated else f"[{name}]"
        return self._here(
            "a heading stands alone on its line, with its brackets closed and no spaces or "
            f"accents in its name: `{heading}`.",
            heading,
        )

    @property
    def _began_above(self) -> bool:
        return bool(self._open) and self._open[0].start() < self.line_start

    def _within_brackets(self) -> _Finding | None:
        if not self._open:
            return None
        before, rest = self.line[: self.column], self.line[self.column :]
        last = next(t for t in reversed(self._tokens) if t[0][0] not in "#\n")
        in_braces = self._open[-1][0] == "{"
        if in_braces and (comma := re.search(r"=\s*(\d+,\d+)", self.line)):
            return self._here(_remedy(comma[1], [])[0])
        if in_braces and rest[:1] in ("", "#"):
            return self._here("a { must be closed with } on the same line.")
        if rest[:1] in ("]", "}") and last[0] != "=":
            if last[0] == ",":
                return self._here("take out the comma before the }.")
            return self._here("the brackets don't match: [ is closed by ], and { by }.")
        if last[0] == "," and rest[:1] == ",":
            return self._here("there are two commas with nothing between them. Take one out.")
        start = max(map(before.rfind, "[{,=")) + 1
        typed = re.split(r"[,\]}#]", self.line[start:])[0].strip()
        if in_braces and before[start - 1 : start] != "=":
            return self._here("within braces, write key = value, with commas between the pairs.")
        if last[0] not in "[,=" and (last[0][0] in "\"']}" or not as_a_number(typed)):
            message = "a comma is missing after an entry. Put one between each two."
            return _Finding(message, line_at(self.text, last.end()))
        return self._here(_remedy(typed, [])[0])

    def _setting(self) -> _Finding:
        if setting := _SETTING.match(self.line):
            typed = re.split(r"(?:^|\s)#", self.line[setting.end() :])[0].strip()
            if self.column >= setting.end():
                message, value = _remedy(typed, self._types(), f"{setting[1][:60]} = ")
                return self._here(message, f"{setting[1]} = {value or 0}")
        if self.line.lstrip().startswith(("//", ";", "%")):
            return self._here("a comment begins with #.", "")
        if self.line.strip() in ("]", "}"):
            return self._here("this bracket closes nothing. Take it out, or open its list above.")
        if found := re.match(r"\s*+([^\W\d][\w .-]{0,40}?)\s*+(=|:|<-)\s*+(\S.*)", self.line):
            key = "_".join(found[1].lower().split())
            if found[2] == "=" or any(key in keys.keys_of(t.model) for t in keys.all_tables()):
                mended = f"{key} = {found[3]}"
                message = "write a key without spaces or accents, then =, then its value"
                return self._here(f"{message}: `{mended[:100]}`.", mended)
        return self._here(
            "this line is neither a setting (key = value) nor a [heading]. If it is a note, begin "
            'it with #. If it goes on from the text above, put """ before and after that text.'
        )

    def _types(self) -> list[Any]:
        """What this line's key takes. All above the line is sound, and tells a part's type."""
        try:
            tables = tomllib.loads(self.text[: self.line_start])
        except tomllib.TOMLDecodeError:
            # The line only looks like a setting, and is the end of a text of several lines.
            return []
        place: Place = next((at for at, line in places(self.text) if line == self.number), ("",))
        return keys.types_at(place, tables)


def _is_left_open(token: str) -> bool:
    return token[0] in "\"'" and not token[1:].endswith(token[0])


def _remedy(typed: str, types: list[Any], key: str = "") -> tuple[str, str | None]:
    """For a value that is no TOML: what to say, and how it was probably meant."""
    wanted = f"this takes {keys.takes(*types)}" if types else "this is not a value"
    if typed.lower() in _NOTHING:
        return "the value is missing. Give one, or take the key out to leave it unset.", None
    if (trimmed := re.sub(r"^=\s*|\s*([,;\]}]|\s//.*)$", "", typed)) != typed and _reads(trimmed):
        return (
            f"only the value and a # comment may follow the =. Write `{key}{trimmed[:80]}`.",
            trimmed,
        )
    if typed.lower() in _TRUTHS and (bool in types or not types):
        truth = _TRUTHS[typed.lower()]
        return f"use true or false, in lower case. Write `{key}{truth}`.", truth
    takes_number = not types or any(each in (int, float, Decimal) for each in types)
    if takes_number and (number := as_a_number(typed)):
        readings = [f"`{key}{each}`" for each in number.written.split(" or ")]
        why = number.why[0].lower() + number.why[1:]
        return f"{why} Write {' or '.join(readings)}.", number.written.partition(" ")[0]
    if lists := [each for each in types if get_origin(each) in (list, tuple)]:
        if keys.section_in(lists[0]):
            return f"{wanted}, but it is {typed[:60]}.", None
        listed = _as_a_list(typed, of_numbers=get_args(lists[0])[0] in (int, float))
        return f"a list goes in square brackets. Write `{key}{listed[:200]}`.", listed
    if types and str not in types and not keys.choices(*types):
        return f"{wanted}, but it is {typed[:60]}.", None
    if typed[0] in "\"'[{":
        return "something follows the value. Give each key a line of its own.", None
    quoted = json.dumps(typed, ensure_ascii=False)
    example = quoted if len(quoted) <= 80 else f'{quoted[:60]}…"'
    return f"text goes in straight quotes. Write `{key}{example}`.", quoted


def _as_a_list(typed: str, *, of_numbers: bool) -> str:
    if of_numbers and (span := re.fullmatch(r"(\d{1,2}) ?[-–:] ?(\d{1,2})", typed)):
        return str(list(range(int(span[1]), int(span[2]) + 1)))
    items = (each.strip(" \"'") for each in re.split("[,;]", re.sub(r"^c?\(|\)$", "", typed)))
    written = (each if of_numbers else json.dumps(each, ensure_ascii=False) for each in items)
    return f"[{', '.join(written)}]"


def _reads(value: str) -> bool:
    try:
        tomllib.loads(f"key = {value}")
    except tomllib.TOMLDecodeError:
        return False
    return True
