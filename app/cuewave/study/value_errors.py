"""What pydantic finds wrong with a study's settings, in plain words. Where a form could cause the
fault too, they say nothing of how TOML is written."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cuewave.core.words import count_of
from cuewave.parts.base import Part
from cuewave.parts.conditions import Condition
from cuewave.parts.registry import part_types
from cuewave.study import keys
from cuewave.study.problems import MOST_PROBLEMS, Place, Problem
from cuewave.study.typed_numbers import as_a_number

Tables = Mapping[str, Any]

_A_CONDITION = (
    'write a condition in braces, such as { measure = "gad7.total", at_least = 10 }, and several '
    "as { all = [{ … }, { … }] } or { any = [{ … }, { … }] }."
)
_WRONG_TYPE = re.compile(r"\w+_(type|parsing)|int_from_float|literal_error|enum|is_instance_of")
_NUMBERS = (int, float, Decimal)
_MOST_HOMES = 3


def explain(error: ValidationError, tables: Tables) -> list[Problem]:
    """One for each place, although a value that fits no branch of a union fails each branch."""
    chosen: dict[Place, ErrorDetails] = {}
    for details in error.errors()[:MOST_PROBLEMS]:
        place = _place_in(tables, details)
        if place not in chosen or (_is_wrong_type(chosen[place]) and not _is_wrong_type(details)):
            chosen[place] = details
    around = {place[:length] for place in chosen for length in range(len(place))}
    misspelt = {
        (*place[:-1], _closest(place[-1], _keys_beside(place, tables)))
        for place, details in chosen.items()
        if details["type"] == "extra_forbidden"
    }
    return [
        _problem(place, details, tables)
        for place, details in chosen.items()
        if not (place in around and _is_wrong_type(details))
        and not (place in misspelt and details["type"] == "missing")
    ]


def truths_for_numbers(value: Any, tables: Tables, place: Place = ()) -> Iterator[Problem]:
    """Pydantic would read `capacity = true` as 1."""
    if isinstance(value, bool):
        if (types := keys.types_at(place, tables)) and all(each in _NUMBERS for each in types):
            yield Problem(place, _wrong_type(place, value, tables))
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from truths_for_numbers(inner, tables, (*place, step))


def _is_wrong_type(details: ErrorDetails) -> bool:
    return bool(_WRONG_TYPE.fullmatch(details["type"]))


def _place_in(value: Any, details: ErrorDetails) -> Place:
    """Pydantic's location, less the steps that only name a branch of a union."""
    place: Place = ()
    for step in details["loc"]:
        is_item = isinstance(step, int) and isinstance(value, list) and step < len(value)
        if is_item or (isinstance(value, dict) and step in value):
            place, value = (*place, step), value[step]
    is_absent = details["type"] == "missing" and isinstance(details["loc"][-1], str)
    return (*place, details["loc"][-1]) if is_absent else place


def _problem(place: Place, details: ErrorDetails, tables: Tables) -> Problem:
    value = details["input"]
    if keys.types_at(place, tables) == [Part] and isinstance(value, dict):
        close = _closest(value.get("type", ""), part_types())
        guess = f'did you mean "{close}"? A' if close else "a"
        said = guess + _message(place, details, tables).removeprefix("a")
        return Problem((*place, "type") if close else place, said)
    return Problem(place, _message(place, details, tables))


