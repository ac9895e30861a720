"""Values as they are written into a CSV."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from cuewave.formulas import guarded


def cells(values: Iterable[Any]) -> list[Any]:
    return [_cell(value) for value in values]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    return int(value) if isinstance(value, bool) else value
