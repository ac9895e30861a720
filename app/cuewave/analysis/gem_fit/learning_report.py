"""Fits M0 to M5 and reports them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import VERMILION
from cuewave.analysis.gem_fit import bias_direction, learning_bias, summaries
from cuewave.analysis.gem_fit.estimate import estimate
from cuewave.analysis.gem_fit.kernel import Runs
from cuewave.analysis.gem_fit.models import (
    LABELS,
    MODELS,
    Model,
    models_named,
    outcomes_in_words,
    outcomes_named,
)
from cuewave.analysis.gem_report.choices import LINES
from cuewave.analysis.page import Page, listed, number, p_value, with_interval
from cuewave.analysis.results import Progress, Results, no_progress, with_rows
from cuewave.analysis.trials import Trials
from cuewave.parts.gem.learner import Outcomes

_PREDICTIONS = ("predicted-curves", "predicted-rates", "predicted-subjects")


def fit_gem(
    trials: Trials,
    *,
    models: Iterable[str] = tuple(MODELS),
    outcomes: str = "binary",
    seed: int = 0,
    progress: Progress = no_progress,
) -> Results:
    """Fit each person's sessions separately, by maximum a posteriori.

    Winning nothing is worth 0 if `outcomes` is "binary", and -1 if it is "signed".
    """
    chosen, coded = models_named(models), outcomes_named(outcomes)
    trials.check_reportable()
    runs, gaps = Runs.of(trials.frame, coded), pd.DataFrame()
    if set(chosen) & set(learning_bias.TWO_RATES):
        needed = {*chosen, learning_bias.ONE_RATE, *learning_bias.TWO_RATES}
        fits = estimate(runs, needed, seed, progress)
        gaps = learning_bias.contrasts(fits, learning_bias.null_fits(runs, fits, seed, progress))
        fits = fits[fits["model"].isin([model.name for model in chosen])]
        fits = fits.dropna(axis=1, how="all").reset_index(drop=True)
    else:
        fits = estimate(runs, chosen, seed, progress)
    tables = {
        "group": summaries.group_estimates(fits).assign(outcomes=coded),
        "subjects": fits.assign(outcomes=coded),
        "comparison": summaries.comparison(fits),
        "bias-tests": summaries.bias_tests(fits),
        "learning-bias": gaps,
        **(bias_direction.tables(trials, fits) if len(chosen) > 1 else {}),
        **_predictions(trials, coded, fits, chosen, seed, progress),
    }
    tables = with_rows(tables)
    page = Page("Gem task: learning models", seed, trials, libraries=["numba"])
    page.text(
        "Each person is fitted separately, at the mode of their posterior. The models: "
        + listed(f"{model.name} ({model.meaning})" for model in chosen)
        + f". {outcomes_in_words(coded)}"
    )
    sections = {"Model comparison": _add_comparison} if len(chosen) > 1 else {}
    if "best-by-bias" in tables:
        sections["Best model by each person’s bias"] = bias_direction.add_section
    sections["Parameters"] = _add_parameters
    if not gaps.empty:
        sections["Learning bias"] = learning_bias.add_learning_bias
    sections["Posterior predictive checks"] = _add_checks
    for title, add in sections.items():
        page.section(title)
        for session in trials.sessions:
            own = {name: table[table["session"] == session] for name, table in tables.items()}
            add(page, trials.titled("", session), own)
    return Results(tables, page)


def _predictions(
    trials: Trials,
    outcomes: Outcomes,
    fits: pd.DataFrame,
    models: list[Model],
    seed: int,
    progress: Progress,
) -> dict[str, pd.DataFrame]:
    found = {}
    for session in trials.sessions:
        runs = Runs.of(trials.frame[trials.frame["session"] == session], outcomes)
        for model in models:
            people = fits[(fits["session"] == session) & (fits["model"] == model.name)]
            rng = np.random.default_rng([seed, session, list(MODELS).index(model.name)])
            found[session, model.name] = summaries.predictions(runs, model.full(people), rng)
            progress("Predictive checks", len(found), len(trials.sessions) * len(models))
    return {
        name: pd.concat(parts, keys=found, names=["session", "model"]).droplevel(2).reset_index()
        for name, parts in zip(_PREDICTIONS, zip(*found.values(), strict=True), strict=True)
    }


def _add_comparison(page: Page, when: str, tables: dict[str, pd.DataFrame]) -> None:
    table = tables["comparison"].set_index("model")
    most = table["frequency"].max()
    best = str(table["median_aic"].idxmin())
    behind = summaries.aic_behind(tables["subjects"], best)
    rivals = [str(name) for name, gap in behind.iterrows() if readings.side(gap) <= 0]
    margin = f"but is not clearly ahead of {listed(rivals)}" if rivals else "and is clearly ahead"
    reading = (
        "A lower AIC is a better fit for the number of parameters. "
        f"{best} has the lowest median AIC, {margin}, by the 95% interval of people’s mean "
        f"difference. Best for the most people ({most:.0%}): "
        f"{listed(table.index[table['frequency'] == most])}. A model also wins for some people by "
        "chance, so these shares don’t count who has a bias. Where models are close, "
        "prefer one that passes the predictive checks below, and that “cuewave recover” can tell "
        "from the rest."
    )
    with page.figure(f"Fit of the models{when}", reading, 2) as figure:
        left, right = figure.subplots(1, 2)
        left.plot(table.index, table["median_aic"], "o", markersize=5)
        left.set_ylabel("Median AIC")
        left.margins(0.12)
        right.bar(table.index, 100 * table["frequency"], 0.7)
        right.set_ylabel("Best model (% of people)")
    headings = ["Model", "Parameters", "Median AIC", "Mean AIC", "Best for", "Share of people"]
    page.table(
        f"AIC{when}",
        table.drop(columns="session").reset_index().set_axis(headings, axis=1),
        "AIC is twice the number of parameters less twice the log likelihood at the mode, without "
        "the prior.",
        {"Median AIC": ".2f", "Mean AIC": ".2f", "Share of people": ".1%"},
    )


def _add_parameters(page: Page, when: str, tables: dict[str, pd.DataFrame]) -> None:
    group, fits = tables["group"], tables["subjects"]
    name = "M3" if (group["model"] == "M3").any() else group["model"].iloc[-1]
    rows = group[group["model"] == name].set_index("parameter")
    reading = (
        "Each dot is a person, under the mean and its 95% confidence interval. Estimates are "
        "noisy, so the dots would spread even if everyone were alike."
    )
    if "pi" in rows.index:
        reading += (
            " A π above 0 is a pull towards pressing for the immediate reward and holding back "
            f"for the delayed one. Its mean is {readings.written(rows.loc['pi'], 'mean', 3)}. "
        ) + readings.verdict(
            rows.loc["pi"],
            "So on average people are pulled that way.",
            "So on average people are pulled the opposite way.",
        )
        if name == "M3":
            reading += " M3 would also show a learning bias as π; M5 tells the two apart."
    if "alpha0" in rows.index:
        reading += " Don’t compare α₀ with α₁ here: see “Learning bias”."
    with page.figure(f"Parameters of {name}{when}", reading, 2.2) as figure:
        panels = plots.panels(figure, (LABELS[p].replace(", ", "\n") for p in rows.index))
        for axes, parameter in zip(panels, rows.index, strict=True):
            values = fits.loc[fits["model"] == name, parameter].to_numpy()
            plots.strips(axes, {"": values}, rows.loc[[parameter]], "mean")
            plots.reference(axes, 0)
            axes.set_xticks([])
    if (tests := tables.get("bias-tests")) is not None:
        headings = ["Model", "People", "Mean π", "df", "t", "p (t)", "Wilcoxon V", "p (V)"]
        page.table(
            f"The cue-response bias against 0{when}",
            tests.drop(columns="session").set_axis(headings, axis=1),
            "One-sample t-tests and signed-rank tests, both two-sided.",
            {"t": "z.2f", "p (t)": p_value, "Wilcoxon V": ",.10g", "p (V)": p_value},
        )
    shown = {
        "Model": group["model"],
        "Parameter": group["parameter"].map(LABELS),
        "Mean [95% CI]": with_interval(group, "mean", digits=3),
        "Median": group["median"],
        "SD": group["sd"],
        "People on a bound": group["on_bound"],
    }
    note = "A mode on a bound is common for ξ. For a learning rate, it means little is known of it."
    if "learning-bias" in tables:
        note += " α₀ and α₁ differ here even when the true rates are equal: see “Learning bias”."
    page.table(f"Estimates{when}", pd.DataFrame(shown), note)


def _add_checks(page: Page, when: str, tables: dict[str, pd.DataFrame]) -> None:
    curves, rates, people = (tables[name] for name in _PREDICTIONS)
    names = list(rates["model"].unique())
    errors = (curves["observed"] - curves["mean"]).abs().groupby(curves["model"]).mean()
    reading = (
        f"Lines and 95% bands are from {summaries.REPLAYS:,} replays of each person’s own trials "
        "with their estimates. Dots are what people did. A good model’s bands follow the dots. "
        f"The mean miss, in points, is {listed(f'{100 * errors[n]:.1f} for {n}' for n in names)}."
    )
    height = 0.7 + 1.7 * plots.rows_for(len(names), 3)
    with page.figure(f"Predicted learning curves{when}", reading, height) as figure:
        panels = plots.panels(figure, names, 3, sharex=True, sharey=True)
        for axes, name in zip(panels, names, strict=True):
            own = curves[curves["model"] == name]
            plots.curves(axes, own, "condition", LINES)
            for condition, rows in own.groupby("condition"):
                colour = LINES[str(condition)]["color"]
                axes.plot(rows["exposure"], rows["observed"], "o", color=colour, ms=1.8, mew=0)
        figure.supxlabel("Showing of the gem")
        figure.supylabel("Share of go responses")
        plots.legend(figure, panels[0])

    effect = rates[rates["condition"] == summaries.REWARD_EFFECT]
    if effect.empty:
        return
    observed = 100 * effect["observed"].iloc[0]
    inside = effect["observed"].between(effect["lower"], effect["upper"])
    best = str(tables["comparison"].set_index("model")["median_aic"].idxmin())
    own = people[people["model"] == best].dropna()
    reading = (
        "Left: the go rate for immediate less delayed rewards that each model predicts, with 95% "
        f"of its replays. The line is the observed {number(observed, '.1f')} "
        f"points. Models whose replays cover it: {listed(effect.loc[inside, 'model'])}. Right: "
        f"each person’s go rate in each condition under {best}, which has the lowest median AIC."
    )
    with page.figure(f"Predicted go rates{when}", reading) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        plots.forest(left, names, 100 * effect[["mean", "lower", "upper"]])
        left.axvline(observed, color=VERMILION)
        left.set_xlabel("Immediate less delayed (points)")
        plots.agreement(right, own["observed"].to_numpy(), own["mean"].to_numpy())
        right.set(xlabel="Observed go rate", ylabel="Predicted go rate")
