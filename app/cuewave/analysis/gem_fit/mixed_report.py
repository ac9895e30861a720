"""Fits the mixed logistic model to each session, and reports it."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cuewave.analysis import netcdf, plots, readings
from cuewave.analysis.gem_fit import individual_bias
from cuewave.analysis.gem_fit.mixed import MixedFit, count, sample_mixed
from cuewave.analysis.gem_report.choices import LINES
from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import Page, number, with_interval
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.trials import Trials


def fit_mixed(
    trials: Trials,
    *,
    save_draws: bool = True,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Results:
    """Sample until converged, or until the budget is spent. Intervals are 95% HDIs."""
    trials.check_reportable()
    scored = trials.scored
    counts = {session: count(scored[scored["session"] == session]) for session in trials.sessions}
    page = Page("Gem task: mixed logistic model", seed, trials, libraries=["numba", "nutpie"])
    page.text(
        "The log odds of pressing depend on the right action (go +1, no-go −1), the reward "
        "(immediate +1, delayed −1), the block (centred) and all their interactions. Every term "
        "also varies by person, with all correlations. A coefficient is half the difference "
        "between two levels. Intervals are 95% highest density intervals (HDIs)."
    )
    found, files = [], {}
    for session, own in counts.items():
        fit = sample_mixed(own, budget, seed, progress, trials.titled("Mixed model", session))
        people = fit.subjects()
        means = people.pivot(index="subject", columns="parameter", values="mean")[fit.terms]
        effects = individual_bias.reward_effects(own)
        link = individual_bias.agreement(effects, Resampler(np.random.default_rng([seed, session])))
        tables = {
            "group": fit.group(),
            "contrasts": fit.contrasts(),
            "subjects": means.reset_index(),
            "subject-estimates": people,
            "individual-bias": pd.DataFrame([link]),
            "predicted-rates": fit.predictions(np.random.default_rng([seed, session])),
        }
        found.append({name: table.assign(session=session) for name, table in tables.items()})
        sampling = fit.posterior.sampling
        if not sampling.converged:
            page.warnings.append(
                f"{sampling.verdict()} Don’t use the estimates for "
                f"{trials.sessions[session].lower()}. Try a larger --max-draws."
            )
        when = trials.titled("", session)
        _add_effects(page, when, fit, tables["group"], tables["contrasts"])
        page.section(f"Differences between people{when}")
        individual_bias.add_agreement(page, when, effects, link)
        _add_variation(page, when, fit, tables["group"], people)
        _add_check(page, when, tables["predicted-rates"])
        page.text(sampling.verdict())
        if save_draws:
            files[f"draws-mixed-session-{session}.nc"] = partial(_save, fit)
    joined = {name: pd.concat([t[name] for t in found], ignore_index=True) for name in found[0]}
    return Results(joined, page, files, converged=not page.warnings)


def _save(fit: MixedFit, path: Path) -> None:
    terms, names = len(fit.terms), fit.group_names
    b, sd, cor, _ = np.split(fit.posterior.draws, [terms, 2 * terms, len(names)], axis=2)
    variables = {
        "b": (["term"], b),
        "sd": (["term"], sd),
        "cor": (["pair"], cor),
        "coefficient": (["term", "subject"], fit.person_draws),
    }
    subjects = list(fit.counts.goes.columns)
    coords = {"term": fit.terms, "pair": names[2 * terms :], "subject": subjects}
    netcdf.save_draws(path, fit.posterior, variables, coords)


def _label(term: str) -> str:
    return term[0].upper() + term[1:].replace(":", " × ")


def _add_effects(
    page: Page, when: str, fit: MixedFit, group: pd.DataFrame, contrasts: pd.DataFrame
) -> None:
    page.section(f"Effects{when}")
    fixed = group[: len(fit.terms)].set_index("parameter")
    others = fixed.drop("reward").rename(lambda term: _label(term).lower())
    tails = pd.Series(2 * ndtr(-abs(others["mean"]) / others["sd"]), others.index)
    conclusion = readings.verdict(
        fixed.loc["reward"],
        "So on average people have that bias.",
        "So on average people have the opposite bias.",
    )
    reading = (
        "Posterior means and HDIs. A reward effect above 0 would be the intertemporal "
        f"Pavlovian bias. Here it is {readings.written(fixed.loc['reward'], 'mean')}. {conclusion} "
    ) + readings.findings("Other terms that differ from 0, by their posterior’s tails", tails)
    with page.figure(f"Fixed effects{when}", reading, 2.2, 5) as figure:
        axes = figure.subplots()
        plots.forest(axes, map(_label, fit.terms), fixed)
        axes.set_xlabel("Log odds of pressing")
    _add_table(page, "Fixed effects", fixed.reset_index())
    note = "P(go) is turned back from log odds for the typical person. It is not a raw proportion."
    _add_table(page, "Marginal means and simple effects", contrasts, note)


def _add_variation(
    page: Page, when: str, fit: MixedFit, group: pd.DataFrame, subjects: pd.DataFrame
) -> None:
    terms = len(fit.terms)
    own = subjects[subjects["parameter"] == "reward"].sort_values("mean")
    reading = (
        "Left: each person’s reward effect, in order, with its central 95% interval. The model "
        "takes luck in learning for an effect, so an interval that leaves out 0 does not show "
        "that the person has a bias: many do so among learners with none. Right: how the terms go "
        "together across people, as posterior means; bold where the HDI leaves out 0, without "
        "correction. Learning alone makes terms go together too."
    )
    with page.figure(f"People’s effects{when}", reading, 3) as figure:
        left, right = figure.subplots(1, 2)
        ranks = np.arange(len(own)) + 1
        left.vlines(ranks, own["lower"], own["upper"], linewidth=0.7, alpha=0.35)
        left.plot(ranks, own["mean"], "o", markersize=1.8, mew=0)
        left.set(xlabel="Person", ylabel="Reward effect (log odds)")
        plots.reference(left, 0)
        pairs, places = group[2 * terms :], np.tril_indices(terms - 1)
        matrix = np.full((terms - 1, terms - 1), np.nan)
        matrix[places] = pairs["mean"]
        right.pcolormesh(range(terms - 1), range(terms - 1), matrix, cmap="RdBu", vmin=-1, vmax=1)
        clear = (pairs["lower"] > 0) | (pairs["upper"] < 0)
        for row, column, value, bold in zip(*places, pairs["mean"], clear, strict=True):
            colour, weight = "white" if abs(value) > 0.6 else "black", "bold" if bold else "normal"
            text = number(value)
            right.text(column, row, text, ha="center", va="center", size=6, c=colour, weight=weight)
        labels = [_label(term) for term in fit.terms]
        right.set_xticks(range(terms - 1), labels[:-1], rotation=40, ha="right")
        right.set_yticks(range(terms - 1), labels[1:])
        right.invert_yaxis()
    sds = group[terms : 2 * terms].assign(parameter=fit.terms)
    note = "These include luck in learning, so an SD above 0 is no evidence of individual biases."
    _add_table(page, "SDs between people", sds, note)


def _add_check(page: Page, when: str, rates: pd.DataFrame) -> None:
    page.section(f"Posterior predictive check{when}")
    inside = rates["observed"].between(rates["lower"], rates["upper"]).sum()
    reading = (
        "Lines and 95% bands are from data simulated from the posterior, and dots are what people "
        f"did. {inside} of {len(rates)} dots lie in their bands. The model takes learning to be a "
        "straight line in log odds, so learning that levels off shows as misses."
    )
    rates = rates.assign(condition=rates["action"] + ", " + rates["reward"])
    with page.figure(f"Go rates by block{when}", reading, 2.3, 5) as figure:
        axes = figure.subplots()
        plots.curves(axes, rates, "condition", LINES, "block")
        for condition, rows in rates.groupby("condition"):
            axes.plot(rows["block"], rows["observed"], "o", color=LINES[str(condition)]["color"])
        axes.set(xlabel="Block", ylabel="Share of go responses")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _add_table(page: Page, title: str, table: pd.DataFrame, note: str = "") -> None:
    shown = {
        "Term": table["parameter"].map(_label),
        "Mean [95% HDI]": with_interval(table, "mean", digits=3),
        "Posterior SD": table["sd"],
        "ESS": table["ess"],
        "R-hat": table["r_hat"],
    }
    page.table(title, pd.DataFrame(shown), note, {"ESS": ",.0f"})
