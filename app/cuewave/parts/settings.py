"""Building blocks for everything that a researcher sets in the study file."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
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


T = TypeVar("T")
Correctable = Annotated[T, WrapSerializer(_blank_in_design)]
"""A setting that is no part of the design, so it may change after launch."""

Wording = Correctable[Annotated[str, Field(max_length=50_000)]]
Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")]
