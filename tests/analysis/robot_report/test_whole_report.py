"""The report on made-up files in the published layout, against pandas, SciPy and enumeration."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuewave.analysis.robot_report import robot_report
from cuewave.analysis.trials import read_exclusions, robot_trials
from tests.analysis.commands import saved
from tests.analysis.robot_players import study_of

REJECTED = "s1-5"
PEOPLE = [f"s1-{person}" for person in range(6)]
TABLE = pd.concat(
    study_of(6, [session], rounds=5, seed=session, skill=skill).assign(
        subject=lambda table: "s1-" + table["subject"].str[-1]
    )
    for session, skill in ((1, 0.6), (2, 0.75), (3, 0.8))
).drop(columns=["excluded", "complete", "valid"])
KEPT = TABLE[TABLE["subject"] != REJECTED].reset_index(drop=True)
ANSWERS = pd.DataFrame(
    np.random.default_rng(0).integers(4, size=(18, 8)),
    pd.MultiIndex.from_product([PEOPLE, [1, 2, 3]], names=["subject", "session"]),
    [f"gad7_q{item:02}" for item in range(1, 9)],
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    signed = TABLE.assign(outcome=TABLE["outcome"].map("{:+}".format))
    days = [saved(day, folder / f"pgng{n}.csv") for n, day in signed.groupby("session")]
    surveys = [
        saved(day.reset_index(), folder / f"surveys{n}.csv")
        for n, day in ANSWERS.groupby("session")
    ]
    marks = pd.DataFrame({"subject": PEOPLE, "reject": [2 * (p == REJECTED) for p in PEOPLE]})
    trials = robot_trials(*days, exclude=read_exclusions(saved(marks, folder / "reject.csv")))
    return robot_report(trials, surveys=surveys)


def measures_of(own):
    def accuracy(rows):
        return own["accuracy"][rows].mean()

    go, win = own["action"] == "go", own["valence"] == "win"
    misled = own.groupby("stimulus")["sham"].shift()
    return pd.Series(
        {
            "accuracy": own["accuracy"].mean(),
            "go_bias": accuracy(go) - accuracy(~go),
            "valence_bias": accuracy(win) - accuracy(~win),
            "pavlovian_bias": accuracy(go == win) - accuracy(go != win),
            "feedback_sensitivity": accuracy(misled == 0) - accuracy(misled == 1),
        }
    )


MEASURES = KEPT.groupby(["subject", "session"]).apply(measures_of)


@pytest.mark.long
def test_all_fifteen_medians_are_of_the_people_not_rejected(results):
    found = results.tables["within-sessions"].pivot(index="session", columns="measure")["median"]
    expected = MEASURES.groupby("session").median()
    assert found[expected.columns].to_numpy() == pytest.approx(expected.to_numpy())
    assert results.tables["measures"].groupby("session").size().tolist() == [5, 5, 5]


def test_all_four_chi_squared_values_are_scipys(results):
    found = results.tables["band-tests"][["chi_squared", "df", "p"]].to_numpy()
    for stimulus, row in enumerate(found, 1):
        own = KEPT[KEPT["stimulus"] == stimulus].groupby(["session", "subject"])["accuracy"].mean()
        bands = (own >= 0.6).astype(int) + (own >= 0.9)
        counts = pd.crosstab(bands.to_numpy(), bands.index.get_level_values("session"))
        test = stats.chi2_contingency(counts, correction=False)
        assert row == pytest.approx([test.statistic, test.dof, test.pvalue])
    assert len(found) == 4


@pytest.mark.parametrize("measure", ["accuracy", "go_bias", "pavlovian_bias"])
def test_family_wise_p_with_and_without_ties_matches_every_shuffle_written_out(results, measure):
    def changes(values):
        pairs = combinations(range(3), 2)
        return np.array([abs(np.median(values[..., b] - values[..., a], -1)) for a, b in pairs])

    values = MEASURES[measure].unstack().to_numpy()
    largest = changes(np.array(list(product(*map(permutations, values))))).max(axis=0).round(9)
    observed = changes(values).round(9)[:, None]
    found = results.tables["between-sessions"].query("measure == @measure")
    assert list(found["p"]) == pytest.approx((largest >= observed).mean(axis=1), abs=0.025)
    assert list(found["p_without_ties"]) == pytest.approx(
        (largest > observed).mean(axis=1), abs=0.025
    )


def test_questionnaire_scores_are_sums_without_the_attention_item(results):
    scores = results.tables["questionnaire-scores"].set_index(["subject", "session"])["score"]
    assert scores.to_dict() == ANSWERS.drop(REJECTED).iloc[:, :7].sum(axis=1).to_dict()
