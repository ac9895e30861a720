"""`cuewave recover`: what a design can measure."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cuewave.cli import _analysis, _source
from cuewave.errors import Refusal

_PEOPLE = 100


@click.command("recover")
@_source.source_options
@click.option(
    "--fit",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder from `cuewave fit` to take true parameters from, in place of the paper's.",
)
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
    from cuewave.analysis.design import design_trials
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.results import prepare_folder

    recovery = TaskAnalysis(task, "recover")
    request = recovery.request(**options)
    if request.fit and request.fit.resolve() == folder.resolve():
        raise Refusal("That would overwrite the fit's report. Write to another folder.")

    session, people = request.session, request.participants
    with _analysis.showing_progress() as progress:
        if name := source.study_for(recovery):
            if source.exclude or source.include:
                raise Refusal(f"--{'exclude' if source.exclude else 'include'} is for trial files.")
            study = _source.design_named(name)
            people = _PEOPLE if people is None else people
            design = design_trials(
                study, task, people, session=session, seed=request.seed, progress=progress
            )
        else:
            design, _ = source.load(recovery)
            design = design.only_session(min(design.sessions) if session is None else session)
        prepare_folder(folder)
        results = recovery.run(design, replace(request, progress=progress))
    _analysis.conclude(results, folder)
