"""Taking completion codes, tokens and people's IDs out of a study's texts.

Some are known, from the study's settings and its people. Others are found by their shape or by
the words before them, and are then taken out wherever else they stand too."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import tomlkit

from cuewave.study.filter_lists import lists_in
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place, Problem
from cuewave.study.toml_text import TOKEN

REMOVED = "REMOVED_FROM_COPY"
"""It is harmless in wording, in a script's string and in an address."""

_ADDRESSES = {"waves": ("connect_url", "sona_url"), "prolific": ("completion_url",)}
# With an escape, a key could be spelt in another way.
_MAY_SET_A_PRIVATE_KEY = re.compile(
    "|".join(["completion_code", *chain(*_ADDRESSES.values()), "selected_values", r"\\[uUx]"])
)
_NO_WORD_BEFORE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-Fa-f]))"
_WORD = re.compile(r"[A-Za-z0-9]+")
_ESCAPE = re.compile(r"\\[nrt]|%[23][0-9A-Fa-f]")
_EMBEDDED_FILE = re.compile(r"((?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}+)")
_PLATFORM_ID = re.compile(
    rf"{_NO_WORD_BEFORE}(?:(?=\d*[a-f])[5-7][0-9a-f]{{23}}|(?=\d*[A-F])[5-7][0-9A-F]{{23}}"
    r"|A(?=[A-Z]*\d)(?=\d*[B-Z]|[A\d]*[B-Z])[0-9A-Z]{11,20})(?![A-Za-z0-9])"
)
_ADDRESS = re.compile(r"""(?:https?:|complete\?|["'`][?&])[^\s"'`<>]++""")
_IN_AN_ADDRESS = re.compile(
    r"(?i)(?:(?:[?&;]|%3F|%26)(?:cc|key|rehearsal|\w{0,20}(?:token|secret|_key|apikey|_code))"
    r"(?:=|%3D)|cloudresearch\.com/participant/project/)(\w[\w.~-]{3,}+)"
)
_BETWEEN = r"""(?:[\s:="'`*(,]|\\[nrt"']|</?\w{1,9}>|&nbsp;|is\b){1,12}+"""
_CODE = re.compile(
    rf"(?i:(?<!en|de|op)(?<!uni|key)code(?:[_ ]?[a-z]{{1,12}}\d?)??|\bcc){_BETWEEN}"
    r"((?=[A-Z]*\d)(?=\d*[A-Z])[A-Z0-9]{6,16}|C[A-Z]{7})(?![\w(])"
)
_NAMED_CODE = re.compile(
    r"(?i:(?:completion|prolific|survey|success|secret|finish|reject|decoy)[_ ]?code\w{0,20}"
    r"|code_(?:success|reject)\w{0,20})"
    rf"""(?:["']?\s*[:=]\s*\\?["'`]([\w-]{{4,64}})\\?["'`]|{_BETWEEN}([A-Z0-9]{{5,16}})(?![\w(]))"""
)
_TOKEN = re.compile(
    rf"(?i:token|secret|password|api[_ -]?key|bearer|experiment_?id)\w{{0,20}}+{_BETWEEN}"
    # Without quotes it could be a script's own name for something, so it must be less like one.
    r"""((?:(?<=["'`])(?=[A-Za-z_-]{0,200}\d)|(?=(?:[A-Za-z_-]{0,200}+\d){4}))[\w-]{12,400}+)"""
    r"|\b(cw_[\w-]{43})"
)
_BEFORE_A_WORD = rf"(?i:code\w{{0,20}}|\bcc|\benter|token|secret){_BETWEEN}"
_BEFORE_CAPITALS = r"""(?i:code|\bcc|\btype |\benter )[^\n]{0,40}?|["'`>]"""
_LONG_RUN = re.compile(r"(?<![\w/-])(?=[A-Za-z_-]{0,200}\d)(?=[\d_-]{0,200}[A-Za-z])[\w-]{32,}+")
_FLAT_LIST = re.compile(r"\[([^\[\]{}()]{5,}+)\]")
_EMAIL = re.compile(r"[\w.+-]++@[\w-]++\.[\w.-]++")


def _private_keys(study: Any) -> Iterator[tuple[Any, str]]:
    for wave in study["waves"]:
        keys = ("completion_code", *_ADDRESSES["waves"])
        yield from ((wave, key) for key in keys if key in wave)
    prolific = study.get("prolific", {})
    yield from ((prolific, key) for key in _ADDRESSES["prolific"] if key in prolific)


def private_settings(text: str) -> tuple[set[str], set[str]]:
    """The codes and tokens in a study file's settings, and the IDs in its lists."""
    if not _MAY_SET_A_PRIVATE_KEY.search(text):
        return set(), set()
    study, codes = tomllib.loads(text), set[str]()
    for table, key in _private_keys(study):
        if key == "completion_code":
            codes.add(table[key])
            continue
        query = parse_qsl(urlsplit(table[key]).query)
        codes |= {value for name, value in query if name == "cc" or len(value) >= 8}
        codes |= {table[key]} if key == "connect_url" else set()
    listed = (each["selected_values"] for each in lists_in(study.get("prolific")))
    return codes, {text for values in listed for _, text in _strings(values)}


