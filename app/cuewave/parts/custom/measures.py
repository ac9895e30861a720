"""Measures and a bonus that a researcher declares over their experiment's rows."""

import math
import statistics
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cuewave.money import Amount
from cuewave.parts.base import Json
from cuewave.parts.settings import Name, Section, Wording

FieldName = Annotated[str, Field(min_length=1, max_length=200)]
Wanted = bool | int | Decimal | str

_SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "sd": statistics.stdev,
    "sum": math.fsum,
    "min": min,
    "max": max,
    "last": lambda values: values[-1],
}


class Measure(Section):
    """One number from the rows of the attempt that counts."""

    take: Literal["mean", "median", "sd", "sum", "min", "max", "last", "count"] = "mean"
    """How to sum up the values. `count` gives how many rows there are, or how many have `of`."""
    of: FieldName | None = None
    """The field, such as `correct`, or `response.age` for one inside another. True is 1 and false
    is 0. Rows where it is missing or null are skipped."""
    where: dict[FieldName, Wanted | list[Wanted]] = Field(default_factory=dict)
    """Use only rows whose fields have these values, or any of the values in a list."""
    meaning: Wording = ""
    """A few words for the dashboard and the codebook."""

    @model_validator(mode="after")
    def _names_a_field(self) -> Self:
        if self.of is None and self.take != "count":
            raise ValueError(f'say which field to take the {self.take} of, as in `of = "correct"`')
        return self

    def describe(self) -> str:
        conditions = " and ".join(
            f"{name} is {' or '.join(map(str, _listed(wanted)))}"
            for name, wanted in self.where.items()
        )
        what = f"The {self.take} of {self.of or 'rows'}"
        return self.meaning or (f"{what} where {conditions}" if conditions else what)

    def value(self, rows: Collection[Json]) -> float | None:
        """None when there is nothing to go on, so that a mistyped name excludes nobody."""
        named = [*self.where, *filter(None, [self.of])]
        if not rows or not all(any(_has(row, name) for row in rows) for name in named):
            return None
        for name, wanted in self.where.items():
            values = [float(v) if isinstance(v, Decimal) else v for v in _listed(wanted)]
            rows = [row for row in rows if _find(row, name) in values]
        found = [_find(row, self.of) if self.of else 1 for row in rows]
        found = [value for value in found if value not in (None, _ABSENT, "", "NaN")]
        if self.take == "count":
            return len(found)
        try:
            numbers = [float(value) for value in found]
            if not (numbers and all(map(math.isfinite, numbers))):
                return None
            result = _SUMMARIES[self.take](numbers)
        except (TypeError, ValueError, OverflowError):
            return None
        return round(result, 12) if math.isfinite(result) else None


class Bonus(Section):
    """Pays a measure times a rate, and never less than nothing or more than the cap."""

    measure: Name
    """One of this part's measures."""
    rate: Decimal = Field(Decimal(1), gt=0, le=1_000_000)
    """What one unit of the measure is worth, such as 0.01 for a cent a point."""
    cap: Amount
    """The most that it pays in one session, whatever the browser reports."""

    def amount(self, value: float) -> Decimal:
        return max(Decimal(0), min(Decimal(str(value)) * self.rate, self.cap))


_ABSENT = object()


def _listed(wanted: Wanted | list[Wanted]) -> list[Wanted]:
    return wanted if isinstance(wanted, list) else [wanted]


def _has(row: Json, name: str) -> bool:
    return _find(row, name) is not _ABSENT


def _find(row: Json, name: str) -> Any:
    if name in row:
        return row[name]
    outer, _, inner = name.partition(".")
    return _find(row[outer], inner) if inner and isinstance(row.get(outer), dict) else _ABSENT
