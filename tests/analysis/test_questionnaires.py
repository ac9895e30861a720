import numpy as np
import pandas as pd
import pytest

from cuewave.analysis.page import Page
from cuewave.analysis.questionnaires import add_questionnaires
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.trials import robot_trials
from cuewave.errors import Refusal
from tests.analysis.robot_players import study_of

TRIALS = robot_trials(study_of(4, rounds=1))
PEOPLE = sorted(set(TRIALS.frame["subject"]))
BIAS = pd.Series([1, 2, 3, 4.0], pd.MultiIndex.from_product([PEOPLE, [1]]), name="bias")


def tables(surveys):
    resampler = Resampler(np.random.default_rng(0), 50)
    return add_questionnaires(Page("", 0), surveys, TRIALS, BIAS, resampler)


def exported(scores, subscale="total"):
    rows = [
        (subject, 1, "worry", f"q{item}", 3 - score, score, subscale, 0)
        for subject, own in zip(PEOPLE, scores, strict=False)
        for item, score in enumerate(own)
    ]
    columns = ["subject", "session", "instrument", "item", "value", "score", "subscale", "excluded"]
    return pd.DataFrame(rows, columns=columns)


def test_scores_sum_scored_items_with_their_alpha_and_correlation():
    found = tables(exported([(0, 1), (1, 1), (2, 3), (3, 3)]))
    assert found["questionnaire-scores"]["score"].tolist() == [1, 2, 5, 6]
    summary = found["questionnaire-summary"].iloc[0]
    assert summary["alpha"] == pytest.approx(2 * (1 - (1.25 + 1) / 4.25))
    assert summary["rho"] == pytest.approx(1)


def test_an_item_counts_towards_each_of_its_scales_and_an_attention_item_towards_none():
    attention = exported([(3,)], "attention").assign(item="q9")
    scores = tables([exported([(1, 2)], "a;b"), attention])["questionnaire-scores"]
    assert scores.set_index("scale")["score"].to_dict() == {"worry a": 3, "worry b": 3}


def test_dropped_incomplete_and_unanalysed_people_get_no_score():
    surveys = exported([(1, 1), (1,), (2, 2), (3, 3)])
    surveys.loc[surveys["subject"] == PEOPLE[2], "excluded"] = 1
    surveys.loc[surveys["subject"] == PEOPLE[3], "subject"] = "stranger"
    assert tables(surveys)["questionnaire-scores"]["subject"].tolist() == PEOPLE[:1]


@pytest.mark.parametrize("name", ["7u7d-q{:02}", "X7u7d.q{:02}"])
def test_the_published_layout_is_scored_by_the_published_key(name):
    down = (2, 5, 9, 10, 11, 12, 14)
    answers = {name.format(n): 3 if n in (*down, 15) else 1 for n in range(1, 16)}
    surveys = pd.DataFrame([{"subject": PEOPLE[0], "session": 1, "slider": 0.25} | answers])
    scores = tables(surveys)["questionnaire-scores"].set_index("scale")["score"]
    assert scores.to_dict() == {"7u7d down": 21, "7u7d up": 7, "mood": 0.25}


def test_answers_given_twice_are_refused():
    with pytest.raises(Refusal, match="repeats an earlier one"):
        tables([exported([(1, 2)])] * 2)


def test_another_table_is_refused():
    with pytest.raises(Refusal, match="not a surveys table"):
        tables(study_of(1, rounds=1))


def test_skipped_items_are_prorated_as_far_as_each_scale_bears():
    surveys = exported([(1, 2, np.nan), (3, np.nan, np.nan), (1, 1, 2)], "lenient;strict")
    found = tables(surveys.assign(max_missing="1;0"))
    scores = found["questionnaire-scores"].groupby("scale")["score"].agg(list).to_dict()
    assert scores == {"worry lenient": [4.5, 4], "worry strict": [4]}
    assert found["questionnaire-summary"][["prorated", "unknown"]].values.tolist() == [
        [1, 1],
        [0, 2],
    ]