def without_private_settings(text: str) -> tuple[str, list[str]]:
    """Also gives the keys that went. An emptied list stays, since without its filter the study
    would be open to everyone."""
    if not _MAY_SET_A_PRIVATE_KEY.search(text):
        return text, []
    document = tomlkit.parse(text)
    gone = []
    for table, key in list(_private_keys(document)):
        del table[key]
        gone.append(key)
    for each in lists_in(document.get("prolific")):
        if each["selected_values"]:
            each["selected_values"] = []
            gone.append(str(each["filter_id"]))
    return tomlkit.dumps(document) if gone else text, list(dict.fromkeys(gone))


def _strings(value: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, (*place, step))


def gaps_left(study: StudyFile) -> Iterator[Problem]:
    """Participants must not be shown the placeholder."""
    for place, value in _strings(study.model_dump(by_alias=True)):
        if REMOVED in value:
            advice = "A code or an ID was taken out when the study was copied."
            yield Problem(place, f"{advice} Replace or delete `{REMOVED}`.")


def _is_distinctive(value: str) -> bool:
    """Unlike any word or number that a script or a setting may need."""
    if value.isdigit():
        return len(value) >= 8
    mixed = any(map(str.isdigit, value)) and len(value) >= 6
    return mixed or "@" in value or len(value) >= 16 or (value.isupper() and len(value) >= 8)


class Scrubber:
    def __init__(self, codes: Iterable[str], people: Iterable[str]) -> None:
        self._people = {each.lower() for each in people}
        self._by_word: dict[str, set[str]] = {}
        self._plain_codes: set[str] = set()
        self._know(filter(_is_distinctive, self._people))
        self._know_codes(codes)

    def _know(self, values: Iterable[str]) -> None:
        """By their longest word, so that a text is searched only for those that it may hold."""
        for value in values:
            if word := max(_WORD.findall(value.lower()), key=len, default=""):
                self._by_word.setdefault(word, set()).add(value)

    def _know_codes(self, codes: Iterable[str]) -> None:
        for code in set(codes) - {REMOVED}:
            if _is_distinctive(code):
                self._know([code])
            else:
                self._plain_codes.add(code)

    def learn_from(self, text: str) -> None:
        text = _EMBEDDED_FILE.sub(" ", text)
        found = [code for each in _ADDRESS.findall(text) for code in _IN_AN_ADDRESS.findall(each)]
        for pattern in (_CODE, _NAMED_CODE, _TOKEN):
            found += (each[each.lastindex or 0] for each in pattern.finditer(text))
        self._know_codes(code.rstrip(".") for code in found)

    def is_a_list_of_people(self, entries: Collection[str]) -> bool:
        """Short IDs, such as SONA's, look like any number, so they count only in company."""
        named = sum(any(map(self._is_someone, re.split(r"[\s,;\"']+", each))) for each in entries)
        return named >= 2 and 2 * named >= len(entries)

    def _is_someone(self, word: str) -> bool:
        is_known = word.lower() in self._people and (len(word) >= 5 or not word.isdigit())
        return (is_known and not word.isalpha()) or bool(_EMAIL.fullmatch(word))

    def clean(self, text: str) -> str:
        """For a script or any other file, where a code that is an ordinary word must stay."""
        pieces = _EMBEDDED_FILE.split(text)
        pieces[::2] = map(self._clean_piece, pieces[::2])
        return "".join(pieces)

    def _clean_piece(self, text: str) -> str:
        def emptied(found: re.Match[str]) -> str:
            entries = [each for each in found[1].split(",") if each.strip()]
            return "[]" if self.is_a_list_of_people(entries) else found[0]

        text = _PLATFORM_ID.sub(REMOVED, _FLAT_LIST.sub(emptied, text))
        text = _without(self._known_in(text), text)
        for code in (code for code in self._plain_codes if code in text):
            cue = _BEFORE_A_WORD if code.islower() or code.isdigit() else _BEFORE_CAPITALS
            exact = rf"{_NO_WORD_BEFORE}{re.escape(code)}(?![A-Za-z0-9(]| ?=)"
            text = re.sub(f"({cue}){exact}", rf"\g<1>{REMOVED}", text)
        return text

    def _known_in(self, text: str) -> set[str]:
        words = set(_WORD.findall(_ESCAPE.sub(" ", text).lower()))
        words.update(_WORD.findall(text.lower()))
        return {value for word in words & self._by_word.keys() for value in self._by_word[word]}

    def clean_study_file(self, text: str, clean_comment: Callable[[str], str]) -> str:
        """`clean_comment` may take out more, as nothing rests on a comment. The names that the
        design is made of stay, even if a code is spelt like one."""
        study = tomllib.loads(text)
        names = {str(step) for place, _ in _strings(study) for step in place}
        names |= {
            value for place, value in _strings(study) if place[-1] in ("type", "name", "email")
        }
        names |= {
            address for alert in study.get("alerts", ()) for address in alert.get("email", ())
        }

        unlike_words = [code for code in self._plain_codes if not code.islower()]

        def cleaned(token: re.Match[str]) -> str:
            old = token[0]
            if old[0] not in "#\"'" or old.strip("\"'") in names:
                return old
            new = _without(unlike_words, self.clean(old))
            return clean_comment(_LONG_RUN.sub(REMOVED, new)) if old[0] == "#" else new

        return TOKEN.sub(cleaned, text)


def _without(values: Collection[str], text: str) -> str:
    if not values:
        return text
    known = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    pattern = re.compile(rf"{_NO_WORD_BEFORE}(?i:{known})(?![A-Za-z0-9])")

    def replaced(found: re.Match[str]) -> str:
        # An ID may be typed in either case, but the code FINISHED is not the word "finished".
        return REMOVED if found[0] in values or not found[0].isalpha() else found[0]

    return pattern.sub(replaced, text)
