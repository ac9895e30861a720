"""A Psych-DS dataset for public sharing: no platform IDs, free text or exact times."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import tomlkit

from cuewave.conduct.studies import study_text
from cuewave.parts.columns import Table
from cuewave.tables.catalogue import PAYMENTS, tables_of
from cuewave.tables.codebook import codebook
from cuewave.tables.export import contents, write_csv
from cuewave.tables.scope import Contents, Scope

_PUBLIC = ("number", "label")
_WAVE_SECRETS = ("completion_code", "connect_url", "sona_url")

_README = """# {title}

Collected with cuewave. `data/` has one file for each table, `documentation/codebook.csv` explains
every column, and `materials/study.toml` is the study's design.

Rows with `excluded` = 1 or `complete` = 0 are left out of analyses by default. Platform IDs, free
text and dates have been removed.
"""


def write_psych_ds(scope: Scope, output: IO[bytes]) -> int:
    written, rows = [], 0
    study = re.sub(r"[^a-zA-Z0-9]", "", scope.study.name)
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for table in tables_of(scope.file):
            if table is not PAYMENTS:
                public = _public(contents(scope, table.name))
                name = f"data/study-{study}_description-{table.name.replace('-', '')}_data.csv"
                with archive.open(name, "w", force_zip64=True) as file:
                    rows += write_csv(public, file)
                written.append(replace(table, columns=tuple(public.columns)))
        with archive.open("documentation/codebook.csv", "w") as file:
            write_csv(codebook(written), file)
        archive.writestr("dataset_description.json", _description(scope, written))
        archive.writestr("materials/study.toml", _design(study_text(scope.tx, scope.study)))
        archive.writestr("README.md", _README.format(title=scope.file.title))
    return rows


def _public(found: Contents) -> Contents:
    kept = [index for index, column in enumerate(found.columns) if column.holds in _PUBLIC]
    if len(kept) == len(found.columns):
        return found
    chunks = ([[row[index] for index in kept] for row in chunk] for chunk in found.chunks)
    return Contents([found.columns[index] for index in kept], chunks)


def _description(scope: Scope, tables: Sequence[Table]) -> str:
    meanings: dict[str, dict[str, None]] = {}
    for column in (column for table in tables for column in table.columns):
        unit = f" ({column.unit})" if column.unit else ""
        meanings.setdefault(column.name, {})[column.meaning + unit] = None
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": scope.file.title + " (rehearsal data)" * scope.selection.rehearsal,
        "description": scope.file.description or scope.file.title,
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": "; or: ".join(each)}
            for name, each in meanings.items()
        ],
    }
    return json.dumps(description, indent=2, ensure_ascii=False)


def _design(text: str) -> str:
    """The study file, less what would let a reader claim pay or credit, and less Prolific's
    allow-lists and block-lists, which hold IDs. It is written afresh, without anyone's comments."""
    study = tomllib.loads(text)
    if filters := study.get("prolific", {}).get("filters"):
        filters[:] = [each for each in filters if "list" not in str(each.get("filter_id"))]
    for wave in study["waves"]:
        for key in _WAVE_SECRETS:
            wave.pop(key, None)
    return tomlkit.dumps(study)
