"""Building blocks for everything that a researcher sets in the study file."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    WrapSerializer,
)

DESIGN_ONLY = "design only"


class Section(BaseModel):
    """A table of the study file. The docstring under each field is its reference entry."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, frozen=True, use_attribute_docstrings=True
    )


def _blank_in_design(
    value: Any, serialize: SerializerFunctionWrapHandler, info: SerializationInfo
) -> Any:
    return None if info.context == DESIGN_ONLY else serialize(value)


def _read_share(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(\.\d+)? ?%", value):
        return float(Decimal(value[:-1]) / 100)
    with suppress(TypeError, ValueError):
        if float(value) < 1:
            return value
    raise ValueError(f'{str(value)[:60]} is ambiguous; write a share or a percentage: 0.2 or "20%"')


Share = Annotated[float, BeforeValidator(_read_share)]


def shaped(pattern: str, in_words: str) -> AfterValidator:
    """Pydantic's own `pattern` would show a researcher the regular expression."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"this must be {in_words}, but it is {text[:60]!r}")
        return text

    return AfterValidator(check)


T = TypeVar("T")
Correctable = Annotated[T, WrapSerializer(_blank_in_design)]
"""A setting that is no part of the design, so it may change after launch."""

Wording = Correctable[Annotated[str, Field(max_length=50_000)]]
Name = Annotated[
    str,
    shaped(
        r"[a-z0-9][a-z0-9_-]{0,39}",
        "up to 40 lower-case letters, digits, - and _, starting with a letter or digit",
    ),
]
