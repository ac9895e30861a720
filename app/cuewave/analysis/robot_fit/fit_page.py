"""The report of `cuewave fit robot`."""

import numpy as np
import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import BLUE, GREY
from cuewave.analysis.page import Page, listed, number, with_interval
from cuewave.analysis.predictors.effects import SESSION
from cuewave.analysis.predictors.section import add_effects
from cuewave.analysis.predictors.selection import Codings
from cuewave.analysis.results import Tables
from cuewave.analysis.robot_fit import labels, loo
from cuewave.analysis.robot_fit.interface import PAVLOVIAN_BIAS, Model
from cuewave.analysis.robot_fit.predictive import REPLICATES
from cuewave.analysis.robot_fit.reliability_section import add_reliability
from cuewave.analysis.robot_fit.tally import Tally
from cuewave.analysis.robot_report.performance import LINES
from cuewave.analysis.trials import SessionNames, Trials, counted
from cuewave.parts.robot.trial_file import ROBOT_TYPES

_PAVLOVIAN = (
    "The Pavlovian bias is how much readier a person is to press for a win than to avoid a loss, "
    "whatever they have learned. It is in log odds of pressing, and 0 is no bias."
)


def fit_page(
    tables: Tables, best: Model, trials: Trials, tally: Tally, notes: list[str], codings: Codings
) -> Page:
    warnings = [*tally.failures(), *notes]
    title = f"{trials.task or 'Robot task'}: learning models"
    page = Page(title, tally.seed, trials, warnings, labels.LIBRARIES)
    names, comparison = trials.sessions, tables["comparison"]
    by_session = {
        names.get(session, "All sessions"): comparison[comparison["session"] == session]
        for session in comparison["session"].unique()
    }
    of_best = {name: t[t["model"] == best.name] for name, t in tables.items() if "model" in t}
    if "effects" in tables:
        named = {name: best.label(name) for name in best.reported}
        biases = (name for name in best.reported if best.meaning(name) == "Pavlovian bias")
        headline = next(biases, PAVLOVIAN_BIAS), "the Pavlovian bias"
        add_effects(page, of_best["effects"], codings, named, names, headline, _PAVLOVIAN)
    joint = len(codings) < len(names)
    _add_estimates(page, of_best, best, names, list(by_session.values())[-1], joint)
    _add_checks(page, of_best, best, names)
    _add_comparison(page, by_session)
    add_reliability(page, tables, best, names)
    tally.add_sampling(page)
    return page


def _add_estimates(
    page: Page,
    tables: Tables,
    model: Model,
    names: SessionNames,
    overall: pd.DataFrame,
    joint: bool,
) -> None:
    page.section(f"Estimates of {model.name}")
    fitted, rivals = len(overall), [name for name in loo.rivals_in(overall) if name != model.name]
    doubt = f", though not clearly better than {listed(rivals)}" if rivals else ""
    lead = (
        f"{model.name} predicts best of the {fitted} models fitted{doubt}; the CSV files hold "
        "them all. "
    )
    roles = "; ".join(dict.fromkeys(each.role for each in model.declared if each.role))
    page.text(
        (lead if fitted > 1 else "")
        + (roles and f"{roles}. ")
        + (
            "All sessions are fitted together, so each person's sessions inform one another."
            if joint
            else "Each session is fitted separately, with all its people at once."
        )
    )
    group, people = tables["group"], tables["subject-estimates"]
    reading = (
        "Small dots are people's posterior means. Open circles give the group value, which is that "
        f"of the median person, with its 95% interval.{_pavlovian_reading(group, model, names)}"
    )
    size = labels.height_in(model.reported, 1.7), min(7.2, 1.8 * len(model.reported) + 0.4)
    unit, ticks = plots.session_ticks(names)
    with page.figure("Parameters of the group and of each person", reading, *size) as figure:
        panels = labels.panels(figure, model)
        for name, axes in panels.items():
            own, centre = people[people["parameter"] == name], group[group["parameter"] == name]
            dots = {ticks[s]: own["mean"][own["session"] == s].to_numpy() for s in names}
            plots.strips(axes, dots, centre, "mean", [labels.colour(name)] * len(dots))
            is_bias = name == PAVLOVIAN_BIAS
            axes.set(xlabel=unit, ylabel=model.symbol(name) if is_bias else model.meaning(name))
            if name in model.contrasts or name.startswith("tau"):
                plots.reference(axes, 0)
            for win in (win for win, lose in model.contrasts.values() if lose == name):
                axes.sharey(panels[win])
                axes.autoscale(axis="y")
    note = "Posterior means, with central 95% intervals."
    page.table("Group values", _by_session(group, model, names), note)
    note = "σ, on the latent scale of the priors."
    note += "" if model.files else " The SD of β is 10σ, and that of τ is 5σ."
    if "effects" in tables and (tables["effects"]["predictor"] != SESSION).any():
        note += " It is the spread that the predictors leave unexplained."
    page.table("Spread between people", _by_session(tables["spread"], model, names), note)


