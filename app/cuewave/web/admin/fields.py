"""Reads a form, or a page's query, with pydantic. The first fault becomes a plain refusal."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Annotated, Any, TypeVar

from flask import request
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    create_model,
)
from pydantic_core import PydanticUseDefault

from cuewave.dashboard.view import View
from cuewave.errors import Refusal
from cuewave.web.admin.pages import viewing

M = TypeVar("M", bound=BaseModel)
R = TypeVar("R")


def read(model: type[M]) -> M:
    sent = request.form if request.method == "POST" else request.args
    try:
        return model.model_validate(sent.to_dict())
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0])
        fault = "is missing" if first["type"] == "missing" else "holds something that it can't take"
        general = f'The field "{field}" {fault}. Reload the page and try again.'
        raise Refusal(model.model_fields[field].description or general) from None


def with_fields(function: Callable[..., R]) -> Callable[..., R]:
    """Its keyword-only parameters make up a model, and are read from the request."""
    fields: dict[str, Any] = {
        name: (each.annotation, ... if each.default is each.empty else each.default)
        for name, each in signature(function).parameters.items()
        if each.kind is each.KEYWORD_ONLY
    }
    model = create_model(function.__name__, **fields)
    return wraps(function)(lambda *args, **path: function(*args, **path, **dict(read(model))))


def otherwise(refusal: str) -> object:
    """What is said if the field is missing, or not of its type."""
    return Field(description=refusal)


def between(low: int, high: int | Callable[[View], int] = 10**9) -> BeforeValidator:
    """`high` may depend on the study that the address names."""

    def check(typed: str, info: ValidationInfo) -> float:
        if callable(top := high):
            with viewing((request.view_args or {})["name"], "real") as view:
                top = top(view)
        try:
            if low <= (number := float(typed)) <= top:
                return number
        except ValueError:
            pass
        limits = f"a number from {low} to {top:,}"
        raise Refusal(f'The {info.field_name} must be {limits}, not "{typed.strip()[:20]}".')

    return BeforeValidator(check)


def _or_default(typed: str, parse: Callable[[str], object]) -> object:
    try:
        return parse(typed)
    except ValidationError:
        raise PydanticUseDefault from None


# For what only chooses what a page shows, so that a mistyped address still opens it.
OR_DEFAULT = WrapValidator(_or_default)
ONE_OF_THESE = otherwise("That is not one of the choices.")

# A browser sends a box only if it is ticked, whatever its value.
Ticked = Annotated[bool, BeforeValidator(lambda _: True)]
Wave = Annotated[int, between(1, lambda view: len(view.file.waves))]
RowId = Annotated[int, between(1)]
