"""A report: one HTML page that needs no other file."""

import platform
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from cuewave.analysis.figures import WIDTH_IN, styled_figure, to_svg
from cuewave.analysis.trials import Trials
from cuewave.core.csvfile import plain_name
from cuewave.core.resources import TEMPLATES

Format = str | Callable[[Any], str]
"""A format specification, such as ".1%", or a function."""
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES / "report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass
class Page:
    """Add sections, text, figures and tables in reading order. All text is escaped."""

    title: str
    seed: int
    trials: Trials | None = None
    """The page opens on their warnings and their account of what was left out."""
    warnings: list[str] = field(default_factory=list)
    """Shown before anything else."""
    libraries: Sequence[str] = ()
    """Packages whose versions to state, beyond those that every report uses."""
    figures: dict[str, str] = field(default_factory=dict, init=False)
    _sections: list[tuple[str, str]] = field(default_factory=list, init=False)
    _blocks: list[Markup] = field(default_factory=list, init=False)

    @property
    def all_warnings(self) -> list[str]:
        return list(dict.fromkeys([*self.warnings, *(self.trials.warnings if self.trials else ())]))

    def section(self, title: str) -> None:
        self._sections.append((_slug(title), title))
        self._add("section", _slug(title), title)

    def text(self, paragraph: str) -> None:
        self._add("text", paragraph)

    @contextmanager
    def figure(
        self, title: str, reading: str, height_in: float = 2.4, width_in: float = WIDTH_IN
    ) -> Iterator[Figure]:
        """`reading` says in plain words what is drawn, and what it shows in these data."""
        with styled_figure(height_in, width_in) as figure:
            yield figure
            svg = to_svg(figure)
        place = len(self.figures) + 1
        self.figures[f"{place:02}-{_slug(title)}"] = svg
        self._add("figure", place, title, reading, svg, round(100 * width_in / WIDTH_IN))

    def table(
        self,
        title: str,
        frame: pd.DataFrame,
        note: str = "",
        formats: Mapping[str, Format] | None = None,
    ) -> None:
        """Column names are the headings. Decimals get three places unless `formats` says."""
        formats = formats or {}
        columns = []
        for name in frame.columns:
            cells = [_cell(value, formats.get(name)) for value in frame[name]]
            columns.append((name, name in formats or _is_numeric(frame[name]), cells))
        self._add("table", title, note, columns)

    def html(self) -> str:
        packages = ["cuewave", "numpy", "pandas", "scipy", "matplotlib", *self.libraries]
        versions = {name: version(name) for name in packages}
        versions["Python"] = platform.python_version()
        return _TEMPLATES.get_template("page.html").render(
            page=self, sections=self._sections, blocks=self._blocks, versions=versions
        )

    def _add(self, macro: str, *arguments: object) -> None:
        blocks = _TEMPLATES.get_template("blocks.html").module
        self._blocks.append(getattr(blocks, macro)(*arguments))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def with_interval(
    table: pd.DataFrame, column: str, scale: float = 1, digits: int = 2
) -> "pd.Series[str]":
    """Each value beside its `lower` and `upper`."""
    rows = scale * table[[column, "lower", "upper"]].to_numpy(float)
    return pd.Series([bracketed(row, digits) for row in rows], table.index, dtype=str)


def bracketed(estimate: Sequence[float], digits: int) -> str:
    """A value and its two bounds, as 0.17 [0.03, 0.31]."""
    value, lower, upper = (number(each, f".{digits}f") for each in estimate)
    return value if pd.isna(estimate[1]) else f"{value} [{lower}, {upper}]"


def number(value: float, form: str = ".2f") -> str:
    """For running text: with a true minus sign, and a dash if unknown."""
    return _cell(value, f"z{form}")


def listed(things: Iterable[str]) -> str:
    *others, last = list(things) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def _cell(value: Any, form: Format | None) -> str:
    if pd.isna(value):
        return "–"
    if callable(form):
        return form(value)
    if isinstance(value, str):
        return value
    text = format(value, form or ("z.3f" if isinstance(value, float) else ""))
    return text.replace("-", "−")


def _is_numeric(column: "pd.Series[Any]") -> bool:
    written = column.astype(str).str.fullmatch(r"[-−–\d.,\[\] %]*", na=True)
    return pd.api.types.is_numeric_dtype(column) or bool(written.all())


def _slug(title: str) -> str:
    return plain_name(title).replace("_", "-")[:60]
