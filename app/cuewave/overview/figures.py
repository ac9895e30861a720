"""The dashboard's figures: what each part stored about each session, pooled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import ceil, floor

from sqlalchemy import select

from cuewave.overview.view import View, is_included
from cuewave.parts.base import Json
from cuewave.store.people import Participant
from cuewave.store.sessions import PartRun, Session

_MOST_BINS = 15


@dataclass(frozen=True)
class Figure:
    title: str
    day: int
    sessions: int
    x_label: str
    y_label: str
    style: str
    series: dict[str, list[tuple[float, float]]]
    x_range: tuple[float, float]
    y_top: float


def study_figures(view: View) -> list[Figure]:
    query = (
        select(Session.day, PartRun.charts)
        .join(Session, Session.id == PartRun.session_id)
        .join(Participant)
        .where(view.sessions, is_included(), PartRun.charts.is_not(None))
    )
    return pooled(view.tx.connection().execute(query))


def pooled(stored: Iterable[Sequence[object]]) -> list[Figure]:
    """From rows of a day and the charts of one run of a part."""
    groups: dict[tuple[str, int], list[Json]] = defaultdict(list)
    for day, charts in stored:
        assert isinstance(day, int)
        for chart in charts if isinstance(charts, list) else ():
            groups[chart["title"], day].append(chart)
    return [_figure(day, charts) for (_, day), charts in sorted(groups.items())]


def _figure(day: int, charts: Sequence[Json]) -> Figure:
    first = charts[0]
    values: dict[str, list[list[float | None]]] = defaultdict(list)
    for chart in charts:
        for name, points in chart["series"].items():
            values[name].append(points)
    if first["style"] == "curve":
        series = {name: _mean_curve(curves) for name, curves in values.items()}
    else:
        series = _histograms(values)
    xs = [x for points in series.values() for x, _ in points] or [0, 1]
    top = max((y for points in series.values() for _, y in points), default=1)
    x_range = (min(xs), max(*xs, min(xs) + 1))
    labels = (first["x_label"], first["y_label"], first["style"])
    return Figure(first["title"], day, len(charts), *labels, series, x_range, max(1, ceil(top)))


def _mean_curve(curves: Sequence[Sequence[float | None]]) -> list[tuple[float, float]]:
    columns = enumerate(zip_longest(*curves), 1)
    return [
        (x, sum(filter(None, column)) / known)
        for x, column in columns
        if (known := len(column) - column.count(None))
    ]


def _histograms(
    values: dict[str, list[list[float | None]]],
) -> dict[str, list[tuple[float, float]]]:
    flat = {
        name: [value for each in lists for value in each if value is not None]
        for name, lists in values.items()
    }
    top = max((value for each in flat.values() for value in each), default=0)
    width = max(1, ceil((top + 1) / _MOST_BINS))
    counts = {name: Counter(floor(value / width) for value in each) for name, each in flat.items()}
    bins = range(floor(top / width) + 1)
    return {name: [(n * width, found[n]) for n in bins] for name, found in counts.items()}
