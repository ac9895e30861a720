"""Fits a mixed model to each session, and reports it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis import netcdf
from cuewave.analysis.companions import Sources
from cuewave.analysis.gem_fit import individual_bias, mixed_page
from cuewave.analysis.gem_fit.mixed import MixedFit, check_enough, count, sample_mixed
from cuewave.analysis.gem_fit.models import MIXED, MIXED_ACCURACY, MIXED_MODELS, MIXED_RT
from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import Page
from cuewave.analysis.predictors.effects import with_verdicts
from cuewave.analysis.predictors.reading import given_predictors
from cuewave.analysis.predictors.section import add_effects
from cuewave.analysis.predictors.selection import Predictor, Predictors, coding_tables
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.results import Progress, Results, Tables, no_progress
from cuewave.analysis.trials import SESSION, Trials, counted
from cuewave.core.headings import letters
from cuewave.errors import Refusal


def fit_mixed(
    trials: Trials,
    *,
    model: str = MIXED,
    predictors: str | Sequence[str] | Predictors = (),
    people: Sources = None,
    save_draws: bool = True,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Results:
    """Sample until converged, or until the budget is spent.

    `model` is "mixed" for choices, "mixed-accuracy" for choices with each person's accuracy as a
    predictor, or "mixed-rt" for response times. `predictors` are columns of `people`, or scores
    of the surveys in it, that shift every term.
    """
    if model not in MIXED_MODELS:
        raise Refusal(f"There is no mixed model {model}. Choose from {', '.join(MIXED_MODELS)}.")
    trials.check_reportable()
    predictors = given_predictors(predictors, people, trials)
    asked, timed = bool(predictors), model == MIXED_RT
    if model == MIXED_ACCURACY:
        predictors = _with_accuracy(predictors, trials)
    trials, codings = predictors.applied(_presses(trials) if timed else trials)
    scored = trials.scored
    counts = {
        session: count(scored[scored["session"] == session], coding, timed=timed)
        for session, coding in codings.items()
    }
    fits = {
        session: sample_mixed(own, budget, seed, progress, trials.titled("Mixed model", session))
        for session, own in counts.items()
    }
    page = _opening(trials, timed, fits, seed)
    overall = coding_tables(codings)
    if model == MIXED_ACCURACY:
        for session, fit in fits.items():
            mixed_page.add_moderation(page, trials.titled("", session), fit)
    if predictors:
        effects = _joined({session: fit.effects() for session, fit in fits.items()})
        overall["effects"] = effects = with_verdicts(effects)
        labels = {term: mixed_page.label(term) for term in effects["parameter"].unique()}
        name = "the reward’s effect on response time" if timed else "the Pavlovian bias"
        add_effects(
            page, effects, codings, labels, trials.sessions, ("reward", name) if asked else None
        )
    found = {
        session: _add_session(page, trials.titled("", session), fit, [seed, session])
        for session, fit in fits.items()
    }
    tables = {name: _joined({s: found[s][name] for s in fits}) for name in found[min(fits)]}
    files = {f"draws-{model}-session-{s}.nc": partial(_save, fit) for s, fit in fits.items()}
    return Results(tables | overall, page, files if save_draws else {}, converged=not page.warnings)


def _with_accuracy(predictors: Predictors, trials: Trials) -> Predictors:
    if any(letters(each.name) == mixed_page.ACCURACY for each in predictors.each):
        raise Refusal(f"{MIXED_ACCURACY} has the predictor accuracy already. Leave it out.")
    percent = 100 * trials.scored.groupby(SESSION)["accuracy"].mean()
    rows = percent.reset_index(name="value")
    own = Predictor(mixed_page.ACCURACY, rows, "the trials, as the percentage right")
    return Predictors((own, *predictors.each))


def _presses(trials: Trials) -> Trials:
    scored = trials.scored
    presses = scored.dropna(subset="rt")
    for session in trials.sessions:
        check_enough(presses[presses["session"] == session], session, "people with response times")
    note = (
        f"Left out for having no press or no time: {counted(len(scored) - len(presses), 'trial')}."
    )
    return replace(trials, frame=presses.reset_index(drop=True), left_out=(*trials.left_out, note))


def _opening(trials: Trials, timed: bool, fits: Mapping[int, MixedFit], seed: int) -> Page:
    title = "mixed model of response times" if timed else "mixed logistic model"
    page = Page(f"Gem task: {title}", seed, trials, libraries=["numba", "nutpie"])
    response = "The time of a press, in ms, depends" if timed else "The log odds of pressing depend"
    page.text(
        f"{response} on the right action (go +1, no-go −1), the reward "
        "(immediate +1, delayed −1), the block (centred) and all their interactions. Every term "
        "also varies by person, with all correlations. A coefficient is half the difference "
        "between two levels. Its interval is the 95% highest density interval (HDI)."
        + " The Pavlovian bias is the reward term."
        * (not timed)
    )
    for session, fit in fits.items():
        if not (sampling := fit.posterior.sampling).converged:
            page.warnings.append(
                f"{sampling.verdict()} Don’t use the estimates for "
                f"{trials.sessions[session].lower()}. Try a larger --max-draws."
            )
    return page


def _add_session(page: Page, when: str, fit: MixedFit, seed: list[int]) -> Tables:
    group, contrasts, people = fit.group(), fit.contrasts(), fit.subjects()
    means = people.pivot(index="subject", columns="parameter", values="mean")[fit.terms]
    tables = {
        "group": group,
        "contrasts": contrasts,
        "subjects": means.reset_index(),
        "subject-estimates": people,
    }
    if timed := fit.counts.times is not None:
        mixed_page.add_time_effects(page, when, fit, group, contrasts)
    else:
        effects = individual_bias.reward_effects(fit.counts)
        link = individual_bias.agreement(effects, Resampler(np.random.default_rng(seed)))
        tables["individual-bias"] = pd.DataFrame([link])
        mixed_page.add_fixed_effects(page, when, fit, group, contrasts)
        page.section(f"Differences between people{when}")
        individual_bias.add_agreement(page, when, effects, link)
        mixed_page.add_variation(page, when, fit, group, people)
    predicted = fit.predictions(np.random.default_rng(seed))
    mixed_page.add_check(page, when, predicted, timed)
    page.text(fit.posterior.sampling.verdict())
    return tables | {"predicted-times" if timed else "predicted-rates": predicted}


def _joined(by_session: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([t.assign(session=s) for s, t in by_session.items()], ignore_index=True)


def _save(fit: MixedFit, path: Path) -> None:
    terms, names = len(fit.terms), fit.group_names
    b, sd, cor, _ = np.split(fit.posterior.draws, [terms, 2 * terms, len(names)], axis=2)
    variables = {
        "b": (["term"], b),
        "sd": (["term"], sd),
        "cor": (["pair"], cor),
        "coefficient": (["term", "subject"], fit.person_draws),
    }
    subjects = list(fit.counts.sums.columns)
    coords = {"term": fit.terms, "pair": names[2 * terms :], "subject": subjects}
    if len(shifts := fit.counts.coding.terms):
        variables["effect"] = (["predictor", "term"], fit.shift_draws)
        coords["predictor"] = list(
            (shifts["predictor"] + "=" + shifts["level"]).str.removesuffix("=")
        )
    if fit.counts.times:
        variables["sigma"] = ([], fit.sigma_draws)
    netcdf.save_draws(path, fit.posterior, variables, coords)