def _message(place: Place, details: ErrorDetails, tables: Tables) -> str:
    value, limits = details["input"], details.get("ctx", {})
    match details["type"]:
        case "extra_forbidden":
            return _unknown_key(place, tables)
        case "missing" if isinstance(place[-1], str) and not isinstance(value, list):
            model = keys.model_at(place[:-1], tables)
            about = keys.meaning(keys.keys_of(model)[place[-1]]) if model else ""
            return f"this is required, and is missing. {about}".strip()
        case "missing":
            return f"more values are required than the {len(value)} that this list has."
        case "value_error" | "assertion_error":
            return f"{limits['error']}."
        case "greater_than" | "greater_than_equal" | "less_than" | "less_than_equal":
            [(kind, bound)] = limits.items()
            wanted = f"be {keys.limit_in_words(kind, bound)}"
        case "string_too_short" | "too_short" if limits["min_length"] == 1:
            return "this can't be empty."
        case "string_too_short" | "string_too_long" | "too_short" | "too_long":
            return _wrong_length(value, limits)
        case "decimal_max_places":
            wanted = f"have at most {limits['decimal_places']} decimal places"
        case "finite_number":
            wanted = "be an ordinary, finite number"
        case "multiple_of":
            wanted = f"be a multiple of {limits['multiple_of']}"
        case "int_parsing" if details["loc"][-1] == "[key]":
            wanted = "go by a whole number"
        case _ if _is_wrong_type(details):
            return _wrong_type(place, value, tables)
        case _:
            return f"{_shown(value)} can't be used here. {details['msg'].rstrip('.')}."
    return f"this must {wanted}, but it is {_shown(value)}."


def _wrong_length(value: Any, limits: Mapping[str, Any]) -> str:
    unit = ("character", "characters") if isinstance(value, str) else ("entry", "entries")
    which, bound = ("least", "min_length") if "min_length" in limits else ("most", "max_length")
    return f"this must have at {which} {count_of(limits[bound], *unit)}, but it has {len(value):,}."


def _wrong_type(place: Place, value: Any, tables: Tables) -> str:
    types = keys.types_at(place, tables)
    wanted = keys.takes(*types) or "of another kind"
    if Condition in types:
        return _A_CONDITION
    if len(place) == 1 and isinstance(value, dict) and wanted.startswith("a list"):
        return f"begin each one with [[{place[0]}]], in double brackets."
    if len(place) == 1 and isinstance(value, list) and wanted == "a table":
        return f"write [{place[0]}] in single brackets, as a study has only one."
    said = f"this must be {wanted}, but it is {_shown(value)}."
    if isinstance(value, str) and (close := _closest(value, keys.choices(*types))):
        return f'{said} Did you mean "{close}"?'
    if isinstance(value, str) and any(each in _NUMBERS for each in types):
        number = as_a_number(value)
        return f"{said} {number.why} Write {number.written}." if number else said
    if isinstance(value, dict | list):
        return said
    if wanted.startswith("a list") and not wanted.endswith(("tables", "conditions")):
        items = re.split(r"\s*[,;]\s*", value) if isinstance(value, str) else [value]
        listed = ", ".join(map(_shown, items[:10])) + ", …" * (len(items) > 10)
        return f"{said} A list goes in square brackets: [{listed}]."
    return f'{said} Put it in quotes: "{_shown(value)}".' if str in types else said


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return json.dumps(value[:60] + "…" * (len(value) > 60), ensure_ascii=False)
    return json.dumps(value) if isinstance(value, bool) else str(value)[:60]


def _closest(typed: object, known: Iterable[object], likeness: float = 0.6) -> str | None:
    words = [each for each in known if isinstance(each, str)]
    return next(iter(get_close_matches(str(typed)[:100].lower(), words, 1, likeness)), None)


def _keys_beside(place: Place, tables: Tables) -> list[str]:
    model = keys.model_at(place[:-1], tables)
    return list(keys.keys_of(model)) if model else []


def _unknown_key(place: Place, tables: Tables) -> str:
    """A key belongs to the nearest heading above it, so one that is added at the end of the file
    lands in whichever table is last."""
    key, known = place[-1], _keys_beside(place, tables)
    homes = [table.heading for table in keys.all_tables() if key in keys.keys_of(table.model)]
    if close := _closest(key, known, 0.8 if homes else 0.6):
        return f"unknown key. Did you mean `{close}`?"
    if not homes:
        return f"unknown key. Known: {', '.join(known)}."
    if homes[0] == keys.TOP:
        return f"unknown key here. Move it to {keys.TOP}, above the first [heading]."
    where = keys.one_of(homes[:_MOST_HOMES])
    return f"unknown key here. It belongs to {where}, so move it below that heading."
