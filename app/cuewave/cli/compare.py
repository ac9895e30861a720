"""`cuewave compare`: two studies' fits, side by side."""

from pathlib import Path

import click

from cuewave.cli import _analysis, _source
from cuewave.errors import Refusal

_FIT = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("compare")
@_source.task_argument
@click.argument("fit", type=_FIT)
@click.argument("other", type=_FIT)
@_source.output_options
@click.option("--model", help="The model to compare by. Otherwise, the best that both fits have.")
def command(task: str, fit: Path, other: Path, folder: Path, seed: int, model: str | None) -> None:
    """Compare two studies' parameters, practice effects and reliabilities.

    FIT and OTHER are folders that `cuewave fit robot` or `cuewave fit gng` wrote, with their
    draws. Differences are FIT less OTHER. Writes parameter-comparison.csv, report.html and more
    tables.
    """
    from cuewave.analysis.dispatch import TaskAnalysis

    compare = TaskAnalysis(task, "fit").declared.compare
    if compare is None:
        raise Refusal(f"The {task} task has no comparison of fits.")
    _analysis.check_holds_no_fit(folder)
    _analysis.conclude(compare(fit, other, model=model, seed=seed), folder)
