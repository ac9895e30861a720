"""`cuewave fit`: the papers' models, and a lab's own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cuewave.cli import _analysis, _source
from cuewave.cli._options import FILE
from cuewave.errors import Refusal


@click.command("fit")
@_source.source_options
@_source.rehearsal_option
@_source.session_option
@click.option(
    "--model",
    "models",
    multiple=True,
    help="Robot: M1 to M7 (default), all, gng_m1 to gng_m4, or FILE.py. Gem: M0 to M5, all "
    "(default), mixed, mixed-accuracy or mixed-rt. Gng: m1 to m4 (default), all, or FILE.py. "
    "Repeats.",
)
@click.option(
    "--predictor",
    "predictors",
    metavar="NAME[=LEVEL]",
    multiple=True,
    help="A group, counterbalancing factor, score or column of --people that may shift each "
    "parameter. LEVEL is the reference. Repeats.",
)
@click.option("--people", type=FILE, multiple=True, help="A table of subjects and predictors.")
@click.option("--surveys", type=FILE, multiple=True, help="Answers to score for --predictor.")
@click.option(
    "--joint", is_flag=True, help="Robot, gng: fit all sessions at once, for their change."
)
@click.option(
    "--reliability", is_flag=True, help="Robot, gng: add split-half and test-retest fits."
)
@click.option("--no-draws", is_flag=True, help="Don't save a sampled model's draws.")
@click.option(
    "--log-likelihood", is_flag=True, help="Robot, gng: save it with the draws, for arviz.loo."
)
@_analysis.outcomes_option
@_analysis.sampling_options
def command(task: str, source: _source.Source, folder: Path, **options: Any) -> None:
    """Fit the task's models, to each session separately unless --joint.

    SOURCE is a study's name, or one or more trial files. Writes group.csv, subjects.csv,
    report.html and more tables. If a sampled model has not converged, the exit status is 1.
    """
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.results import prepare_folder

    fit = TaskAnalysis(task, "fit")
    files = {name: paths for name in ("people", "surveys") if (paths := options.pop(name))}
    request = fit.request(**options)
    if files and not request.predictors:
        raise Refusal(f"--{min(files)} needs --predictor, to say what to take from it.")
    _source.check_sources(folder, source, others=[path for each in files.values() for path in each])

    with _analysis.showing_progress() as progress:
        trials, tables = source.load(fit, people=bool(request.predictors))
        prepare_folder(folder)
        results = fit.run(trials, replace(request, progress=progress, tables=tables | files))
    _analysis.conclude(results, folder)
