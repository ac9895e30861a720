"""From the text of a study file to its model, or to a list of what is wrong and where."""

import tomllib
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import tomlkit
from pydantic import ValidationError

from cuewave.parts.registry import part_types
from cuewave.study.consistency import faults
from cuewave.study.excess import absurd_decimals, excess, too_many
from cuewave.study.keys import section_in as section_in
from cuewave.study.missing_tasks import DESCRIPTIONS, Description, stand_in
from cuewave.study.model import StudyFile
from cuewave.study.problems import MOST_PROBLEMS, Problem, StudyRefusal, with_lines
from cuewave.study.syntax_errors import syntax_problems
from cuewave.study.toml_edits import as_tables
from cuewave.study.value_errors import explain, truths_for_numbers

MAX_STUDY_FILE_CHARACTERS = 500_000
_HEADING = "The study file can't be used:"


@lru_cache(maxsize=64)
def load_study(text: str, part_descriptions: str | None = None) -> StudyFile:
    """For a stored version, which has passed `parse_study` already. Parts whose task has gone since
    get stand-ins."""
    tables = as_tables(text)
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
        raise StudyRefusal(_HEADING, with_lines(explain(error, tables), text)) from None
    odd = chain(too_many(study), absurd_decimals(study), truths_for_numbers(tables, tables))
    if absurd := list(islice(odd, MOST_PROBLEMS)):
        raise StudyRefusal(_HEADING, with_lines(absurd, text))
    return study


def parse_study(text: str, files: frozenset[str] = frozenset()) -> StudyFile:
    study = read_study(text)
    if problems := list(islice(faults(study, files), MOST_PROBLEMS)):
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
        return as_tables(text)
    except tomllib.TOMLDecodeError as error:
        raise StudyRefusal(_HEADING, list(syntax_problems(text, error))) from None
