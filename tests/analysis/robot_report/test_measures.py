import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuewave.analysis.resampling import Resampler
from cuewave.analysis.robot_report import measures, robot_measures, robot_report
from cuewave.analysis.robot_report.comparison import (
    compare_measure,
    compare_medians,
    compare_studies,
)
from cuewave.analysis.trials import robot_trials
from cuewave.errors import Refusal
from tests.analysis.robot_players import session_of, study_of

EIGHT = [("gw", 1, 0), ("ngw", 0, 1), ("gal", 1, 0), ("ngal", 1, 1)]
EIGHT += [("gw", 1, 0), ("ngw", 0, 0), ("gal", 0, 0), ("ngal", 1, 0)]


@pytest.fixture
def resampler():
    return Resampler(np.random.default_rng(0), 500)


def test_the_five_measures_by_hand():
    found = robot_measures(robot_trials(session_of(EIGHT))).iloc[0]
    assert found.tolist() == ["a", 1, 5 / 8, 3 / 4 - 2 / 4, 2 / 4 - 3 / 4, 1 - 1 / 4, 0]


def test_an_invalid_trial_is_not_scored_but_its_feedback_counts():
    trials = [("gw", 1, 0), ("gw", 1, 0), ("gw", 0, 1), ("gw", 0, 0)]
    found = robot_measures(robot_trials(session_of(trials, valid=[1, 1, 0, 1]))).iloc[0]
    assert (found["accuracy"], found["feedback_sensitivity"]) == (2 / 3, 1)


def test_halves_are_run_sheets_whatever_the_order_of_play(resampler):
    table = study_of(8)
    swapped = table["subject"] < "s0-4"
    table["runsheet"] = np.where((table["block"] == 1) == swapped, "1a", "1b")
    trials = robot_trials(table)
    found = measures.reliability(trials, robot_measures(trials), resampler).iloc[0]
    a, b = table.pivot_table("accuracy", "runsheet", "subject").to_numpy()
    assert found["rho"] == pytest.approx(stats.spearmanr(a, b).statistic)


def test_the_icc_is_that_of_a_two_way_analysis_of_variance(resampler):
    trials = robot_trials(study_of(9, (1, 2)))
    scores = robot_measures(trials)
    found = measures.reliability(trials, scores, resampler).query("kind == 'test-retest'").iloc[0]
    x = measures.by_session(scores, "accuracy").to_numpy()
    rows, columns = x.mean(axis=1, keepdims=True), x.mean(axis=0)
    people, days = 2 * rows.var(ddof=1), 9 * columns.var(ddof=1)
    error = ((x - rows - columns + x.mean()) ** 2).sum() / 8
    assert found["icc"] == pytest.approx(
        (people - error) / (people + error + 2 * (days - error) / 9)
    )


def test_a_hard_symbol_set_is_found_and_practice_is_not_mistaken_for_one(resampler):
    def sets(*groups):
        tables = [
            study_of(people, [session], seed=seed, skill=skill).assign(rune_set=name)
            for seed, (name, session, people, skill) in enumerate(groups)
        ]
        return measures.symbol_sets(robot_trials(*tables).scored, resampler)[1]["p"].item()

    assert sets(("a", 1, 8, 0.6), ("b", 1, 8, 0.9)) < 0.01
    assert sets(("a", 1, 9, 0.6), ("b", 1, 2, 0.6), ("a", 2, 2, 0.9), ("b", 2, 9, 0.9)) > 0.05


def test_the_wald_tests_equal_least_squares_with_contrast_codes(resampler):
    steady = robot_measures(robot_trials(study_of(12, (1, 2, 3), seed=1)))[:-1]
    tables = study_of(10, [1], seed=2), study_of(10, [2, 3, 4], seed=2, skill=0.95)
    learners = robot_measures(robot_trials(*tables))
    found = compare_studies(steady, learners, resampler).query("measure == 'accuracy'")

    both = pd.concat([steady.assign(code=0.5), learners.query("session < 4").assign(code=-0.5)])
    later = both["session"].map({1: -2 / 3, 2: 1 / 3, 3: 1 / 3})
    rest = both["session"].map({1: 0, 2: -1, 3: 1})
    study = both["code"]
    x = np.column_stack([study, study * later, study * rest, later, rest, np.ones(len(both))])
    slopes, squares, *_ = np.linalg.lstsq(x, both["accuracy"])
    variances = squares / (len(both) - 6) * np.diag(np.linalg.inv(x.T @ x))
    assert found["difference"].tolist() == pytest.approx(slopes[:2])
    assert found["F"].tolist() == pytest.approx((slopes**2 / variances)[:2])
    assert set(found["df"]) == {len(both) - 6}
    assert (found["p"] < 0.01).all()


