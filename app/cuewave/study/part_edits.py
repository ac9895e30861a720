"""Small changes to one part of a study file, which leave the rest of its text as it was."""

from collections.abc import Mapping
from typing import Any

from cuewave.study.toml_edits import as_tables, rewritten


def with_settings(text: str, part: str, settings: Mapping[str, Any]) -> str:
    tables = as_tables(text)
    tables["parts"][part].update(settings)
    return rewritten(text, tables)


def with_measure(text: str, part: str, name: str, settings: Mapping[str, Any]) -> str:
    measures = as_tables(text)["parts"][part].get("measures", {})
    return with_settings(text, part, {"measures": measures | {name: dict(settings)}})
