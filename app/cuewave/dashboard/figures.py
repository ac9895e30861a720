"""The dashboard's figures: what each part stored about each session, pooled."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from math import ceil, floor
from statistics import fmean

from sqlalchemy import select

from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.dashboard.view import View
from cuewave.parts.base import Chart
from cuewave.store.people import Participant
from cuewave.store.sessions import PartRun, Session

_MOST_BINS = 15
_MOST_POINTS = 12

Points = list[tuple[float, float]]
Values = tuple[float | None, ...]
Pooled = dict[str, list[Values]]


class Figure:
    def __init__(self, day: int, sessions: int, chart: Chart, pooled: Pooled) -> None:
        self.day, self.sessions = day, sessions
        self.title, self.style = chart.title, chart.style
        self.x_label, self.y_label = chart.x_label, chart.y_label
        if chart.style == "curve":
            self.series = {name: _mean_curve(curves) for name, curves in pooled.items()}
            if sessions == 1:
                self.series = {name: _in_runs(points) for name, points in self.series.items()}
            bin_width = 0
        else:
            self.series, bin_width = _histograms(pooled)
        xs = [x for points in self.series.values() for x, _ in points] or [0, 1]
        self.x_range = (min(xs), max(max(xs) + bin_width, min(xs) + 1))
        top = max((y for points in self.series.values() for _, y in points), default=1)
        # An even top keeps the middle tick of a count whole.
        self.y_top = 1 if top <= 1 and chart.style == "curve" else 2 * max(1, ceil(top / 2))


def study_figures(view: View, person: Participant | None = None) -> list[Figure]:
    """Of what is included, or of all that one person did."""
    chosen = Session.participant_id == person.id if person else SESSION_INCLUDED
    query = (
        select(Session.day, Session.dropped_parts, PartRun.name, PartRun.charts)
        .join(PartRun)
        .join(Participant)
        .where(view.sessions, chosen, PartRun.charts.is_not(None))
    )
    pools: dict[tuple[str, int], tuple[Chart, Pooled]] = {}
    sessions: Counter[tuple[str, int]] = Counter()
    for day, dropped_parts, part, charts in view.tx.connection().execute(query):
        if part in dropped_parts and not person:
            continue
        for chart in charts or ():
            if person and chart.style != "curve" and _is_one_value(chart):
                continue
            key = chart.title, day
            _, pooled = pools.get(key) or pools.setdefault(key, (chart, defaultdict(list)))
            sessions[key] += 1
            for name, values in chart.series.items():
                # The garbage collector stops tracking a tuple of numbers, unlike a list.
                pooled[name].append(tuple(values))
    return [Figure(day, sessions[title, day], *pools[title, day]) for title, day in sorted(pools)]


def _mean_curve(curves: Iterable[Values]) -> Points:
    return [
        (x, sum(filter(None, column)) / known)
        for x, column in enumerate(zip_longest(*curves), 1)
        if (known := len(column) - column.count(None))
    ]


def _in_runs(points: Points) -> Points:
    """One session's long curve only jumps between 0 and 1, so neighbours are averaged."""
    length = ceil(len(points) / _MOST_POINTS) or 1
    runs = (points[start : start + length] for start in range(0, len(points), length))
    return [(fmean(x for x, _ in run), fmean(y for _, y in run)) for run in runs]


def _is_one_value(chart: Chart) -> bool:
    return sum(map(len, chart.series.values())) <= 1


def _histograms(values: Pooled) -> tuple[dict[str, Points], int]:
    """Each bin by its lower edge, and their width."""
    flat = {
        name: [value for each in lists for value in each if value is not None]
        for name, lists in values.items()
    }
    top = max((value for each in flat.values() for value in each), default=0)
    width = max(1, ceil((top + 1) / _MOST_BINS))
    counts = {name: Counter(floor(value / width) for value in each) for name, each in flat.items()}
    bins = range(floor(top / width) + 1)
    return {name: [(n * width, found[n]) for n in bins] for name, found in counts.items()}, width
