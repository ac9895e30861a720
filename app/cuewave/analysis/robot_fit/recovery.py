"""`cuewave recover robot`: simulate people with known parameters, fit them, and compare."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.nuts import Budget
from cuewave.analysis.results import Progress, Results, Tables, no_progress
from cuewave.analysis.robot_fit import estimates, loo
from cuewave.analysis.robot_fit.choosing import Named, models_named
from cuewave.analysis.robot_fit.hierarchy import Fit
from cuewave.analysis.robot_fit.interface import Model, Values
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.population import PUBLISHED, has_predictors, read_population
from cuewave.analysis.robot_fit.predictive import simulate
from cuewave.analysis.robot_fit.recovery_page import recovery_page
from cuewave.analysis.robot_fit.tally import Tally
from cuewave.analysis.trials import Trials, copied, robot_trials
from cuewave.errors import Refusal

MIN_PEOPLE, MAX_PEOPLE = 3, 2000
MAX_REPEATS = 1000


def recover_robot(
    design: Trials | pd.DataFrame,
    *,
    truth: Path | str | None = None,
    session: int | None = None,
    models: Named | Sequence[Named] = ("M7",),
    people: int | None = None,
    repeats: int = 1,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Results:
    """Simulate each model on the schedules of one session of `design`, and fit every model to it.

    People are drawn from the fit saved in the folder `truth`, or else from the published one.
    `session` picks from both, and is the first unless given. `people` is the design's unless given.
    """
    chosen = models_named(models)
    design = design if isinstance(design, Trials) else robot_trials(design)
    design = design.only_session(min(design.sessions) if session is None else session)
    if truth is not None and has_predictors(Path(truth)):
        raise Refusal(
            f"The fit in {truth} has predictors, so it holds only the spread between people that "
            "they leave, and recovery would seem worse than it is. Give a fit without them, in a "
            "folder of its own."
        )
    population = PUBLISHED if truth is None else read_population(Path(truth), session)
    groups = {model.name: population.latent(model) for model in chosen}
    people = design.frame["subject"].nunique() if people is None else people
    if not MIN_PEOPLE <= people <= MAX_PEOPLE:
        raise Refusal(f"Recovery takes {MIN_PEOPLE} to {MAX_PEOPLE:,} people, not {people:,}.")
    if not 1 <= repeats <= MAX_REPEATS:
        raise Refusal(f"Recovery takes 1 to {MAX_REPEATS:,} repeats, not {repeats:,}.")
    names = [f"sim{person + 1:04}" for person in range(people)]
    schedules = Lanes.of(copied(design.frame, range(people), names))

    tally = Tally(budget or Budget(), seed, progress, fits=repeats * len(chosen) ** 2)
    rng = np.random.default_rng(seed)
    for repeat, source in product(range(1, repeats + 1), chosen):
        mean, sigma = groups[source.name]
        latent = rng.normal(mean, sigma * source.effect_scales, (people, len(mean)))
        lanes = simulate(source, schedules, latent, rng)
        data, scores = f"From {source.name}, sample {repeat}", {}
        for model in chosen:
            title = f"{model.name} on sample {repeat} from {source.name}"
            fit = tally.fit(model, lanes, title, data, repeat=repeat, simulated=source.name)
            if model == source:
                tally.add(_against_truth(fit, mean, sigma, latent), repeat=repeat, model=model.name)
            if len(chosen) > 1:
                scores[model] = loo.pointwise(fit)
            del fit  # before the next is made
        if scores:
            tally.add({"comparison": loo.compare(scores)}, repeat=repeat, simulated=source.name)

    results = tally.tables()
    results["recovery"] = _recovery(results["subjects"])
    results["confusion"] = _confusion(results["subjects"], chosen)
    if len(chosen) > 1:
        results["model-recovery"] = _model_recovery(results["comparison"])
    page = recovery_page(results, chosen, population.origin_of(chosen), tally, design.task)
    shown = {
        "recovery": ["model", "parameter", "rho", "r", "bias", "rmse", "coverage"],
        "model-recovery": ["simulated", "model", "best", "simplest"],
    }
    return Results(results, page, tally.model_files(), not tally.failures(), shown=shown)


def _against_truth(fit: Fit, mean: Values, sigma: Values, latent: Values) -> Tables:
    model = fit.model
    median = [float(model.value(name, mean.__getitem__)) for name in model.reported]
    each = np.column_stack([model.value(name, latent.T.__getitem__) for name in model.reported])
    group, spread, people = estimates.summaries(fit)
    return {
        "group": group.assign(true=median),
        "spread": spread.assign(true=sigma),
        "subjects": people.assign(true=each.ravel()),
    }


def _recovery(subjects: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (model, parameter), each in subjects.groupby(["model", "parameter"], sort=False):
        error = each["mean"] - each["true"]
        # Within each repeat: a shift that a whole sample shares does not change who is above whom.
        repeats = [repeat for _, repeat in each.groupby("repeat")]
        rows.append(
            {
                "model": model,
                "parameter": parameter,
                "r": np.mean([one["true"].corr(one["mean"]) for one in repeats]),
                "rho": np.mean([one["true"].corr(one["mean"], "spearman") for one in repeats]),
                "bias": error.mean(),
                "rmse": np.sqrt((error**2).mean()),
                "coverage": each["true"].between(each["lower"], each["upper"]).mean(),
            }
        )
    return pd.DataFrame(rows)


def _confusion(subjects: pd.DataFrame, models: Sequence[Model]) -> pd.DataFrame:
    """The correlation of each true parameter with each recovered one."""
    rows = []
    for model in models:
        each = subjects[subjects["model"] == model.name]
        wide = each.pivot(index=["repeat", "subject"], columns="parameter", values=["true", "mean"])
        for true, recovered in product(model.parameters, repeat=2):
            r = wide["true", true].corr(wide["mean", recovered])
            rows.append({"model": model.name, "true": true, "recovered": recovered, "r": r})
    return pd.DataFrame(rows)


def _model_recovery(comparison: pd.DataFrame) -> pd.DataFrame:
    """How often each model has the best LOO, and is the simplest that is not clearly worse."""
    marked = [
        one.assign(
            best=one["model"] == loo.best_of(one), simplest=one["model"] == loo.rivals_in(one)[0]
        )
        for _, one in comparison.groupby(["repeat", "simulated"])
    ]
    by_pair = pd.concat(marked).groupby(["simulated", "model"])
    return by_pair[["best", "simplest", "difference"]].mean().reset_index()
