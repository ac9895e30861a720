"""Puts the gem report together."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cuewave.analysis.companions import Sources
from cuewave.analysis.contract import Analysis, Request
from cuewave.analysis.gem_report import choices, moderation, preferences, side_tasks
from cuewave.analysis.page import Page
from cuewave.analysis.questionnaires import add_questionnaires
from cuewave.analysis.resampling import DRAWS, Resampler
from cuewave.analysis.results import Progress, Results, Tables, no_progress, with_rows
from cuewave.analysis.sample import add_sample
from cuewave.analysis.trials import SESSION, Trials, gem_trials


def gem_report(
    trials: Trials,
    *,
    surveys: Sources = None,
    ratings: Sources = None,
    checks: Sources = None,
    titration: Sources = None,
    sessions: Sources = None,
    seed: int = 0,
    draws: int = DRAWS,
    progress: Progress = no_progress,
) -> Results:
    """Each other table of the study's export that is given adds its section."""
    trials.check_reportable()
    page = Page("Gem task: behaviour", seed, trials)
    measures = choices.gem_measures(trials)
    bias = measures.set_index(SESSION)["immediacy_bias"].rename("immediacy bias")
    # Each section has its own random stream, so that adding a section or table changes no other.
    sections: dict[int, Callable[[Resampler], Tables]] = {
        1: partial(choices.add_go_rates, page, trials),
        7: partial(moderation.add_accuracy, page, trials, measures),
        2: partial(choices.add_response_times, page, trials),
        3: partial(preferences.add_titration, page, titration, sessions, trials, bias),
        4: partial(side_tasks.add_ratings, page, ratings, trials),
        5: partial(side_tasks.add_checks, page, checks, trials),
        6: partial(add_questionnaires, page, surveys, trials, bias),
    }
    tables = {"measures": measures, **add_sample(page, surveys, trials)}
    for done, (stream, add) in enumerate(sections.items(), 1):
        tables.update(add(Resampler(np.random.default_rng([seed, stream]), draws)))
        progress("Gem report", done, len(sections))
    shown = {"go-rate-tests": ["contrast", "session", "n", "mean", "lower", "upper", "p"]}
    return Results(with_rows(tables), page, shown=shown)


def _run(trials: Trials, request: Request) -> Results:
    seed, progress = request.seed, request.progress
    return gem_report(trials, **request.tables, seed=seed, draws=DRAWS, progress=progress)


REPORT = Analysis(_run, gem_trials, ["surveys", "ratings", "checks", "titration", "sessions"])
