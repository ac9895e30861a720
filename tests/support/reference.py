"""Writes docs/reference from the code: `python -m tests.support.reference`."""

import json
from decimal import Decimal
from enum import EnumType
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import click

from cuewave.cli import main
from cuewave.core.settings import Settings
from cuewave.exports.catalogue import all_tables
from cuewave.parts.base import Part
from cuewave.parts.conditions import Condition
from cuewave.parts.registry import part_types
from cuewave.study.keys import default_of, meaning, section_in
from cuewave.study.model import StudyFile
from cuewave.study.parsing import load_study
from cuewave.study.starters import preset_names, preset_text

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
_KINDS = {bool: "true or false", int: "whole number", float: "number", Decimal: "amount"}
_KINDS |= {dict: "table", Path: "path"}


def _line(text):
    return " ".join((text or "").split()).replace("|", "\\|")


def _table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(_line, line))} |" for line in lines)


def _kind(annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kind(arguments[0])
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_kind(each) for each in arguments if each is not NoneType))
    if isinstance(annotation, EnumType):
        origin, arguments = Literal, tuple(annotation)
    if origin is Literal:
        return ", ".join(f"`{json.dumps(each)}`" for each in arguments)
    if origin in (list, tuple):
        return f"list: {_kind(arguments[0])}"
    if annotation is Condition:
        return "[condition](#condition)"
    return "table" if section_in(annotation) else _KINDS.get(origin or annotation, "text")


def _default(field):
    if field.is_required():
        return "required"
    return f"`{written}`" if (written := default_of(field)) else ""


def _section(title, model, skip=()):
    fields = {name: field for name, field in model.model_fields.items() if name not in skip}
    rows = [
        (f"`{f.alias or name}`", _kind(f.annotation), _default(f), meaning(f))
        for name, f in fields.items()
    ]
    yield f"## {title}\n\n{_line(model.__doc__)}"
    yield _table(("Key", "Takes", "Default", "Meaning"), rows)
    for name, field in fields.items():
        if (inner := section_in(field.annotation)) and inner not in (Part, Condition):
            yield from _section(f"`{name}`" if model is StudyFile else f"{title}: `{name}`", inner)


def study_file():
    yield "# Study file keys\n\n[The study file](../study-file.md) explains how they fit together."
    yield from _section("Top level", StudyFile)
    yield from _section("Condition", Condition)
    shared = ("when", "only_when")
    yield "Every part takes `type`, and these: " + " ".join(
        f"`{key}`: {_line(Part.model_fields[key].description)}" for key in shared
    )
    for name, part in part_types().items():
        yield from _section(f'Part `"{name}"`', part, skip=("type", *shared))


def columns():
    yield "# Columns\n\nAn empty cell means missing. [Exports](../exports.md) says how to get them."
    for table in all_tables().values():
        yield f"## {table.name}\n\n{table.meaning}"
        yield _table(
            ("Column", "Meaning", "Unit"),
            [(f"`{c.name}`", c.meaning, c.unit) for c in table.columns],
        )
    yield (
        "## Measures\n\nA rule names one as `PART.MEASURE`, and `sessions` exports it as "
        "`PART_MEASURE`. A questionnaire adds its subscales, and a form its questions. These are "
        "those of the presets' parts."
    )
    examples = {}
    for preset in preset_names():
        for name, part in load_study(preset_text(preset)).parts.items():
            if part.type != "form" and part.measure_columns():
                examples.setdefault(part.type, (name, part))
    for kind, (name, part) in sorted(examples.items()):
        yield f"### {kind} (as in `{name}`)"
        yield _table(
            ("Measure", "Meaning", "Unit"),
            [(f"`{c.name}`", c.meaning, c.unit) for c in part.measure_columns()],
        )


def _help(command, context):
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        inner = command.get_command(context, name)
        yield from _help(inner, click.Context(inner, context, name))


def commands():
    yield "# Commands\n\nNone of them prompts. A refusal exits non-zero and names its cause."
    yield from _help(main, click.Context(main, info_name="cuewave", terminal_width=96))


def settings():
    yield "# Server settings\n\nEach is an environment variable. An empty one counts as unset."
    fields = Settings.model_fields.items()
    rows = [(f"`CUEWAVE_{name.upper()}`", _default(f), f.description) for name, f in fields]
    yield _table(("Variable", "Default", "Meaning"), rows)


def pages():
    return {
        FOLDER / f"{page.__name__.replace('_', '-')}.md": "\n\n".join(page()) + "\n"
        for page in (study_file, columns, commands, settings)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
