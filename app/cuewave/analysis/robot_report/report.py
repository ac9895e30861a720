"""Works out the robot report's tables, and has each part of the page drawn from them."""

import numpy as np
import pandas as pd

from cuewave.analysis.companions import Sources
from cuewave.analysis.contract import Analysis, Request
from cuewave.analysis.page import Page
from cuewave.analysis.questionnaires import add_questionnaires
from cuewave.analysis.resampling import DRAWS, Resampler
from cuewave.analysis.results import Progress, Results, no_progress, with_rows
from cuewave.analysis.robot_report import measures as statistics
from cuewave.analysis.robot_report import performance, stability
from cuewave.analysis.robot_report.comparison import compare_studies, study_means
from cuewave.analysis.trials import SESSION, Trials, robot_trials

_STAGES = 7


def robot_report(
    trials: Trials,
    *,
    surveys: Sources = None,
    against: Trials | None = None,
    seed: int = 0,
    draws: int = DRAWS,
    progress: Progress = no_progress,
) -> Results:
    """`against` is another study to compare with. `draws` is for bootstraps and permutations."""
    trials.check_reportable()
    # Each part has its own random stream, so that asking for one more changes no other.
    stages = enumerate(np.random.default_rng(seed).spawn(_STAGES))

    def next_stage() -> Resampler:
        done, rng = next(stages)
        progress("Robot report", done, _STAGES)
        return Resampler(rng, draws)

    page = Page("Robot task: behaviour", seed, trials)
    scored, names = trials.scored, trials.sessions
    measures = statistics.robot_measures(trials)
    tables = {"measures": measures}

    go_rates = scored.groupby(["session", "robot", "exposure", "subject"])["choice"].mean()
    tables["learning-curves"] = next_stage().means(go_rates)
    performance.add_curves(page, tables["learning-curves"], names)

    resampler = next_stage()
    tables["within-sessions"] = statistics.within_sessions(measures, resampler)
    tables["between-sessions"] = statistics.between_sessions(
        measures, statistics.MEASURES, resampler
    )
    performance.add_measures(page, measures, tables["within-sessions"], names, draws)
    performance.add_changes(page, "Changes between sessions", tables["between-sessions"], names)
    tables["bands"] = statistics.bands(scored)
    tables["band-tests"] = statistics.band_tests(tables["bands"])
    performance.add_bands(page, tables["bands"], tables["band-tests"], names)

    resampler = next_stage()
    if scored["rt"].notna().any():
        tables["response-times"] = statistics.response_times(scored, resampler)
        typical = scored.groupby(SESSION)["rt"].median().reset_index()
        changes = statistics.between_sessions(typical, ["rt"], resampler)
        tables["between-sessions"] = pd.concat([tables["between-sessions"], changes])
        performance.add_response_times(page, tables["response-times"], changes, names)

    tables["reliability"] = statistics.reliability(trials, measures, next_stage())
    stability.add_reliability(page, tables["reliability"], names)

    resampler = next_stage()
    if (scored["rune_set"] != "").any():
        sets, differences = statistics.symbol_sets(scored, resampler)
        tables |= {"symbol-sets": sets, "symbol-set-tests": differences}
        stability.add_symbol_sets(page, sets, differences)

    bias = measures.set_index(SESSION)["pavlovian_bias"].rename("Pavlovian bias")
    tables |= add_questionnaires(page, surveys, trials, bias, next_stage())

    resampler = next_stage()
    if against:
        other = statistics.robot_measures(against)
        tests = tables["study-comparison"] = compare_studies(measures, other, resampler)
        means = tables["study-means"] = study_means(measures, other, resampler)
        of_medians = compare_studies(measures, other, resampler, medians=True)
        tables["study-median-comparison"] = of_medians
        stability.add_comparison(page, tests, of_medians, means, trials, against)
    progress("Robot report", _STAGES, _STAGES)
    shown = {"within-sessions": ["measure", "session", "n", "median", "lower", "upper", "p"]}
    return Results(with_rows(tables), page, shown=shown)


def _run(trials: Trials, request: Request) -> Results:
    return robot_report(
        trials,
        surveys=request.tables.get("surveys"),
        against=request.against,
        seed=request.seed,
        progress=request.progress,
    )


REPORT = Analysis(_run, robot_trials, tables=["surveys"], options=["against"])
