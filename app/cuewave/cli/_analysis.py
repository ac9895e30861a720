"""What the analysis commands share: sampling options, progress, and the ending."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isnan
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

import click

from cuewave.cli._options import Command, with_options
from cuewave.errors import Refusal

if TYPE_CHECKING:
    import pandas as pd

    from cuewave.analysis.results import Progress, Results

_MOST_ROWS_SHOWN = 50
_QUIET_S = 5
outcomes_option = click.option(
    "--outcomes",
    type=click.Choice(["binary", "signed"], case_sensitive=False),
    help="Gem: winning nothing is worth 0 (binary, the default) or -1 (signed).",
)
truth_option = click.option(
    "--fit",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder from `cuewave fit` to take true parameters from, in place of the paper's.",
)


def check_holds_no_fit(folder: Path, source: Path | None = None) -> None:
    """`source` is a fit that the command reads, which may have been written by hand."""
    # A recovery has group.csv too.
    is_fit = (folder / "group.csv").exists() and not (folder / "recovery.csv").exists()
    if is_fit or (source and source.resolve() == folder.resolve()):
        raise Refusal(f"That would overwrite the fit in {folder}. Write to another folder.")


def sampling_options(command: Command) -> Command:
    return with_options(
        command,
        click.option("--chains", type=int, help="Chains to sample."),
        click.option("--warmup", type=int, help="Tuning draws for each chain."),
        click.option("--max-draws", type=int, help="The most draws for each chain."),
        click.option("--target-accept", type=float, help="NUTS's target acceptance rate."),
    )


@contextmanager
def showing_progress() -> Iterator["Progress"]:
    """A bar in a terminal. Elsewhere, a line for each stage once the work has proved long."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.TextColumn("{task.description}"), progress.BarColumn()
    timing = progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    live, began = console.is_terminal, monotonic()
    with progress.Progress(
        *columns, *timing, console=console, transient=True, disable=not live
    ) as bar:
        task, seen = bar.add_task("Starting", total=None), set()

        def update(stage: str, done: int, total: int) -> None:
            bar.update(task, description=stage, completed=done, total=total)
            if not live and stage not in seen and monotonic() - began > _QUIET_S:
                seen.add(stage)
                click.echo(f"{stage}…", err=True)

        yield update


def conclude(results: "Results", folder: Path) -> None:
    """Save, say what matters most first, show some columns of some tables, and set the status."""
    written = results.save(folder)
    page = results.page
    for sentence in [*page.all_warnings, *(page.trials.account if page.trials else ())]:
        click.echo(sentence)
    if results.converged:
        for name, columns in results.shown.items():
            table = results.tables.get(name)
            if table is not None and len(table) <= _MOST_ROWS_SHOWN:
                _print(table[[column for column in columns if column in table]])
        for sentence in results.answer:
            click.echo(sentence)
    click.echo(f"Wrote {folder / 'report.html'} and {len(results.tables)} tables.")
    if others := sorted({path.name for path in folder.glob("*.csv")} - set(written)):
        click.echo(f"Also there, but not from this run: {', '.join(others)}.")
    if not results.converged:
        raise Refusal("The fit has not converged, so its estimates can't be trusted.")


def _print(frame: "pd.DataFrame") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    numeric = frame.select_dtypes("number")
    columns = (
        Column(name, justify="right" if name in numeric else "left") for name in frame.columns
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in frame.itertuples(index=False):
        table.add_row(*(_written(cell) for cell in row))
    # Wider than any table, which would otherwise be cut to the terminal in mid-name.
    Console(markup=False, width=1000).print(table)


def _written(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if isnan(cell):
        return "–"
    if 0 < abs(cell) < 0.0005:
        return f"{cell:.1g}"
    return f"{cell:.0f}" if abs(cell) >= 100 else f"{cell:z.3f}"
