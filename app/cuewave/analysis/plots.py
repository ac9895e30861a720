"""Kinds of panel that several reports draw."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cuewave.analysis.figures import BLUE, GREY, INK
from cuewave.analysis.resampling import Values

_MOST_DOTS = 600
DOTTED: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":", "zorder": 0}


class Line(TypedDict):
    color: str
    linestyle: str
    label: str


Lines = Mapping[str, Line]
"""How each of a task's kinds of trial is drawn."""


def panels(figure: Figure, titles: Iterable[str], columns: int = 6, **sharing: Any) -> list[Axes]:
    """A panel for each title, in rows of at most `columns`."""
    names = list(titles)
    columns = min(columns, len(names))
    grid = figure.subplots(rows_for(len(names), columns), columns, squeeze=False, **sharing)
    axes: list[Axes] = list(grid.flat)
    for panel, title in zip(axes, names, strict=False):
        panel.set_title(title)
    for unused in axes[len(names) :]:
        unused.remove()
    return axes[: len(names)]


def rows_for(count: int, columns: int) -> int:
    return -(-count // columns)


def curves(
    axes: Axes,
    table: pd.DataFrame,
    by: str,
    lines: Lines,
    x: str = "exposure",
    *,
    shares: bool = True,
) -> None:
    """`mean` with its band, for each kind of trial."""
    for kind, style in lines.items():
        if len(rows := table[table[by] == kind]):
            colour = style["color"]
            axes.fill_between(rows[x], rows["lower"], rows["upper"], color=colour, alpha=0.16, lw=0)
            axes.plot(rows[x], rows["mean"], marker="o" if len(rows) == 1 else "", **style)
    if shares:
        reference(axes, 0.5)
        axes.set_ylim(0, 1)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=max(1, len(labels)))


def reference(axes: Axes, level: float) -> None:
    axes.axhline(level, **DOTTED)


def strips(
    axes: Axes,
    groups: Mapping[str, Values],
    summary: pd.DataFrame,
    middle: str = "median",
    colours: Iterable[str] | None = None,
) -> None:
    """A column of dots for each group, under its row of `summary` as a point and interval."""
    shades = list(colours or [BLUE] * len(groups))
    for place, values in enumerate(groups.values()):
        dots = _thinned(np.sort(values[~np.isnan(values)]))
        # Golden-ratio steps spread the dots evenly, the same way each time.
        across = place + 0.56 * (np.arange(len(dots)) * 0.618034 % 1 - 0.5) * (len(dots) > 1)
        axes.plot(across, dots, "o", color=shades[place], markersize=2.2, alpha=0.4, mew=0)
    places = np.arange(len(groups))
    axes.vlines(places, summary["lower"], summary["upper"], color=INK, linewidth=1.4, zorder=3)
    axes.plot(places, summary[middle], "o", color=INK, markerfacecolor="white", zorder=4)
    axes.set_xticks(places, list(groups))
    axes.set_xlim(-0.6, len(groups) - 0.4)


def agreement(axes: Axes, x: Values, y: Values) -> None:
    """One against the other, on equal scales, with the line on which they would be equal."""
    axes.plot(_thinned(x), _thinned(y), "o", color=BLUE, markersize=2.8, alpha=0.5, mew=0)
    low, high = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
    axes.plot([low, high], [low, high], **DOTTED)
    axes.set(xlim=(low, high), ylim=(low, high))
    axes.set_box_aspect(1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


def forest(axes: Axes, labels: Iterable[str], table: pd.DataFrame, middle: str = "mean") -> None:
    places = -np.arange(len(table))
    axes.hlines(places, table["lower"], table["upper"], color=BLUE, linewidth=1.4)
    axes.plot(table[middle], places, "o", color=BLUE)
    axes.axvline(0, **DOTTED)
    axes.set_yticks(places, list(labels))
    axes.set_ylim(0.4 - len(table), 0.6)


def session_ticks(sessions: Mapping[int, str]) -> tuple[str, dict[int, str]]:
    """An axis label, Day or Session, and each session's number on that axis."""
    unit = next(iter(sessions.values())).split()[0]
    return unit, {session: name.split()[1] for session, name in sessions.items()}


def _thinned(values: Values) -> Values:
    evenly = np.linspace(0, len(values) - 1, min(len(values), _MOST_DOTS))
    return np.asarray(values[evenly.round().astype(int)])
