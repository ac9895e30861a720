"""What each key of the study file takes and means. All of it is read from the models."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import EnumType
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cuewave.parts.base import Part
from cuewave.parts.conditions import Condition
from cuewave.parts.registry import part_types
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place

TOP = "the top of the file"
_KINDS: dict[object, tuple[str, str]] = {
    bool: ("true or false", "true or false"),
    int: ("a whole number", "whole numbers"),
    float: ("a number", "numbers"),
    Decimal: ("an amount", "amounts"),
    str: ("text", "texts"),
    Path: ("a path", "paths"),
    Condition: ("a condition", "conditions"),
}
_LIMITS = {"ge": "{} or more", "gt": "greater than {}", "le": "{} or less", "lt": "less than {}"}


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The table that a setting holds, alone or in a list."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def keys_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """As the file spells them."""
    return {field.alias or name: field for name, field in model.model_fields.items()}


def meaning(field: FieldInfo) -> str:
    """A key that holds a table may leave it to the table to say."""
    inner = section_in(field.annotation)
    return " ".join((field.description or (inner and inner.__doc__) or "").split())


def default_of(field: FieldInfo) -> str:
    """As it would be written. Empty if there is none to speak of."""
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    if value is None or isinstance(value, BaseModel) or value in ("", [], {}):
        return ""
    if isinstance(value, Decimal | Path):
        return str(value)
    return json.dumps(value, default=str, ensure_ascii=False)


def branches(annotation: Any) -> list[Any]:
    """Each type that a value may have."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return branches(arguments[0])
    if origin in (Union, UnionType):
        return [branch for each in arguments if each is not NoneType for branch in branches(each)]
    return [annotation]


def choices(*annotations: Any) -> list[Any]:
    """The values that are spelt out."""
    return [
        choice
        for annotation in annotations
        for branch in branches(annotation)
        if isinstance(branch, EnumType) or get_origin(branch) is Literal
        for choice in get_args(branch) or branch
    ]


def takes(*annotations: Any, many: bool = False) -> str:
    """Such as `a whole number`, or `true, false or "ask-again"`."""
    ways: list[str] = []
    for branch in (branch for each in annotations for branch in branches(each)):
        if spelt := choices(branch):
            ways += map(json.dumps, spelt)
        elif get_origin(branch) in (list, tuple):
            ways.append(
                f"{'lists' if many else 'a list'} of {takes(get_args(branch)[0], many=True)}"
            )
        elif branch not in _KINDS and (section_in(branch) or get_origin(branch) is dict):
            ways.append("tables" if many else "a table")
        else:
            ways += _KINDS.get(branch, _KINDS[str])[many].split(" or ")
    return one_of(list(dict.fromkeys(ways)))


def one_of(words: list[str]) -> str:
    return " or ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def limit_in_words(kind: str, bound: float | Decimal) -> str:
    """`kind` is pydantic's `ge`, `gt`, `le` or `lt`."""
    return _LIMITS[kind].format(f"{int(bound):,}" if bound == int(bound) else bound)


def types_at(place: Place, tables: Mapping[str, Any]) -> list[Any]:
    """What may stand there. `tables` is the file as far as it was read, for its parts' types."""
    found: list[Any] = [StudyFile]
    for step in place:
        found = [branch for outer in found for branch in _within(outer, step)]
        if found == [Part]:
            table = parts.get(step) if isinstance(parts := tables.get("parts"), dict) else None
            name = table.get("type") if isinstance(table, dict) else None
            found = [part_types().get(str(name), Part)]
    return found


def model_at(place: Place, tables: Mapping[str, Any]) -> type[BaseModel] | None:
    return next(filter(None, map(section_in, types_at(place, tables))), None)


def _within(outer: Any, step: str | int) -> list[Any]:
    origin, arguments = get_origin(outer), get_args(outer)
    if origin in (list, tuple) and isinstance(step, int):
        return branches(arguments[0])
    if origin is dict and isinstance(step, str):
        return branches(arguments[1])
    model = None if origin else section_in(outer)
    field = keys_of(model).get(str(step)) if model else None
    return branches(field.annotation) if field else []


@dataclass(frozen=True)
class Table:
    """One kind of table, wherever it stands."""

    heading: str
    """Such as `[[waves]]`, or `a "robot" part`."""
    model: type[BaseModel]


def all_tables() -> list[Table]:
    found = [*_with_inner(Table(TOP, StudyFile)), Table("a condition", Condition)]
    for name, part in part_types().items():
        found += _with_inner(Table(f'a part of the type "{name}"', part))
    return found


def _with_inner(table: Table, around: tuple[type, ...] = (Part, Condition)) -> Iterator[Table]:
    yield table
    around = (*around, table.model)
    for key, field in keys_of(table.model).items():
        if (inner := section_in(field.annotation)) and inner not in around:
            top = {list: f"[[{key}]]", dict: f"[{key}.NAME]"}.get(_holder(field), f"[{key}]")
            heading = top if table.model is StudyFile else f"`{key}` in {table.heading}"
            yield from _with_inner(Table(heading, inner), around)


def _holder(field: FieldInfo) -> Any:
    return get_origin(branches(field.annotation)[0])


def key_help() -> dict[str, Any]:
    """For the editor, which finds a key by following `holds` from the `top` table."""
    tables = [*all_tables(), Table("a part", Part)]
    numbers = {table.model: number for number, table in enumerate(tables)}

    def entry(field: FieldInfo) -> dict[str, Any]:
        inner = section_in(field.annotation)
        bounds = ((kind, getattr(each, kind, None)) for each in field.metadata for kind in _LIMITS)
        limits = " and ".join(limit_in_words(kind, at) for kind, at in bounds if at is not None)
        return {
            "meaning": meaning(field),
            "takes": ", ".join(filter(None, (takes(field.annotation), limits))),
            "required": field.is_required(),
            "default": default_of(field),
            "holds": numbers[inner] if inner else None,
            "named": _holder(field) is dict,
        }

    described = [
        {"heading": each.heading, "keys": {k: entry(f) for k, f in keys_of(each.model).items()}}
        for each in tables
    ]
    every_type = {"takes": one_of([json.dumps(name) for name in part_types()]), "default": ""}
    for table, keys in zip(tables, described, strict=True):
        if issubclass(table.model, Part):
            what = table.model.__doc__ if table.model is not Part else "What kind of part it is."
            about = every_type | {"required": True, "meaning": " ".join((what or "").split())}
            keys["keys"]["type"] |= about  # type: ignore[index]
    parts = {name: numbers[part] for name, part in part_types().items()}
    return {"tables": described, "top": numbers[StudyFile], "parts": parts}
