"""`cuewave fit`: the papers' models."""

from dataclasses import replace
from pathlib import Path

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
def command(
    task: str,
    source: _source.Source,
    folder: Path,
    seed: int,
    models: tuple[str, ...],
    reliability: bool,
    no_draws: bool,
    **sampling: float | None,
) -> None:
    """Fit the task's models, to each session separately.

    SOURCE is a study's name, or one or more trial files. Writes group.csv, subjects.csv,
    report.html and more tables. If a sampled model has not converged, the exit status is 1.
    """
    from cuewave.analysis.contract import Request
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.results import prepare_folder

    fit = TaskAnalysis(task, "fit")
    request = Request(
        seed,
        models=fit.models_named(models),
        reliability=reliability,
        save_draws=not no_draws,
        sampling=_analysis.sampling_given(sampling),
    )
    fit.check(request, reliability=reliability, no_draws=no_draws)
    _source.check_sources(folder, source)

    with _analysis.showing_progress() as progress:
        trials, tables = source.load(fit)
        prepare_folder(folder)
        results = fit.run(trials, replace(request, progress=progress, tables=tables))
    _analysis.conclude(results, folder)
