"""`cuewave fit`: the papers' models."""

from pathlib import Path

import click

from cuewave.cli import _analysis, _source
from cuewave.errors import Refusal

_SHOWN = {
    "group": ["session", "model", "parameter", "mean", "sd", "lower", "upper", "ess", "r_hat"],
    "contrasts": ["session", "parameter", "mean", "lower", "upper"],
    "learning-bias": ["session", "model", "quantity", "mean", "lower", "upper"],
    "comparison": [
        "session",
        "model",
        "median_aic",
        "frequency",
        "loo_deviance",
        "difference",
        "difference_se",
    ],
    "reliability": ["kind", "sessions", "parameter", "rho", "icc", "correlation"],
}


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
    sources: tuple[str, ...],
    folder: Path,
    seed: int,
    exclude: tuple[Path, ...],
    include: tuple[str, ...],
    rehearsal: bool,
    chosen: tuple[int, ...],
    models: tuple[str, ...],
    reliability: bool,
    no_draws: bool,
    **sampling: float | None,
) -> None:
    """Fit the task's models, to each session separately.

    SOURCE is a study's name, or one or more trial files. Writes group.csv, subjects.csv,
    report.html and more tables. If a sampled model has not converged, the exit status is 1.
    """
    from cuewave.analysis.results import Results, prepare_folder

    _analysis.require_fit_extra()
    default, also = (["M7"], []) if task == "robot" else (["all"], ["mixed"])
    names = _analysis.chosen_models(task, models or default, also)
    if "mixed" in names and len(names) > 1:
        raise Refusal("The mixed model has tables of its own. Fit it in a separate run.")
    if task == "gem":
        _analysis.refuse_given({"reliability": reliability}, "is for the robot task")
        if "mixed" not in names:
            _analysis.refuse_given(sampling, "is for sampled models, and M0 to M5 are optimised")
    _source.refuse_idle_rehearsal(rehearsal, sources)
    _analysis.refuse_overwriting(folder, [*sources, *exclude])

    with _analysis.showing_progress() as progress:
        trials = _source.load(task, sources, exclude, include, rehearsal)[0].only_session(*chosen)
        prepare_folder(folder)
        results: Results
        if task == "robot":
            from cuewave.analysis.robot_fit import fit_robot

            results = fit_robot(
                trials,
                models=names,
                reliability=reliability,
                save_draws=not no_draws,
                budget=_analysis.budget_of(sampling),
                seed=seed,
                progress=progress,
            )
        elif "mixed" in names:
            from cuewave.analysis.gem_fit.mixed_report import fit_mixed

            budget = _analysis.budget_of(sampling)
            results = fit_mixed(
                trials, save_draws=not no_draws, budget=budget, seed=seed, progress=progress
            )
        else:
            from cuewave.analysis.gem_fit import fit_gem

            results = fit_gem(trials, models=names, seed=seed, progress=progress)
    compared = results.tables.get("comparison")
    has_rivals = compared is not None and compared["model"].nunique() > 1
    shown = {
        name: columns for name, columns in _SHOWN.items() if name != "comparison" or has_rivals
    }
    _analysis.conclude(results, folder, shown)
