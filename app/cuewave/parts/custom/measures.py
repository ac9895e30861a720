"""Measures and a bonus that a researcher declares over their experiment's rows."""

import json
import math
import statistics
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializationInfo, field_serializer, model_validator

from cuewave.core.money import Amount
from cuewave.core.words import count_of
from cuewave.parts.base import Json
from cuewave.parts.settings import DESIGN_ONLY, Name, Section, Wording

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

SAY_HOW_MISSING_COUNTS = (
    'Add `missing = "zero"` to count a row without a value as wrong, or `missing = "skip"` to '
    "leave it out, as for response times."
)


@dataclass(frozen=True)
class Reading:
    value: float | None
    doubt: str = ""
    """Why it is unknown, or can't be relied on."""
    present: int = 0
    """How many of its rows had a value."""
    rows: int = 0
    has_unsaid_gaps: bool = False
    """Some had none, and the study does not say how those count."""

    def __str__(self) -> str:
        rows = count_of(self.rows, "row", "rows")
        return f"{self.value:g}, with a value in {self.present:,} of {rows}"


class Measure(Section):
    """One number from the rows of the attempt that counts."""

    take: Literal["mean", "median", "sd", "sum", "min", "max", "last", "count"] = "mean"
    """How to sum up the values. `count` gives how many rows there are, or how many have `of`."""
    of: FieldName | None = None
    """The field, such as `correct`, or `response.age` for one inside another. True is 1 and false
    is 0."""
    where: dict[FieldName, Wanted | list[Wanted]] = Field(default_factory=dict)
    """Use only rows whose fields have these values, or any of the values in a list."""
    missing: Literal["skip", "zero"] | None = None
    """How a row without a value counts: `zero` as 0 or false, which suits accuracy, and `skip` not
    at all, which suits response times. Unless set it is skipped, but a pilot with such a row
    blocks the launch, a bonus with one is held, and true/false values are unknown if most are
    null."""
    meaning: Wording = ""
    """A few words for the dashboard and the codebook."""

    @model_validator(mode="after")
    def _names_a_field(self) -> Self:
        if self.of is None and self.take != "count":
            raise ValueError(f'say which field to take the {self.take} of, as in `of = "correct"`')
        return self

    @field_serializer("missing")
    def _skip_may_be_said_after_launch(
        self, missing: str | None, info: SerializationInfo
    ) -> str | None:
        return missing or ("skip" if info.context == DESIGN_ONLY else None)

    @property
    def leaves_missing_open(self) -> bool:
        """A sum or a count is the same either way."""
        return self.missing is None and self.take not in ("sum", "count")

    def describe(self) -> str:
        what = f"The {self.take} of {self.of or 'rows'}"
        conditions = " and ".join(
            f"{name} is {' or '.join(map(str, _listed(wanted)))}"
            for name, wanted in self.where.items()
        )
        said = self.meaning or (f"{what} where {conditions}" if conditions else what)
        return f"Missing values count as 0. {said}" if self.missing == "zero" else said

    def read(self, rows: Collection[Json]) -> Reading:
        """Unknown when there is nothing to go on, so that a mistyped name excludes nobody."""
        if not rows:
            return Reading(None, "the experiment sent no rows")
        for name in [*self.where, *filter(None, [self.of])]:
            if all(_find(row, name) is _ABSENT for row in rows):
                return Reading(None, f'no row has a field "{name}"')
        cells = self._cells(rows)
        found = [cell for cell in cells if cell not in _MISSING]
        counts = (len(found), len(cells))
        if self.take == "count":
            return Reading(len(found), "", *counts)
        if not cells:
            return Reading(None, "no row fits its `where`")
        if self.missing == "zero":
            found = [0 if cell in _MISSING else cell for cell in cells]
        if (value := _summary(self.take, found)) is None:
            cause = "is not always a number" if len(found) > 1 else "has too few numbers"
            return Reading(None, f'"{self.of}" {cause}', *counts)
        if len(found) == len(cells) or not self.leaves_missing_open:
            return Reading(value, "", *counts)
        nulls = sum(cell is not _ABSENT for cell in cells) - len(found)
        mostly_unanswered = nulls > len(found) and all(cell in (0, 1) for cell in found)
        doubt = f'"{self.of}" has a value in only {len(found):,} of {len(cells):,} rows'
        return Reading(None if mostly_unanswered else value, doubt, *counts, has_unsaid_gaps=True)

    def _cells(self, rows: Collection[Json]) -> list[Any]:
        """One for each of its rows: those that fit `where` or, without one, that have the field."""
        for name, wanted in self.where.items():
            values = _comparable(wanted)
            rows = [row for row in rows if _find(row, name) in values]
        cells = [_find(row, self.of) if self.of else 1 for row in rows]
        return cells if self.where else [cell for cell in cells if cell is not _ABSENT]

    def unmet_condition(self, rows: Collection[Json]) -> str | None:
        """A value in `where` that looks mistyped, which would make a count 0 for everybody."""
        for name, wanted in self.where.items():
            values = _comparable(wanted)
            held = [cell for row in rows if isinstance(cell := _find(row, name), str | int | float)]
            others = sorted({json.dumps(c, ensure_ascii=False) for c in held if c not in values})
            unmet = [value for value in values if value not in held]
            for value in unmet if held else ():
                typed = json.dumps(value, ensure_ascii=False)
                if isinstance(value, str):
                    close = get_close_matches(typed, others, cutoff=0.8)
                    suspect = bool(close) or unmet == values
                else:
                    close, suspect = [], f'"{typed}"' in others
                if suspect:
                    return f"no row has {name} = {typed}, only {', '.join(close or others[:5])}"
        return None


class Bonus(Section):
    """Pays a measure times a rate, and never less than nothing or more than the cap."""

    measure: Name
    """The name of the measure, among this part's own, that the bonus is paid for."""
    rate: Decimal = Field(Decimal(1), gt=0, le=1_000_000)
    """What one unit of the measure is worth, such as 0.01 for a cent a point."""
    cap: Amount
    """The most that it pays in one session, whatever the browser reports."""

    def amount(self, value: float) -> Decimal:
        return max(Decimal(0), min(Decimal(str(value)) * self.rate, self.cap))


_ABSENT = object()
_MISSING = (None, _ABSENT, "", "NaN")


def is_missing(cell: Any) -> bool:
    return cell in _MISSING


def is_number(cell: Any) -> bool:
    return _summary("last", [cell]) is not None


def _summary(take: str, values: Sequence[Any]) -> float | None:
    try:
        numbers = [float(value) for value in values]
        if not (numbers and all(map(math.isfinite, numbers))):
            return None
        result = _SUMMARIES[take](numbers)
    except (TypeError, ValueError, OverflowError):
        return None
    return round(result, 12) if math.isfinite(result) else None


def _listed(wanted: Wanted | list[Wanted]) -> list[Wanted]:
    return wanted if isinstance(wanted, list) else [wanted]


def _comparable(wanted: Wanted | list[Wanted]) -> list[Any]:
    return [float(value) if isinstance(value, Decimal) else value for value in _listed(wanted)]


def _find(row: Json, name: str) -> Any:
    if name in row:
        return row[name]
    outer, _, inner = name.partition(".")
    return _find(row[outer], inner) if inner and isinstance(row.get(outer), dict) else _ABSENT
