"""From the text of a study file to its model, or to a list of what is wrong and where."""

import re
import tomllib
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from typing import Any, get_args

import tomlkit
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cuewave.parts.conditions import Condition
from cuewave.parts.registry import part_types
from cuewave.study.consistency import faults
from cuewave.study.excess import absurd_decimals, excess, too_many
from cuewave.study.missing_tasks import DESCRIPTIONS, Description, stand_in
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place, Problem, StudyRefusal, with_lines

MAX_STUDY_FILE_CHARACTERS = 500_000
_MOST_PROBLEMS = 200
_HEADING = "The study file can't be used:"
_A_CONDITION = (
    'write a condition in braces, such as { measure = "gad7.total", at_least = 10 }, and several '
    "as { all = [{ … }, { … }] } or { any = [{ … }, { … }] }."
)


@lru_cache(maxsize=64)
def load_study(text: str, part_descriptions: str | None = None) -> StudyFile:
    """For a stored version, which has passed `parse_study` already. Parts whose task has gone since
    get stand-ins."""
    tables = tomllib.loads(text, parse_float=Decimal)
    for name, table in tables["parts"].items():
        if (part_type := table["type"]) not in part_types():
            known = DESCRIPTIONS.validate_json(part_descriptions or "{}").get(name)
            if known is None or known.type != part_type:
                known = Description(part_type, task=part_type)
            tables["parts"][name] = stand_in(known).model_validate(table)
    return StudyFile.model_validate(tables)


@lru_cache(maxsize=16)
def read_study(text: str) -> StudyFile:
    """Checks each table on its own."""
    tables = read_toml(text)
    try:
        study = StudyFile.model_validate(tables)
    except ValidationError as error:
        # A value that fits no branch of a union is reported once, not once for each branch.
        first = error.errors()[:_MOST_PROBLEMS]
        problems = (_explain(details, tables) for details in reversed(first))
        distinct = list({problem.place: problem for problem in problems}.values())
        raise StudyRefusal(_HEADING, with_lines(distinct[::-1], text)) from None
    if absurd := [*too_many(study), *islice(absurd_decimals(study), _MOST_PROBLEMS)]:
        raise StudyRefusal(_HEADING, with_lines(absurd, text))
    return study


def parse_study(text: str, files: frozenset[str] = frozenset()) -> StudyFile:
    study = read_study(text)
    if problems := list(islice(faults(study, files), _MOST_PROBLEMS)):
        raise StudyRefusal(_HEADING, with_lines(problems, text))
    return study


def naming_platforms(text: str, before: StudyFile) -> str:
    """The key's default lets in MTurk's unsigned links. Stored studies rely on that, so it stays.
    Every preset names its platforms, and an edit that leaves them out has them written back."""
    named = "platforms" in before.recruitment.model_fields_set
    if "platforms" in read_study(text).recruitment.model_fields_set or not named:
        return text
    document = tomlkit.parse(text)
    recruitment = document.setdefault("recruitment", tomlkit.table())
    recruitment["platforms"] = before.recruitment.platforms
    return tomlkit.dumps(document)


def read_toml(text: str) -> dict[str, Any]:
    if len(text) > MAX_STUDY_FILE_CHARACTERS:
        limit = f"it is longer than {MAX_STUDY_FILE_CHARACTERS:,} characters."
        raise StudyRefusal(_HEADING, [Problem((), limit)])
    if problem := excess(text):
        raise StudyRefusal(_HEADING, [problem])
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise StudyRefusal(_HEADING, [_syntax_problem(str(error), text)]) from None


def _syntax_problem(message: str, text: str) -> Problem:
    found = re.search(r" \(at line (\d+), column \d+\)", message)
    if not found:
        return Problem((), f"{message}. Look for a quote or bracket that is never closed.")
    line = text.split("\n")[int(found[1]) - 1]
    if re.search(r"=\s*\d+,\d", line):
        remedy = "A comma in a number is ambiguous: write 1.50 or 1500."
    elif re.search(r"[=\[,]\s*[“”„‘’]", line):
        remedy = 'Replace the curly quotes with straight ones (").'
    elif "\N{NO-BREAK SPACE}" in line:
        remedy = "It holds a no-break space, as word processors make. Type its spaces again."
    elif "overwrite" in message or "twice" in message:
        remedy = "This is set twice; keep one."
    else:
        remedy = 'Text goes in "quotes", and numbers and true or false go without.'
    return Problem((), f"{message.removesuffix(found[0])}. {remedy}", int(found[1]))


def _explain(details: ErrorDetails, tables: dict[str, Any]) -> Problem:
    place = _place_in(tables, details["loc"])
    match details["type"]:
        case "extra_forbidden":
            known = _keys_at(place[:-1], tables)
            close = get_close_matches(str(place[-1]).lower(), known, n=1)
            remedy = f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(known)}."
            return Problem(place, f"unknown key. {remedy}")
        case "missing":
            return Problem(details["loc"], "this is required; add it.")
        case "value_error":
            return Problem(place, f"{details['ctx']['error']}.")
        case "model_type" if details["ctx"]["class_name"] == Condition.__name__:
            return Problem(place, _A_CONDITION)
        case "list_type" if isinstance(details["input"], dict) and len(place) == 1:
            return Problem(place, f"begin each one with [[{place[0]}]], in double brackets.")
        case "list_type" if isinstance(details["input"], str):
            return Problem(place, f'this takes a list, so write ["{details["input"][:60]}"].')
    shown = repr(details["input"]) if isinstance(details["input"], str) else details["input"]
    return Problem(place, f"{details['msg']}, but it is {str(shown)[:60]}.")


def _place_in(value: Any, location: Place) -> Place:
    """Pydantic's location, less the steps that only name a branch of a union."""
    place: Place = ()
    for step in location:
        is_item = isinstance(step, int) and isinstance(value, list) and step < len(value)
        if is_item or (isinstance(value, dict) and step in value):
            place, value = (*place, step), value[step]
    return place


def _keys_at(place: Place, tables: dict[str, Any]) -> list[str]:
    model: type[BaseModel] = StudyFile
    if place[:1] == ("parts",):
        model, place = part_types()[tables["parts"][place[1]]["type"]], place[2:]
    for step in place:
        if isinstance(step, str) and step in model.model_fields:
            model = section_in(model.model_fields[step].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The table that a setting holds, alone or in a list."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)
