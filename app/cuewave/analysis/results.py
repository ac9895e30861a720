"""What an analysis gives back, and how it is saved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from cuewave.analysis.page import Page
from cuewave.core.formulas import guarded
from cuewave.errors import Refusal

Tables = Mapping[str, pd.DataFrame]
Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""


def no_progress(stage: str, done: int, total: int) -> None:
    """For callers that show none."""


@dataclass(frozen=True)
class Results:
    tables: Tables
    """Tidy tables, each saved as NAME.csv."""
    page: Page
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)
    """Other files by name, each with a function that writes it to the path given."""
    converged: bool = True
    """False for a sampled model whose numbers can't be trusted. The page must say so first."""
    shown: Mapping[str, Sequence[str]] = field(default_factory=dict, kw_only=True)
    """The tables that a command also prints, each with the columns to print."""
    answer: Sequence[str] = field(default=(), kw_only=True)
    """Sentences of the page that a command prints after them."""

    def html(self) -> str:
        return self.page.html()

    def _repr_html_(self) -> str:
        """For Jupyter: the report, in a frame that keeps its styles from the notebook's."""
        # Without a base, a link to a section would load the notebook into the frame.
        report = self.html().replace("<head>", '<head>\n<base href="about:srcdoc">', 1)
        return (
            f'<iframe title="{escape(self.page.title)}" sandbox srcdoc="{escape(report)}" '
            'style="width: 100%; height: 48em; border: 1px solid #ccc"></iframe>'
            f"<p>In <code>.tables</code>: {escape(', '.join(self.tables))}.</p>"
        )

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """For IPython, where there is no HTML."""
        page = self.page
        lines = [page.title, *page.all_warnings, *(page.trials.account if page.trials else ())]
        printer.text("\n".join([*lines, f"In .tables: {', '.join(self.tables)}."]))

    def save(self, folder: Path | str) -> list[str]:
        """Write everything aside, then move it in, so that a failure leaves the folder as it was.

        Gives the names written. Files of other names in the folder are left alone.
        """
        folder = Path(folder)
        prepare_folder(folder)
        with TemporaryDirectory(prefix=".writing-", dir=folder) as name:
            aside = Path(name)
            for table, frame in self.tables.items():
                _guard(frame).to_csv(aside / f"{table}.csv", index=False, lineterminator="\n")
            for file, write in self.files.items():
                write(aside / file)
            for figure, svg in self.page.figures.items():
                (aside / f"figure-{figure}.svg").write_text(svg, encoding="utf-8")
            report = aside / "report.html"
            report.write_text(self.html(), encoding="utf-8")
            # The report goes first and comes last, so one that is there matches its tables.
            (folder / report.name).unlink(missing_ok=True)
            written = sorted(aside.iterdir(), key=report.__eq__)
            for path in written:
                path.replace(folder / path.name)
        return [path.name for path in written]


def with_rows(tables: Tables) -> dict[str, pd.DataFrame]:
    return {name: table for name, table in tables.items() if not table.empty}


def prepare_folder(folder: Path) -> None:
    """Make the folder. Call this before long work, to learn at once if it can't be saved."""
    if folder.exists() and not folder.is_dir():
        raise Refusal(f"{folder} is a file. Results need a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryDirectory(prefix=".writing-", dir=folder).cleanup()


def _guard(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy()
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        frame[column] = frame[column].map(lambda c: guarded(c) if isinstance(c, str) else c)
    return frame
