"""`cuewave fit`: the papers' models."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cuewave.cli import _analysis, _source


@click.command("fit")
@_source.source_options
@_source.rehearsal_option
@_source.session_option
@click.option(
    "--model",
    "models",
    multiple=True,
    help="Robot: M1 to M7 (default) or all. Gem: M0 to M5, all (default) or mixed. Repeats.",
)
@click.option("--reliability", is_flag=True, help="Robot: add split-half and test-retest fits.")
@click.option("--no-draws", is_flag=True, help="Don't save a sampled model's draws.")
@_analysis.sampling_options
def command(task: str, source: _source.Source, folder: Path, **options: Any) -> None:
    """Fit the task's models, to each session separately.

    SOURCE is a study's name, or one or more trial files. Writes group.csv, subjects.csv,
    report.html and more tables. If a sampled model has not converged, the exit status is 1.
    """
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.results import prepare_folder

    fit = TaskAnalysis(task, "fit")
    request = fit.request(**options)
    _source.check_sources(folder, source)

    with _analysis.showing_progress() as progress:
        trials, tables = source.load(fit)
        prepare_folder(folder)
        results = fit.run(trials, replace(request, progress=progress, tables=tables))
    _analysis.conclude(results, folder)
