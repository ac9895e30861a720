"""`cuewave recover`: what a design can measure."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cuewave.cli import _analysis, _source

_PEOPLE = 100


@click.command("recover")
@_source.source_options
@_analysis.truth_option
@click.option(
    "--model",
    "models",
    multiple=True,
    help="As for fit. Repeats; with several, model recovery is added.",
)
@click.option(
    "--participants", type=int, help=f"People to simulate ({_PEOPLE}, or as many as files have)."
)
@click.option("--repeats", type=click.IntRange(1), default=1, help="Studies to simulate (1).")
@click.option("--session", type=int, help="The session whose schedules to use (the first).")
@_analysis.outcomes_option
@_analysis.sampling_options
def command(task: str, source: _source.Source, folder: Path, **options: Any) -> None:
    """Simulate people with known parameters, fit them, and compare.

    SOURCE gives the schedules: a study's name (it needs no data), a preset's name, or trial
    files. Writes recovery.csv, report.html and more tables.
    """
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.results import prepare_folder

    recovery = TaskAnalysis(task, "recover")
    request = recovery.request(**options)
    _analysis.check_holds_no_fit(folder, request.fit)

    people = _PEOPLE if request.participants is None else request.participants
    with _analysis.showing_progress() as progress:
        request = replace(request, progress=progress)
        design = source.design(recovery, source.planned_study(recovery), request, people)
        prepare_folder(folder)
        results = recovery.run(design, request)
    _analysis.conclude(results, folder)