def _by_session(table: pd.DataFrame, model: Model, names: SessionNames) -> pd.DataFrame:
    shown = {"Parameter": [model.label(name) for name in table["parameter"].unique()]}
    for session, name in names.items():
        shown[name] = list(with_interval(table[table["session"] == session], "mean"))
    return pd.DataFrame(shown)


def _pavlovian_reading(group: pd.DataFrame, model: Model, names: SessionNames) -> str:
    if PAVLOVIAN_BIAS not in model.contrasts:
        return ""
    sentences = []
    for _, gap in group[group["parameter"] == PAVLOVIAN_BIAS].iterrows():
        when = f"in {names[gap['session']].lower()}".replace("in day", "on day")
        conclusion = readings.verdict(
            gap,
            "So people were readier to press for a win than to avoid a loss.",
            "So people were readier to press to avoid a loss than for a win.",
        )
        value = readings.written(gap, "mean")
        parts = " less ".join(map(model.symbol, model.contrasts[PAVLOVIAN_BIAS]))
        sentences.append(f" The Pavlovian bias, {parts}, is {value} {when}. {conclusion}")
    return "".join(sentences)


def _add_checks(page: Page, tables: Tables, model: Model, names: SessionNames) -> None:
    page.section("Posterior predictive checks")
    page.text(
        f"People simulated from {model.name}'s posterior played each real person's schedule up to "
        f"{REPLICATES} times, learning from their own choices. A model that fits gives data like "
        "those observed."
    )
    if classic := bool(page.trials and page.trials.task):
        page.text(
            "Cues are only labels, so each person's own outcomes tell what each cue was for. Where "
            "a simulated person chose otherwise, they got the cue's other outcome."
        )
    curves, people = tables["predicted-curves"], tables["predicted-subjects"]
    miss = (curves["observed"] - curves["predicted"]).abs()
    reading = (
        "Dots are the observed share of go responses; lines and bands are the simulations' mean "
        f"and central 95%. {_inside(curves):.0%} of the dots lie in their bands, where a perfect "
        f"model would have about 95%. The mean miss is {100 * miss.mean():.1f} percentage points."
    )
    size = 0.6 + 2.1 * plots.rows_for(len(names), 4), min(7.2, 1.8 + 2.6 * len(names))
    with page.figure("Learning curves, observed and predicted", reading, *size) as figure:
        row = plots.panels(figure, names.values(), 4, sharey=True)
        for axes, session in zip(row, names, strict=True):
            for robot in ROBOT_TYPES:
                one = curves[(curves["session"] == session) & (curves["robot"] == robot)]
                x, colour = one["exposure"], LINES[robot]["color"]
                axes.fill_between(x, one["lower"], one["upper"], color=colour, alpha=0.18, lw=0)
                axes.plot(x, one["predicted"], **LINES[robot])
                fill = "white" if robot.startswith("n") else colour
                axes.plot(x, one["observed"], "o", color=colour, mfc=fill, ms=2.8, mew=0.7)
            axes.set(xlabel=f"Showing of the {'cue' if classic else 'robot'}", ylim=(0, 1))
            axes.locator_params(axis="x", integer=True, nbins=7, steps=[1, 2, 5, 10])
        row[0].set_ylabel("Share of go responses")
        across = 4 if len(names) > 1 else 2
        figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=across)

    reading = (
        "Each dot is one person in one session; on the diagonal, the model has their share of go "
        f"responses exactly. {_inside(people):.0%} lie within their central 95% of simulations. "
        "Pooling draws estimates towards the group, so expect a cloud steeper than the diagonal."
    )
    with page.figure("Each person's go responses, observed and predicted", reading, 2.2) as figure:
        row = figure.subplots(1, len(ROBOT_TYPES), sharey=True)
        for axes, robot in zip(row, ROBOT_TYPES, strict=True):
            one, line = people[people["robot"] == robot], LINES[robot]
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
            axes.scatter(one["predicted"], one["observed"], 6, line["color"], alpha=0.45, lw=0)
            axes.set(title=line["label"], xlabel="Predicted", aspect="equal")
            axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        row[0].set_ylabel("Observed")


