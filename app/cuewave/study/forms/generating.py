"""A control for each setting, chosen by its type. So an installed task needs no form of its own."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from functools import partial
from types import NoneType
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cuewave.parts.conditions import Condition
from cuewave.parts.settings import Name, Share
from cuewave.study.forms import labels, typed
from cuewave.study.forms.conditions import Joined
from cuewave.study.forms.controls import (
    Box,
    Choice,
    Control,
    Fields,
    Option,
    OptionalTable,
    Slot,
    Tick,
    Ticks,
    lines,
    prose,
)
from cuewave.study.forms.listings import Listing
from cuewave.study.keys import branches, choices, keys_of, meaning

Maker = Callable[[Slot], Control | None]
OWN_CONTROLS: dict[tuple[type[BaseModel], str], Maker] = {}
"""For the keys whose type does not say enough. One that makes None has no control."""
OWN_FORMS: dict[type[BaseModel], Callable[[Slot], Fields]] = {}

_NUMBERS = (int, float, Decimal)
_LONG_TEXTS = {"text": 6, "description": 3, "help": 3, "content_warning_details": 2}
_A_SHARE, _A_NAME = get_args(Share)[1], get_args(Name)[1]


def control_of(model: type[BaseModel], *keys: str) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        OWN_CONTROLS.update({(model, key): maker for key in keys})
        return maker

    return register


def _marks(annotation: Any) -> Iterator[Any]:
    """All that is attached to a type, however deep."""
    for each in getattr(annotation, "metadata", None) or get_args(annotation):
        yield each
        yield from _marks(each)


def _as_stored(default: Any) -> Any:
    match default:
        case BaseModel():
            return _as_stored(default.model_dump(by_alias=True, exclude_unset=True)) or None
        case Enum():
            return default.value
        case float():
            return Decimal(str(default))
        case dict():
            return {str(key): _as_stored(each) for key, each in default.items()}
        case list() | tuple() | set() | frozenset():
            return [_as_stored(each) for each in default]
    return default


def slot_of(around: Slot, key: str, field: FieldInfo) -> Slot:
    default = None
    if not (field.is_required() or getattr(field, "default_factory_takes_validated_data", False)):
        default = _as_stored(field.get_default(call_default_factory=True))
    return around.within(
        key,
        field.title or labels.label(key),
        (around.present or {}).get(key),
        key=key,
        help=labels.for_a_form(meaning(field), key),
        default=default,
        required=field.is_required(),
    )


def fields_of(model: type[BaseModel], slot: Slot, only: Collection[str] = ()) -> dict[str, Control]:
    keys = keys_of(model)
    if "currency" in keys:
        own = slot_of(slot, "currency", keys["currency"])
        slot = replace(slot, currency=str(slot.context.one(own.name) or own.present).upper())
    made = {}
    # Who gets a thing is asked after what it is.
    for key in only or sorted(keys, key=lambda each: each in ("when", "only_when")):
        inner, field = slot_of(slot, key, keys[key]), keys[key]
        makers = (OWN_CONTROLS.get((kind, key)) for kind in model.__mro__)
        usual = partial(control_for, field.annotation, marks=field.metadata)
        if control := next(filter(None, makers), usual)(inner):
            made[key] = control
    return made


def form_of(model: type[BaseModel], slot: Slot) -> Fields:
    own = (OWN_FORMS[kind] for kind in model.__mro__ if kind in OWN_FORMS)
    return maker(slot) if (maker := next(own, None)) else Fields(slot, fields_of(model, slot))


def control_for(annotation: Any, slot: Slot, marks: Collection[Any] = ()) -> Control:
    kinds, optional = branches(annotation), NoneType in get_args(annotation)
    marks = [*marks, *_marks(annotation)]
    if kinds == [bool] and not optional:
        return Tick(slot)
    if all(kind is bool or choices(kind) for kind in kinds):
        unset = [Option(None, "Not set")] * optional
        return Choice(slot, [*unset, *_options(slot.key, kinds)])
    if all(kind in _NUMBERS for kind in kinds):
        return _number(slot, marks, whole=kinds == [int])
    if kinds == [str] and _A_NAME in marks:
        return Box(slot, typed.name, size="medium")
    if kinds == [str]:
        rows = _LONG_TEXTS.get(slot.key)
        blank = "" if slot.default is not None or (slot.required and slot.stored == "") else None
        return prose(slot, rows) if rows else Box(slot, blank=blank)
    kind, origin = kinds[0], get_origin(kinds[0]) or kinds[0]
    if kinds == [Condition]:
        return Joined(slot, labels.without_a_condition(slot.name))
    if kinds[1:]:
        return _anything(slot, several=any(get_origin(each) is list for each in kinds))
    if isinstance(origin, type) and issubclass(origin, BaseModel):
        return OptionalTable(slot, partial(form_of, kind)) if optional else form_of(kind, slot)
    inner = (*get_args(kind), Any, Any)
    if isinstance(origin, type) and issubclass(origin, Mapping):
        name, value = partial(_row_name, inner[0]), partial(control_for, inner[1])
        return Listing(slot, value, name, ordered=slot.key in ("groups", "counterbalance"))
    if isinstance(origin, type) and issubclass(origin, Collection):
        return _list(slot, inner[0], optional=optional, is_pair=origin is tuple)
    return _anything(slot, several=isinstance(slot.present, list))


def _row_name(annotation: Any, slot: Slot) -> Control:
    is_plain = not (choices(annotation) or _A_NAME in _marks(annotation))
    return Box(slot, size="medium") if is_plain else control_for(annotation, slot)


def _options(key: str, kinds: Collection[Any]) -> Iterator[Option]:
    for kind in kinds:
        for value in (True, False) if kind is bool else map(_as_stored, choices(kind)):
            yield Option(value, labels.value_label(key, typed.as_typed(value)))


def _number(slot: Slot, marks: Collection[Any], *, whole: bool) -> Box:
    if any(getattr(mark, "decimal_places", None) == 2 for mark in marks):
        read = partial(typed.amount, currency=slot.currency)
        return Box(slot, read, size="short", unit=slot.currency)
    at_most_one = any(getattr(mark, "le", None) == 1 for mark in marks)
    share = not whole and (at_most_one or _A_SHARE in marks)
    return Box(slot, partial(typed.number, whole=whole, share=share), size="short")


def _list(slot: Slot, item: Any, *, optional: bool, is_pair: bool) -> Control:
    kinds = branches(item)
    if all(map(choices, kinds)):
        return Ticks(slot, list(_options(slot.key, kinds)))
    if all(kind in _NUMBERS for kind in kinds):
        read = partial(typed.numbers, whole=kinds == [int], ends_only=is_pair)
        box = Box(
            slot, read, typed.with_commas, blank=[] if slot.default and not optional else None
        )
        box.size = "medium"
        return box
    if kinds == [str] and _A_NAME in _marks(item):
        return lines(slot, lambda each: [*map(typed.name, ",".join(each).split(","))])
    return lines(slot) if kinds == [str] else Listing(slot, partial(control_for, item))


def _anything(slot: Slot, *, several: bool) -> Box:
    def one(value: Any) -> str:
        is_mistakable = isinstance(value, str) and (not value or typed.loose(value) != value)
        return f'"{value}"' if is_mistakable else typed.as_typed(value)

    def show(value: Any) -> str:
        return "; ".join(map(one, value)) if isinstance(value, list) else one(value)

    def read(text: str) -> Any:
        values = [typed.loose(each) for each in (text.split(";") if several else [text])]
        return values if values[1:] else values[0]

    box = Box(slot, read, show, size="medium")
    box.help = f"{box.help} Put ; between several values.".strip() if several else box.help
    return box
