"""`cuewave recover`: what a design can measure."""

from pathlib import Path

import click

from cuewave.cli import _analysis, _source
from cuewave.errors import Refusal

_PEOPLE = 100
_SHOWN = {
    "recovery": ["model", "parameter", "rho", "r", "bias", "rmse", "coverage"],
    "model-recovery": ["simulated", "model", "best", "simplest", "generating", "winner", "share"],
}


@click.command("recover")
@_source.source_options
@click.option(
    "--fit",
    "truth",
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
@_analysis.sampling_options
def command(
    task: str,
    sources: tuple[str, ...],
    folder: Path,
    seed: int,
    exclude: tuple[Path, ...],
    include: tuple[str, ...],
    truth: Path | None,
    models: tuple[str, ...],
    participants: int | None,
    repeats: int,
    session: int | None,
    **sampling: float | None,
) -> None:
    """Simulate people with known parameters, fit them, and compare.

    SOURCE gives the schedules: a study's name (it needs no data), a preset's name, or trial
    files. Writes recovery.csv, report.html and more tables.
    """
    from cuewave.analysis.design import design_trials
    from cuewave.analysis.results import prepare_folder

    _analysis.require_fit_extra()
    names = _analysis.chosen_models(task, models)
    if task == "gem":
        _analysis.refuse_given(sampling, "is for sampled models, and M0 to M5 are optimised")
    if truth and truth.resolve() == folder.resolve():
        raise Refusal("That would overwrite the fit's report. Write to another folder.")

    with _analysis.showing_progress() as progress:
        if name := _source.study_named(sources):
            _analysis.refuse_given({"exclude": exclude, "include": include}, "is for trial files")
            people = _PEOPLE if participants is None else participants
            design = design_trials(
                _source.design_named(name),
                task,
                people,
                session=session,
                seed=seed,
                progress=progress,
            )
        else:
            design, _ = _source.load(task, sources, exclude, include)
            design = design.only_session(min(design.sessions) if session is None else session)
        prepare_folder(folder)
        if task == "robot":
            from cuewave.analysis.robot_fit import recover_robot

            results = recover_robot(
                design,
                truth=truth,
                session=session,
                models=names or ["M7"],
                people=participants,
                repeats=repeats,
                budget=_analysis.budget_of(sampling),
                seed=seed,
                progress=progress,
            )
        else:
            from cuewave.analysis.gem_fit import recover_gem

            results = recover_gem(
                design,
                truth=truth,
                models=names,
                people=participants,
                repeats=repeats,
                seed=seed,
                progress=progress,
            )
    _analysis.conclude(results, folder, _SHOWN)
