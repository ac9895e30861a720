import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuewave.analysis.gem_report import gem_measures, gem_report
from cuewave.analysis.trials import gem_trials
from tests.analysis.gem_players import played, with_times

TABLE = played(4, per_condition=8)
PEOPLE = sorted(set(TABLE["subject"]))


def of_people(columns, rows):
    """`rows` gives the rows of the person with that number."""
    every = [(subject, 1, *row) for n, subject in enumerate(PEOPLE) for row in rows(n)]
    return pd.DataFrame(every, columns=["subject", "session", *columns.split()])


def ratings(n):
    # Gems a and c pay at once, and a and b need a press.
    after = {"a": 70 + n, "b": 60 + n, "c": 50, "d": 40}
    yield from (("gem-before", gem, 50) for gem in after)
    yield from (("gem-after", gem, value) for gem, value in after.items())
    yield from (("rewards", "immediate", 60), ("rewards", "delayed", 55 - n))


def checks(n):
    yield from (("gem", "query", 1, int(query >= n)) for query in range(8))
    yield from (("gem", "practice", loop, 1) for loop in range(1, n + 2))
    yield ("robot", "practice", 9, 1)


@pytest.fixture(scope="module")
def tables():
    amounts = [(5, 7), (11, 11), (21, 27), (13, None)]
    return gem_report(
        gem_trials(TABLE),
        ratings=of_people("instrument item value", ratings),
        checks=of_people("instrument check attempt accuracy", checks),
        titration=of_people(
            "instrument phase trial choice",
            lambda n: [("first", "questionnaire", item, n % 2) for item in range(1, 28)],
        ),
        sessions=of_people(
            "one_status one_indifference again_status again_indifference",
            lambda n: [("stable", amounts[n][0], "stable" if n < 3 else "unstable", amounts[n][1])],
        ),
        draws=100,
    ).tables


def test_the_immediacy_bias_is_the_difference_in_go_rates():
    rates = TABLE.pivot_table("choice", "subject", "reward")
    found = gem_measures(gem_trials(TABLE))["immediacy_bias"]
    assert found.tolist() == pytest.approx((rates["immediate"] - rates["delayed"]).tolist())


def test_response_times_are_means_of_peoples_medians(tables):
    presses = TABLE.query("action == 'go' and reward == 'delayed'").groupby("subject")["rt"]
    found = tables["response-times"].set_index("condition")["mean"]["go, delayed"]
    assert found == pytest.approx(presses.median().mean())


def test_k_is_kirbys(tables):
    assert tables["discount-rates"]["k"].round(6).tolist() == [0.249423, 0.000158] * 2


def test_stability_is_among_people_with_two_amounts(tables):
    found = tables["titration-stability"].iloc[0]
    assert (found["n"], found["change_mean"]) == pytest.approx((3, 8 / 3))
    assert found["rho"] == pytest.approx(stats.spearmanr([5, 11, 21], [7, 11, 27]).statistic)


def test_gem_ratings_follow_each_persons_conditions(tables):
    assert tables["rating-tests"]["mean"].tolist() == [6.5, 0, 0, 10, 21.5]


def test_checks_give_shares_right_and_the_gem_tasks_own_loops(tables):
    found = tables["check-summary"].set_index("check")
    assert found["mean"].to_dict() == {"practice": 2.5, "query": 1 - 1.5 / 8}
    assert found["perfect"].tolist() == [1, 1]


@pytest.mark.filterwarnings("error")
def test_a_few_trials_alone_give_a_report_that_says_what_is_missing():
    html = gem_report(gem_trials(TABLE[:3]), draws=20).html()
    assert not re.search(r"\b(nan|inf)\b", html)
    for option in ("titration", "sessions", "ratings", "checks", "surveys"):
        assert f"--{option}" in html


def test_go_rates_by_reward_pool_go_and_no_go_trials(tables):
    found = tables["go-rates-by-reward"].set_index("reward")["mean"]
    assert found.to_dict() == pytest.approx(TABLE.groupby("reward")["choice"].mean().to_dict())


def test_accuracy_is_correlated_with_the_bias(tables):
    rates = TABLE.pivot_table("choice", "subject", "reward")
    accuracy = TABLE.groupby("subject")["accuracy"].mean()
    expected = stats.spearmanr(accuracy, rates["immediate"] - rates["delayed"]).statistic
    assert tables["accuracy-and-bias"]["rho"][0] == pytest.approx(expected)


def test_trends_in_response_time_are_means_of_peoples_own():
    table = with_times(played(12, draw=lambda rng: {"alpha": 0.1, "tau": 1}))
    results = gem_report(gem_trials(table), draws=400)
    presses = table.dropna().groupby(["action", "reward", "subject"])
    slopes = presses.apply(lambda own: stats.linregress(own["block"], own["rt"]).slope)
    cells = [each.unstack().mean(axis=1).to_numpy() for each in (presses["rt"].median(), slopes)]
    # In order: go delayed, go immediate, no-go delayed, no-go immediate.
    expected = {
        "reward_by_action": cells[0] @ [-1, 1, 1, -1],
        "block": cells[1].mean(),
        "block_in_go": cells[1][:2].mean(),
        "block_in_no_go": cells[1][2:].mean(),
        "reward_by_block": cells[1] @ [-1, 1, -1, 1] / 2,
        "reward_by_block_in_go": cells[1] @ [-1, 1, 0, 0],
    }
    found = results.tables["response-time-tests"].set_index("contrast")["mean"]
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    late = table.query("action == 'go' and reward == 'delayed' and block == 4")
    blocks = results.tables["response-times-by-block"].set_index(["condition", "block"])
    assert blocks["mean"]["go, delayed", 4] == pytest.approx(
        late.groupby("subject")["rt"].median().mean()
    )
    assert "So people sped up." in results.html()


def test_the_sample_counts_each_analysed_person_once_and_says_who_gave_no_answer():
    def answers(n):
        yield "closing", "age", [20, 30, None, 99][n], None, None, None
        yield "closing", "gender", None, ["Woman", "<b>Man", "Woman", "Other"][n], None, None

    surveys = of_people("instrument item value option subscale score", answers)
    surveys = pd.concat([surveys.assign(session=2, value=surveys["value"] + 1), surveys])
    trials = gem_trials(TABLE, TABLE.assign(session=2), exclude=PEOPLE[3:])
    results = gem_report(trials, surveys=surveys, draws=20)
    found = results.tables["sample"].set_index(["item", "level"])
    assert found["n"].to_dict() == {
        ("age", "In years"): 2,
        ("age", "Not known"): 1,
        ("gender", "Woman"): 2,
        ("gender", "<b>Man"): 1,
    }
    assert found.iloc[0][["mean", "sd"]].tolist() == pytest.approx([25, np.sqrt(50)])
    assert "<b>Man" not in results.html()
