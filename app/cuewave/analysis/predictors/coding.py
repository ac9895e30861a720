"""People's predictors as the columns of a regression, if their effects can be told apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.analysis.page import listed
from cuewave.analysis.trials import counted
from cuewave.core.headings import letters
from cuewave.errors import Refusal

MAX_LEVELS = 12
_FEW = 5
# The share of a column's variance that the other predictors leave it.
_INSEPARABLE, _ENTANGLED = 0.01, 0.2
_BASELINES = (
    *("comparison", "control", "controls", "healthy", "healthy control", "healthy controls", "hc"),
    *("placebo", "none", "no", "low"),
)
_MISSING_CODES = (-9, -99, -999, -9999, 999, 9999, 99999)
_TERM = ["predictor", "level", "reference", "people", "mean", "sd", "least", "most"]


@dataclass(frozen=True)
class Coding:
    """A term is a number, or one level of a predictor against its reference."""

    subjects: list[str]
    matrix: NDArray[np.float64]
    """[person, term]. Columns are centred, so a model's means stay those of the whole sample.
    Numbers are in SDs of these people."""
    terms: pd.DataFrame
    """`predictor`, `level`, `reference` and `people`; a number's `mean`, `sd`, `least`, `most`."""
    starts: NDArray[np.float64]
    """[term, term]. A term's effect is a step of 1 from its row here: from a number's mean, or
    from the reference level, with the other predictors at their means."""
    warnings: tuple[str, ...] = ()
    missing: tuple[tuple[str, str], ...] = ()
    """Each subject who is left out, with a predictor that they lack."""
    notes: tuple[str, ...] = ()
    """Where the values came from."""

    @classmethod
    def of(cls, values: pd.DataFrame, references: Mapping[str, str] | None = None) -> "Coding":
        """`values` is indexed by subject, and has no gaps. Columns of text are levels."""
        columns: list[NDArray[np.float64]] = []
        rows: list[dict[str, Any]] = []
        warnings: list[str] = []
        for name in values.columns:
            column = values[name]
            if column.nunique() < 2:
                raise Refusal(
                    f"{name} is the same for all {counted(len(column), 'person')} who have every "
                    "predictor, so it can have no effect. Leave it out."
                )
            if pd.api.types.is_numeric_dtype(column):
                mean, sd = column.mean(), column.std()
                columns.append(((column - mean) / sd).to_numpy(float))
                spread = {"mean": mean, "sd": sd, "least": column.min(), "most": column.max()}
                rows.append({"predictor": name, "people": len(column)} | spread)
                warnings += _stray_values(column)
                continue
            reference, *others = _levels(column, (references or {}).get(name))
            sizes = column.value_counts()
            for level in others:
                columns.append(np.asarray(column == level, dtype=np.float64))
                against = {"level": level, "reference": reference, "people": sizes[level]}
                rows.append({"predictor": name} | against)
            warnings += [
                f"Only {size} people have the {name} “{level}”, so expect wide intervals."
                for level, size in sizes[sizes < _FEW].items()
            ]
        terms = pd.DataFrame([{"level": "", "reference": ""} | row for row in rows], columns=_TERM)
        raw = np.array(columns).reshape(len(terms), len(values)).T
        centre, names = raw.mean(axis=0), terms["predictor"].to_numpy()
        warnings += _check_separable(raw - centre, list(names))
        starts = -centre * (names[:, None] == names)
        return cls(list(values.index), raw - centre, terms, starts, tuple(warnings))

    @classmethod
    def empty(cls, subjects: Sequence[str]) -> "Coding":
        return cls.of(pd.DataFrame(index=list(subjects)))

    def check_seen(self, subjects: Sequence[str], when: str) -> None:
        """In a fit of several sessions, each must be able to show every effect by itself."""
        rows = self.matrix[pd.Index(self.subjects).isin(subjects)]
        with_mean = np.column_stack([np.ones(len(rows)), rows])
        if len(rows) <= with_mean.shape[1] or np.linalg.matrix_rank(with_mean) <= rows.shape[1]:
            raise Refusal(
                f"{when} has {counted(len(rows), 'person')}, who are too few or too alike in "
                f"{listed(self.terms['predictor'].unique())} to show every effect. "
                "Choose other sessions with --session."
            )


