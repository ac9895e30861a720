"""A Psych-DS dataset for public sharing: no platform IDs, free text or exact times."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import tomlkit

from cuewave.conduct.amendments import history
from cuewave.conduct.studies import codes
from cuewave.conduct.studies.lifecycle import study_text
from cuewave.exports.catalogue import ALERTS, CUSTOM_SAVES, PAYMENTS, tables_of
from cuewave.exports.export import codebook, contents, write_csv
from cuewave.exports.scope import Contents, Scope
from cuewave.parts.base import Json
from cuewave.parts.columns import Table
from cuewave.store.gate import AnswerGate
from cuewave.study.filter_lists import is_a_list
from cuewave.study.private_values import private_settings, without_private_settings

_PUBLIC = ("number", "label")

_README = """# {title}

Collected with cuewave. `data/` has one file for each table, `documentation/codebook.csv` explains
every column, and `materials/study.toml` is the study's design.

Rows with `excluded` = 1 or `complete` = 0 are left out of analyses by default. Platform IDs, free
text and dates have been removed.
"""
_AMENDED = """
## Amendments

`materials/study.toml` is the design after all of these. The column `amendment` of the sessions says
which had been made when each session began.

"""


def write_psych_ds(scope: Scope, output: IO[bytes]) -> int:
    written, rows, design = [], 0, _design(scope)
    study = re.sub(r"[^a-zA-Z0-9]", "", scope.study.name)
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for table in tables_of(scope.tx, scope.study, scope.file):
            if table not in (ALERTS, PAYMENTS, CUSTOM_SAVES):
                public = _public(contents(scope, table.name))
                name = f"data/study-{study}_description-{table.name.replace('-', '')}_data.csv"
                with archive.open(name, "w", force_zip64=True) as file:
                    rows += write_csv(public, file)
                written.append(replace(table, columns=tuple(public.columns)))
        with archive.open("documentation/codebook.csv", "w") as file:
            write_csv(codebook(written), file)
        archive.writestr("dataset_description.json", _description(scope, design, written))
        archive.writestr("materials/study.toml", tomlkit.dumps(design))
        archive.writestr("README.md", _README.format(title=design["title"]) + _amendments(scope))
    return rows


def _amendments(scope: Scope) -> str:
    """Their reasons are free text, and so are left out."""
    made = enumerate(history.made(scope.tx, scope.study.id), 1)
    lines = [
        "{}. {}.\n".format(number, ". ".join(each.changes.split("\n"))) for number, each in made
    ]
    return _AMENDED + "".join(_without_codes(scope, lines)) if lines else ""


def _public(found: Contents) -> Contents:
    kept = [index for index, column in enumerate(found.columns) if column.holds in _PUBLIC]
    if len(kept) == len(found.columns):
        return found
    chunks = ([[row[index] for index in kept] for row in chunk] for chunk in found.chunks)
    return Contents([found.columns[index] for index in kept], chunks)


def _description(scope: Scope, design: Json, tables: Sequence[Table]) -> str:
    meanings: dict[str, dict[str, None]] = {}
    for column in (column for table in tables for column in table.columns):
        unit = f" ({column.unit})" if column.unit else ""
        meanings.setdefault(column.name, {})[column.meaning + unit] = None
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": design["title"] + " (rehearsal data)" * scope.selection.rehearsal,
        "description": design.get("description") or design["title"],
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": "; or: ".join(each)}
            for name, each in meanings.items()
        ],
    }
    return json.dumps(description, indent=2, ensure_ascii=False)


def _design(scope: Scope) -> Json:
    """The study file, less Prolific's lists of people and every code and address by which pay or
    credit is claimed. Its comments are lost in parsing."""
    text = study_text(scope.tx, scope.study)
    study = tomllib.loads(without_private_settings(text)[0])
    if filters := study.get("prolific", {}).get("filters"):
        filters[:] = [each for each in filters if not is_a_list(each)]
    for alert in study.get("alerts", ()):
        alert.pop("email", None)
    named_nobody = AnswerGate(scope.tx.connection(), None).clean(study)
    return dict(_without_codes(scope, named_nobody))


def _without_codes(scope: Scope, value: Any) -> Any:
    """The wording may repeat a code or a completion link. Only text with a space or a slash in it
    is looked at, as a code can be spelt like a setting's value."""
    in_settings, _ = private_settings(study_text(scope.tx, scope.study))
    secrets = in_settings | {
        codes.shared_code(scope.study, wave, outcome)
        for wave in scope.file.waves
        for outcome in codes.CODED_OUTCOMES
    }
    known = "|".join(map(re.escape, sorted(filter(None, secrets), key=len, reverse=True)))
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{known})(?![A-Za-z0-9])|(?<=[?&]cc=)[\w-]+")

    def walk(each: Any) -> Any:
        if isinstance(each, dict):
            return {key: walk(inner) for key, inner in each.items()}
        if isinstance(each, list):
            return [walk(inner) for inner in each]
        is_wording = isinstance(each, str) and re.search(r"[\s/]", each)
        return pattern.sub("[code]", each) if is_wording else each

    return walk(value)