def _inside(checks: pd.DataFrame) -> float:
    return float(checks["observed"].between(checks["lower"] - 1e-9, checks["upper"] + 1e-9).mean())


def _add_comparison(page: Page, by_session: Tables) -> None:
    page.section("Model comparison")
    title, overall = list(by_session.items())[-1]
    trials, high = int(overall["trials"].iloc[0]), int(overall["high_k"].max())
    rough = (
        f" The estimate is rough (Pareto k above {loo.HIGH_K}) for up to "
        f"{counted(high, 'trial')} of {trials:,}."
    )
    others = (
        "hBayesDM's LOOIC leaves out whole people, so its values differ from these."
        if page.trials and page.trials.task
        else "The paper's tables put probabilities in place of their logs, so their values are not "
        "comparable with these."
    )
    page.text(
        "The LOO deviance is −2 times the summed log probability that a model gives each choice "
        "when that choice is left out of the fit (PSIS-LOO). Lower is better, and tossing a coin "
        f"would score {2 * np.log(2) * trials:,.0f}. {others}{rough if high else ''}"
    )
    columns = {
        "model": ("Model", ""),
        "parameters": ("Parameters", "d"),
        "loo_deviance": ("LOO deviance", ",.0f"),
        "se": ("SE", ",.0f"),
        "difference": ("Behind the best", ",.0f"),
        "difference_se": ("Its SE", ",.0f"),
        "p_loo": ("Effective parameters", ",.0f"),
        "accuracy": ("Accuracy", ".1%"),
    }
    if len(overall) > 1:
        _draw_comparison(page, by_session)
    else:
        page.text("To compare models, name several with --model, or use --model all.")
        del columns["difference"], columns["difference_se"]
    page.table(
        f"PSIS-LOO, {title.lower()}",
        overall[list(columns)].rename(columns={name: to for name, (to, _) in columns.items()}),
        "Parameters are for each person. Accuracy is in-sample: the share of choices to which the "
        "model gave a probability above a half. Even odds count as half right.",
        {heading: form for heading, form in columns.values() if form},
    )


def _draw_comparison(page: Page, by_session: Tables) -> None:
    overall = list(by_session.values())[-1]
    best = loo.best_of(overall)
    rivals = [name for name in loo.rivals_in(overall) if name != best]
    margin = f"{loo.CLEAR_DIFFERENCE} standard errors"
    reading = (
        "How far each model is behind the best, with two standard errors of that difference. "
        f"The scale is logarithmic beyond 100. {best} predicts best, "
        + (f"but is within {margin} of {listed(rivals)}." if rivals else f"by more than {margin}.")
    )
    height, width = 0.9 + 0.2 * len(overall), min(7.2, 2 + 2.2 * len(by_session))
    with page.figure("Models by LOO deviance", reading, height, width) as figure:
        row = figure.subplots(1, len(by_session), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (title, one) in zip(row, by_session.items(), strict=True):
            axes.axvline(0, color=GREY, linewidth=0.6)
            error = 2 * one["difference_se"]
            axes.errorbar(one["difference"], one["model"], xerr=error, fmt="o", color=BLUE, lw=1)
            axes.set_xscale("symlog", linthresh=100, linscale=0.6)
            axes.xaxis.set_major_formatter(lambda value, _: number(value, ",.0f"))
            axes.set_title(title)
        farthest = (overall["difference"] + 2 * overall["difference_se"]).max()
        row[0].set_xlim(right=1.3 * 10 ** np.ceil(np.log10(max(farthest, 100))))
        row[0].set_ylim(len(overall) - 0.5, -0.5)
        figure.supxlabel("LOO deviance above the best model's")
