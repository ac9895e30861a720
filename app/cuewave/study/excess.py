"""What no study file needs, and what would take minutes or gigabytes: keys of thousands
of steps, deep brackets, numbers that are huge to write out, and thousands of parts."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pydantic import BaseModel

from cuewave.study.model import StudyFile
from cuewave.study.problems import Place, Problem
from cuewave.study.toml_text import TOKEN, line_at

MAX_DEPTH = 20
MAX_DIGITS = 100
_MAX_POWER = 12

_NUMBER = re.compile(r"[+-]?(?:0x[\da-f_]++|0[ob][\d_]++|[\d_]++(?:e[+-]?([\d_]++))?)", re.I)


def excess(text: str) -> Problem | None:
    """Safe on any text, so it comes before parsing."""
    depth = steps = 0
    for found in TOKEN.finditer(text):
        token = found[0]
        depth += (token in "[{") - (token in "]}")
        steps = 0 if token in "=,[]{}\n" else steps + (token == ".")
        if depth > MAX_DEPTH:
            why = f"its brackets nest too deeply. The limit is {MAX_DEPTH}."
        elif steps >= MAX_DEPTH:
            why = f'a key has more than {MAX_DEPTH} steps with dots between. Text goes in "quotes".'
        elif _is_huge(token):
            why = (
                f"{token[:20]}{'…' * (len(token) > 20)} has more than {MAX_DIGITS} digits in full."
            )
        else:
            continue
        return Problem((), why, line_at(text, found.start()))
    return None


def _is_huge(word: str) -> bool:
    number = _NUMBER.fullmatch(word)
    if not number:
        return False
    return len(word) > MAX_DIGITS or int((number[1] or "").replace("_", "") or 0) > MAX_DIGITS


def too_many(study: StudyFile) -> Iterator[Problem]:
    """The checks compare each of these with the others."""
    listed = sum(len(wave.part_names) for wave in study.waves)
    for key, count, most, what in (
        ("parts", len(study.parts), 500, "parts"),
        ("rules", len(study.rules), 500, "rules"),
        ("waves", listed, 10_000, "parts listed in all waves together"),
        ("counterbalance", listed * len(study.cells), 200_000, "listed parts times combinations"),
    ):
        if count > most:
            yield Problem((key,), f"there are {count:,} {what}, and the limit is {most:,}.")


def absurd_decimals(value: object, place: Place = ()) -> Iterator[Problem]:
    """Amounts and rates may also come in quotes. Sums of them must fit a Decimal's 28 digits."""
    if isinstance(value, Decimal) and not (
        value.is_finite() and abs(value.adjusted()) <= _MAX_POWER
    ):
        yield Problem(place, f"{str(value)[:30]} is too large or too small to work with.")
    elif isinstance(value, BaseModel | dict):
        for key, each in dict(value).items():
            yield from absurd_decimals(each, (*place, key))
    elif isinstance(value, list | tuple):
        for index, each in enumerate(value):
            yield from absurd_decimals(each, (*place, index))
