"""The report against the figures of Zorowitz et al., experiment 2."""

import numpy as np
import pandas as pd
import pytest

from cuewave.analysis.robot_report import robot_report
from cuewave.analysis.trials import read_exclusions, robot_trials
from tests.support.studies import SHARED_DATA, needs_published_data

pytestmark = needs_published_data
DAYS = [SHARED_DATA / "robot" / "modified" / f"day{day}" for day in (0, 3, 14)]
MEDIANS = {
    "accuracy": [67.5, 71.7, 69.6],
    "go_bias": [19.2, 13.3, 14.2],
    "valence_bias": [-2.5, 0.8, 2.5],
    "pavlovian_bias": [12.5, 8.3, 7.5],
    "feedback_sensitivity": [28.2, 29.4, 26.8],
}
FAMILY_WISE_P = {
    "accuracy": [0.009, 0.344, 0.685],
    "go_bias": [0.007, 0.003, 0.382],
    "pavlovian_bias": [0.027, 0.027, 0.997],
    "feedback_sensitivity": [0.632, 0.942, 0.461],
}


@pytest.fixture(scope="module")
def results():
    rejected = read_exclusions(DAYS[0] / "reject.csv")
    trials = robot_trials(*(day / "pgng.csv" for day in DAYS), exclude=rejected)
    return robot_report(trials, surveys=[day / "surveys.csv" for day in DAYS])


@pytest.mark.long
def test_all_fifteen_medians(results):
    medians = results.tables["within-sessions"].groupby("measure")["median"]
    assert {name: (100 * values).round(1).tolist() for name, values in medians} == MEDIANS
    assert results.tables["measures"].groupby("session").size().tolist() == [110, 97, 99]


def test_all_four_chi_squared_values(results):
    tests = results.tables["band-tests"]
    assert tests["chi_squared"].round(3).tolist() == [1.163, 13.343, 6.499, 5.097]
    assert set(tests["df"]) == {4}


@pytest.mark.parametrize("measure", FAMILY_WISE_P)
def test_the_published_p_values_lie_between_ours_with_and_without_ties(results, measure):
    ours = results.tables["between-sessions"].query("measure == @measure")
    published = np.array(FAMILY_WISE_P[measure])
    noise = 3 * np.sqrt(2 * published * (1 - published) / 5000)
    assert (ours["p_without_ties"] - noise <= published).all()
    assert (published <= ours["p"] + noise).all()


def test_questionnaire_scores_are_the_sums_of_the_published_items(results):
    answers = pd.read_csv(DAYS[1] / "surveys.csv", index_col="subject")
    scores = results.tables["questionnaire-scores"].query("scale == 'gad7 total' and session == 2")
    expected = answers.filter(regex="gad7_q0[1-7]").sum(axis=1)
    assert scores.set_index("subject")["score"].to_dict() == expected.to_dict()
