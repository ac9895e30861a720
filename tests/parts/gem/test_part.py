from itertools import groupby

import pytest

from tests.parts.gem.walk import (
    gem_context,
    gem_task,
    losing,
    press,
    rows_of,
    scripted,
    walk,
    winning,
)

TASK, CONTEXT = gem_task(), gem_context()


def measured(player, task=TASK):
    return task.measure(CONTEXT, walk(task, CONTEXT, player))


def practising(*right_in_each_loop):
    plan = [n < right for right in right_in_each_loop for n in range(5)]
    return scripted(gem=lambda show: winning(show) if not plan or plan.pop(0) else losing(show))


def test_gems_are_rated_without_edges_before_the_rules_and_after_the_last_trial():
    answers = walk(TASK, CONTEXT)
    assert [a.trial.kind for a in answers[:5]] == ["attractiveness"] * 4 + ["pages"]
    assert [a.trial.kind for a in answers[-5:]] == ["gem-query"] + ["attractiveness"] * 4
    played = sorted({row["stimulus"] for row in rows_of(answers, "gem-trials")})
    for time in ("gem-before", "gem-after"):
        assert sorted(row["item"] for row in rows_of(answers, "ratings", instrument=time)) == played
    assert set(answers[0].trial.show["figure"]) == {"name", "gem"}


def test_the_two_rounds_of_ratings_have_orders_of_their_own():
    runs = [rows_of(walk(TASK, gem_context(seed)), "ratings") for seed in range(5)]
    orders = [[row["item"] for row in rows] for rows in runs]
    assert any(order[:4] != order[4:] for order in orders)
    assert len({tuple(order[:4]) for order in orders}) > 1


def test_rows_and_measures_are_the_declared_ones():
    answers = walk(TASK, CONTEXT)
    for table in TASK.tables:
        declared = frozenset(column.name for column in table.columns)
        assert {frozenset(row) for row in rows_of(answers, table.name)} == {declared}
    assert set(TASK.measure(CONTEXT, answers)) == {c.name for c in TASK.measure_columns()}


def test_accuracy_follows_the_gem_and_the_outcome_follows_the_sham():
    rows = rows_of(walk(TASK, CONTEXT), "gem-trials")
    columns = ("action", "choice", "sham", "accuracy", "outcome")
    assert {tuple(row[column] for column in columns) for row in rows} == {
        ("go", 1, 0, 1, 1),
        ("go", 1, 1, 1, 0),
        ("go", 0, 0, 0, 0),
        ("go", 0, 1, 0, 1),
        ("no-go", 0, 0, 1, 1),
        ("no-go", 0, 1, 1, 0),
        ("no-go", 1, 0, 0, 0),
        ("no-go", 1, 1, 0, 1),
    }


def test_a_late_press_is_logged_and_scored_as_no_go():
    late = scripted(gem=lambda show: press(None, presses=3, early_presses=1))
    row = rows_of(walk(TASK, CONTEXT, late), "gem-trials")[0]
    assert (row["choice"], row["rt"], row["early_presses"], row["late_presses"]) == (0, None, 1, 2)


def test_trials_missed_for_lack_of_focus_are_not_no_go_choices():
    def away_for_delayed(show):
        return press(None, focused=False) if show["reward"] == "delayed" else press()

    answers = walk(TASK, CONTEXT, scripted(gem=away_for_delayed))
    measures = TASK.measure(CONTEXT, answers)
    assert (measures["go_share"], measures["immediacy_bias"]) == (1, None)
    curves = TASK.charts(answers)[0].series
    assert (curves["Go, immediate"], curves["Go, delayed"]) == ([1] * 50, [None] * 50)


def test_pressing_only_for_today_is_the_largest_bias():
    player = scripted(gem=lambda show: press(300.0 if show["reward"] == "immediate" else None))
    measures = measured(player)
    assert (measures["immediacy_bias"], measures["go_share"], measures["accuracy"]) == (1, 0.5, 0.5)


def test_a_press_long_after_the_window_is_flagged():
    trial = next(a.trial for a in walk(TASK, CONTEXT) if a.trial.kind == "gem")
    assert [TASK.oddity(trial, press(rt)) for rt in (599.0, 900.0)] == [None, "rt-past-window"]


@pytest.mark.parametrize(
    ("right_in_each_loop", "loops", "failed"),
    [([4], 1, 0), ([3, 5], 2, 0), ([3, 3, 3, 3, 3, 4], 6, 0), ([3] * 6, 6, 1)],
)
def test_practice_repeats_until_four_of_five_or_six_loops(right_in_each_loop, loops, failed):
    answers = walk(TASK, CONTEXT, practising(*right_in_each_loop))
    practice = rows_of(answers, "checks", check="practice")
    assert [len(list(g)) for _, g in groupby(row["attempt"] for row in practice)] == [5] * loops
    measures = TASK.measure(CONTEXT, answers)
    assert (measures["practice_loops"], measures["practice_failed"]) == (loops, failed)
    assert len(rows_of(answers, "gem-trials")) == 200


def test_practice_keeps_to_one_random_condition_with_a_fifth_gem():
    conditions = set()
    for seed in range(16):
        answers = walk(TASK, gem_context(seed), practising(0, 5), until=lambda t: "block" in t.key)
        shows = [answer.trial.show for answer in answers if answer.trial.show.get("practice")]
        (condition,) = {(show["gem"], show["rewarded"], show["reward"]) for show in shows}
        assert condition[0] not in {row["item"] for row in rows_of(answers, "ratings")}
        conditions.add(condition)
    assert len(conditions) == 4


@pytest.mark.parametrize(
    ("response", "answer", "failures"),
    [
        (press(400.0), "in-time", 0),
        (press(None), "missed", 4),
        (press(400.0, presses=9, early_presses=5), "early", 4),
        (press(400.0, held=True), "early", 4),
    ],
)
def test_an_attention_check_takes_a_fresh_press_after_the_target(response, answer, failures):
    answers = walk(TASK, CONTEXT, scripted(gem_target=lambda show: response))
    assert [row["answer"] for row in rows_of(answers, "checks", check="attention")] == [answer] * 4
    assert TASK.measure(CONTEXT, answers)["attention_failures"] == failures


def test_answering_today_to_every_query_is_half_right():
    player = scripted(gem_query=lambda show: {"choice": 0, "rt_ms": 900, "duration_ms": 2000})
    assert measured(player)["query_accuracy"] == 0.5


def test_what_is_switched_off_is_neither_shown_nor_described():
    off = {"practice_trials": 0, "query_every": 0, "attention_checks": 0, "sham_probability": 0}
    task = gem_task(**off, blocks=1, rate_gems=False, lottery=False)
    answers = walk(task, CONTEXT)
    assert [answer.trial.kind for answer in answers] == ["pages", "pause"] + ["gem"] * 200
    assert not any(word in str(answers[0].trial.show) for word in ("lottery", "target", "reliable"))
    assert task.measure(CONTEXT, answers)["practice_failed"] == 0


@pytest.mark.parametrize("practice_trials", [0, 5])
def test_the_game_is_called_the_real_one_only_after_a_practice(practice_trials):
    answers = walk(gem_task(practice_trials=practice_trials), gem_context())
    titles = [answer.trial.show["title"] for answer in answers if answer.trial.kind == "pause"]
    assert any("real game" in title for title in titles) == bool(practice_trials)
