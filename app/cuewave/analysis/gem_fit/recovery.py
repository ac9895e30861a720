"""What a gem design can measure: simulate people with known parameters, and fit them again."""

from collections.abc import Iterable
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.design import check_people
from cuewave.analysis.gem_fit.estimate import estimate
from cuewave.analysis.gem_fit.kernel import Runs
from cuewave.analysis.gem_fit.models import (
    BOUNDS,
    LABELS,
    MODELS,
    Model,
    models_named,
    outcomes_in_words,
    outcomes_named,
)
from cuewave.analysis.gem_fit.summaries import winners
from cuewave.analysis.page import Page, listed, number, with_interval
from cuewave.analysis.resampling import Resampler, ratio
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.trials import Trials, copied, counted
from cuewave.core.csvfile import read_table
from cuewave.errors import Refusal
from cuewave.parts.base import Persona
from cuewave.parts.gem.learner import NO_REWARD, Learner, Outcomes

MAX_SIMULATED = 20_000


def recover_gem(
    design: Trials,
    *,
    truth: Path | pd.DataFrame | None = None,
    models: Iterable[str] | None = None,
    outcomes: str | None = None,
    people: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Results:
    """Replay the schedules of the design's first session, with each model in turn.

    `truth` is a fit's folder, or its `subjects` table. Without it, people are drawn with the
    means and spreads of the paper's Table 1. `models` defaults to all that there is a truth for,
    and `outcomes` to the fit's, or else "binary".
    """
    session = min(design.sessions)
    schedules = Runs.of(design.frame[design.frame["session"] == session])
    people = len(schedules) if people is None else people
    check_people(people)
    if not 1 <= people * repeats <= MAX_SIMULATED:
        raise Refusal(f"People times repeats must be from 1 to {MAX_SIMULATED:,}.")
    fitted = None if truth is None else read_fit(truth, design)
    chosen = models_named(models or (MODELS if fitted is None else set(fitted["model"])))
    coded = outcomes_of(outcomes, fitted)
    slots = np.tile(np.arange(people) % len(schedules), repeats)
    runs = Runs.of(copied(schedules.frame, slots, range(1, len(slots) + 1)), coded)
    owners = schedules.people["subject"].iloc[slots]

    if fitted is None:
        truths = dict.fromkeys(chosen, typical_people(len(runs), seed))
    else:
        truths = {model: _fitted(fitted, model, owners, seed) for model in chosen}
    pairs, best = [], {}
    for model, true in truths.items():
        rng = np.random.default_rng([seed, list(MODELS).index(model.name)])
        played = runs.played_by(model.full(true), rng)
        fits = estimate(played, chosen, seed, progress, f"Refitting {model.name}")
        best[model.name] = winners(fits).value_counts()
        refit = fits[fits["model"] == model.name].reset_index()
        for name in model.parameters:
            which = {"model": model.name, "parameter": name, "person": refit["subject"]}
            pairs.append(pd.DataFrame(which).assign(true=true[name], estimate=refit[name]))
    recovered = pd.concat(pairs, ignore_index=True)
    tables = {
        "recovery": _agreement(recovered, Resampler(np.random.default_rng(seed), 2000)).assign(
            outcomes=coded
        ),
        "recovered": recovered,
    }
    page = Page("Gem task: recovery", seed, libraries=["numba"], warnings=list(design.warnings))
    origin = "the means and spreads of the paper’s Table 1" if truth is None else "the fit given"
    page.text(
        f"Each model played {counted(len(runs), 'session')} of about "
        f"{len(runs.codes) // len(runs)} trials, with parameters from {origin}, and was fitted "
        "again. Real people follow no model exactly, so take these figures as upper limits. "
        + outcomes_in_words(coded)
    )
    if design.left_out:
        page.text(" ".join(["The schedules come from data.", *design.account]))
    if truth is None and any("alpha0" in model.parameters for model in chosen):
        page.text(
            "The paper gives no values for α₀ and α₁, so each is drawn as its α is. It could not "
            "recover M4’s α₀ from its own people. Recovery depends on the true values, so don’t "
            "count on the figure for α₀ here: repeat this with --fit once you have data."
        )
    _add_parameters(page, recovered, tables["recovery"])
    if len(chosen) > 1:
        counts = pd.DataFrame(best).reindex(list(best)).fillna(0).astype(int).T
        long = counts.melt(var_name="winner", value_name="people", ignore_index=False)
        long = long.rename_axis("generating").sort_index(kind="stable")
        tables["model-recovery"] = long.assign(share=long["people"] / len(runs)).reset_index()
        _add_confusion(page, counts / len(runs))
    shown = {
        "recovery": ["model", "parameter", "rho", "r", "bias", "rmse"],
        "model-recovery": ["generating", "winner", "share"],
    }
    return Results(tables, page, shown=shown)


def typical_people(count: int, seed: int) -> pd.DataFrame:
    """The simulated players of rehearsals. The paper has no estimates for M4's two learning
    rates, so they are two draws of M3's one."""
    personas = [Persona(f"{seed}/{number}") for number in range(2 * count)]
    for persona in personas:
        Learner(persona, Random(0))
    traits = pd.DataFrame([persona.traits for persona in personas])
    traits = traits.rename(columns=lambda name: name.removeprefix("gem_"))
    return traits[:count].assign(alpha0=traits["alpha"][count:].to_numpy(), alpha1=traits["alpha"])


def outcomes_of(asked: str | None, fitted: pd.DataFrame | None) -> Outcomes:
    if fitted is None:
        return outcomes_named("binary" if asked is None else asked)
    own, *others = map(outcomes_named, fitted["outcomes"].unique())
    if others:
        raise Refusal("The fit mixes binary and signed outcomes. Give one run's estimates.")
    if asked is not None and outcomes_named(asked) != own:
        raise Refusal(
            f"The fit has {own} outcomes, and its estimates mean something else with {asked} "
            "ones. Omit --outcomes, or fit again with it."
        )
    return own


def read_fit(truth: Path | pd.DataFrame, design: Trials) -> pd.DataFrame:
    source = truth / "subjects.csv" if isinstance(truth, Path) and truth.is_dir() else truth
    sheet = read_table(source, ["subject", "session", "model", "tau"], [*BOUNDS, "outcomes"])
    if sheet.frame.empty:
        raise Refusal(f"{sheet.name} has no estimates.")
    subjects = design.spelled_as_here(sheet.text("subject"))
    fitted = pd.DataFrame({"subject": subjects, "model": sheet.codes("model", MODELS)})
    fitted["outcomes"] = sheet.codes("outcomes", NO_REWARD) if "outcomes" in sheet else "binary"
    for model in map(MODELS.__getitem__, set(fitted["model"])):
        sheet.require(*model.parameters)
        own = sheet.only(fitted["model"] == model.name)
        for name in model.parameters:
            fitted.loc[own.frame.index, name] = own.numbers(name, *BOUNDS[name])
    sessions, session = sheet.integers("session"), min(design.sessions)
    return fitted[sessions == (session if session in set(sessions) else sessions.min())]


def _fitted(
    fitted: pd.DataFrame, model: Model, owners: "pd.Series[str]", seed: int
) -> pd.DataFrame:
    """Each schedule's own player if the fit has them all, or else the fit's people in turn."""
    people = fitted[fitted["model"] == model.name].drop_duplicates("subject").set_index("subject")
    if people.empty:
        raise Refusal(
            f"The fit has no {model.name}. It has {listed(sorted(set(fitted['model'])))}."
        )
    if owners.isin(people.index).all():
        return people.loc[list(owners)].reset_index()
    order = np.random.default_rng(seed).permutation(len(people))
    return people.sort_index().iloc[np.resize(order, len(owners))].reset_index()


def _agreement(recovered: pd.DataFrame, resampler: Resampler) -> pd.DataFrame:
    rows = []
    for (model, name), pairs in recovered.groupby(["model", "parameter"], sort=False):
        true, found = pairs["true"].to_numpy(), pairs["estimate"].to_numpy()
        pearson = ratio(np.cov(true, found, ddof=0)[0, 1], true.std() * found.std())
        error = found - true
        rows.append(
            {"model": model, "parameter": name}
            | resampler.correlation(true, found)
            | {"r": float(pearson), "bias": error.mean(), "rmse": np.sqrt((error**2).mean())}
        )
    return pd.DataFrame(rows)


def _add_parameters(page: Page, recovered: pd.DataFrame, recovery: pd.DataFrame) -> None:
    page.section("Parameter recovery")
    for model, rows in recovery.groupby("model"):
        symbols = rows["parameter"].map(lambda name: LABELS[name].partition(",")[0])
        reading = (
            "Each dot is a simulated person; on the dotted line, the estimate is the truth. "
            f"To study individual differences, Spearman’s ρ should reach {readings.ACCEPTABLE}. "
            + readings.standing_against(readings.ACCEPTABLE, rows.set_index(symbols))
        )
        titles = [f"{s}  (ρ = {number(rho)})" for s, rho in zip(symbols, rows["rho"], strict=True)]
        columns = len(rows) if len(rows) <= 5 else 3
        size = 1.7 * plots.rows_for(len(rows), columns), 0.2 + 1.4 * columns
        with page.figure(f"Recovery of {model}", reading, *size) as figure:
            panels = plots.panels(figure, titles, columns)
            for axes, name in zip(panels, rows["parameter"], strict=True):
                pairs = recovered[(recovered["model"] == model) & (recovered["parameter"] == name)]
                plots.agreement(axes, pairs["true"].to_numpy(), pairs["estimate"].to_numpy())
                axes.set_xlabel("True")
            figure.axes[0].set_ylabel("Estimated")
    shown = {
        "Model": recovery["model"],
        "Parameter": recovery["parameter"].map(LABELS),
        "ρ [95% CI]": with_interval(recovery, "rho"),
        "Pearson’s r": recovery["r"],
        "Bias": recovery["bias"],
        "RMSE": recovery["rmse"],
    }
    note = "Bias is the mean of estimate less truth, and RMSE the root of its mean square."
    page.table("Truth against estimate", pd.DataFrame(shown), note, {"Pearson’s r": "z.2f"})


def _add_confusion(page: Page, shares: pd.DataFrame) -> None:
    page.section("Model recovery")
    found = listed(f"{name} in {shares[name][name]:.0%}" for name in shares.index)
    reading = (
        "Each row is the model that made the data, and each cell the share of its people for whom "
        "a model had the lowest AIC. A dark diagonal means that the design tells the models "
        f"apart. The true model won for {found} of people. A simpler model rightly wins for "
        "anyone whose extra parameter is near 0."
    )
    with page.figure("Which model wins", reading, 3, 3.6) as figure:
        axes = figure.subplots()
        axes.pcolormesh(shares.columns, shares.index, shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares.to_numpy()):
            colour = "white" if share > 0.55 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
        axes.invert_yaxis()
        axes.set(xlabel="Lowest AIC", ylabel="Generating model")