def test_the_wald_tests_of_medians_have_the_variance_that_theory_gives_a_median():
    rng, people = np.random.default_rng(0), 4000
    a, b = rng.exponential(size=(2, people, 3))
    a += [0, 0.2, 0.4]
    b[:1000, 2] = np.nan
    weights = np.array([[1 / 3, -1], [1 / 3, 0.5], [1 / 3, 0.5]])
    found = compare_medians(a, b, weights, Resampler(rng, 200))

    assert found["against"] == pytest.approx(np.nanmedian(b, axis=0) @ weights)
    difference = (np.median(a, axis=0) - np.nanmedian(b, axis=0)) @ weights
    assert found["difference"] == pytest.approx(difference)
    # The density at the median is 1/2, so a median's variance is 1/n.
    variance = (1 / people + 1 / np.array([people, people, people - 1000])) @ weights**2
    assert found["F"] == pytest.approx(difference**2 / variance, rel=0.1)
    assert found["upper"] - found["lower"] == pytest.approx(3.92 * np.sqrt(variance), rel=0.2)


def test_a_wider_spread_does_not_pass_for_a_difference_in_medians():
    rng = np.random.default_rng(0)
    weights = np.array([[0.5, -1], [0.5, 1]])
    p = []
    for _ in range(300):
        a, b = rng.normal(size=(2, 40, 1)) + rng.normal(size=(2, 40, 2))
        p.append(compare_medians(3 * a, b, weights, Resampler(rng, 199))["p"])
    assert 0.01 < np.mean(np.array(p) <= 0.05) < 0.07


@pytest.mark.filterwarnings("error")
def test_medians_of_few_people_or_of_equal_scores_claim_nothing(resampler):
    weights, apart = np.ones((1, 1)), np.arange(9.0)[:, None]
    few = compare_medians(apart + 20, apart, weights, resampler)
    assert few["difference"] == 20
    assert np.isnan([few[name] for name in ("F", "p", "lower", "upper")]).all()
    equal = compare_medians(np.full((12, 1), 0.1 + 0.2), np.full((12, 1), 0.3), weights, resampler)
    assert np.isnan(equal["F"])
    assert equal["p"] == 1


def test_a_gap_between_studies_does_not_pass_for_a_practice_effect():
    rng = np.random.default_rng(0)
    weights = np.array([[-1], [0.5], [0.5]])
    p = []
    for _ in range(300):
        a, b = rng.normal(size=(2, 30, 1)) + 0.7 * rng.normal(size=(2, 30, 3))
        p.append(compare_measure(a + 3, b, weights, Resampler(rng, 99))["p"])
    assert 0.02 < np.mean(np.array(p) <= 0.05) < 0.085


def test_studies_without_a_shared_session_are_refused(resampler):
    first, second = (robot_measures(robot_trials(study_of(2, [n]))) for n in (1, 2))
    with pytest.raises(Refusal, match="share no session"):
        compare_studies(first, second, resampler)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "tables",
    [
        [session_of([("ngw", 1, 0)])],
        [study_of(3, rounds=2, skill=1), study_of(2, [3], rounds=5, seed=1)],
    ],
    ids=["one trial", "unequal sessions of different people"],
)
def test_thin_data_give_a_report_without_made_up_numbers(tables):
    trials = robot_trials(*tables)
    html = robot_report(trials, against=trials, draws=20).html()
    assert not re.search(r"\b(nan|inf)\b", html)
    assert "Wald tests" in html