def _levels(column: "pd.Series[Any]", reference: str | None) -> list[str]:
    """The reference first: the one named, or one that is called a control, or else the first."""
    name, sizes = column.name, column.value_counts()
    levels = sorted(map(str, sizes.index), key=lambda level: (_as_number(level), level.casefold()))
    if len(levels) > MAX_LEVELS:
        raise Refusal(
            f"{name} has {len(levels)} different values, such as “{levels[0]}”, and a predictor "
            f"can have {MAX_LEVELS} levels. Give it as numbers, or as fewer groups."
        )
    for level in sizes.index[sizes == 1]:
        raise Refusal(
            f"Only {column.index[column == level][0]} has the {name} “{level}”, and one person "
            "can't show an effect. Correct it, join it to another level, or leave them out."
        )
    wanted = _BASELINES if reference is None else [reference.casefold()]
    found = [level for each in wanted for level in levels if level.casefold() == each]
    if reference is not None and not found:
        found = [level for level in levels if letters(level) == letters(reference)]
        if len(found) != 1:
            raise Refusal(f"Nobody has the {name} “{reference}”. Choose from {', '.join(levels)}.")
    return list(dict.fromkeys([*found[:1], *levels]))


def _as_number(level: str) -> float:
    try:
        return float(level)
    except ValueError:
        return np.inf


def _stray_values(column: "pd.Series[float]") -> list[str]:
    """An end that is farther from its neighbour than all the rest span, as −99 would be."""
    distinct, warnings = np.unique(column), []
    for end, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        if len(rest) > 1 and np.abs(rest - end).min() > np.ptp(rest):
            found = (
                f"{name_some(list(column.index[column == end]))}: {column.name} is {end:g}, far "
                "from everyone else's. If that stands for a missing value, leave the cell empty."
            )
            if end in _MISSING_CODES:
                raise Refusal(f"{found} If it is real, give the column in other units.")
            warnings.append(found)
    return warnings


def _check_separable(matrix: NDArray[np.float64], names: list[str]) -> list[str]:
    people, terms = matrix.shape
    if terms and people < terms + 2:
        raise Refusal(
            f"{counted(terms, 'effect')} on each parameter can't be estimated from "
            f"{counted(people, 'person')}. Use fewer predictors."
        )
    left: dict[str, float] = {}
    for term, name in enumerate(names):
        others = matrix[:, [other != name for other in names]]
        own = matrix[:, [other == name and at != term for at, other in enumerate(names)]]
        unexplained = [_residual(matrix[:, term], x) for x in (np.hstack([own, others]), own)]
        left[name] = min(left.get(name, 1), unexplained[0] / unexplained[1])
    if same := [name for name, share in left.items() if share < _INSEPARABLE]:
        raise Refusal(
            f"The other predictors all but decide {listed(same)}, so their effects can't be told "
            "apart. Leave one out."
        )
    if close := [name for name, share in left.items() if share < _ENTANGLED]:
        return [
            f"The other predictors explain over {1 - _ENTANGLED:.0%} of the variance of "
            f"{listed(close)}. Each effect holds the others fixed, so expect wide intervals."
        ]
    return []


def _residual(column: NDArray[np.float64], others: NDArray[np.float64]) -> float:
    return float(np.sum((column - others @ np.linalg.lstsq(others, column, rcond=None)[0]) ** 2))


def name_some(subjects: Sequence[str], most: int = 10) -> str:
    more = [f"{len(subjects) - most:,} more"] if len(subjects) > most else []
    return listed([*subjects[:most], *more])
