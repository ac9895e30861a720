from decimal import Decimal
from itertools import cycle, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from cuewave.parts.titration.staircase import Choice, Offer, Result, Staircase


def run(start, answers, staircase=None):
    """I is for the amount today, and D for the delayed one."""
    choices, coming = [], Offer(Decimal(start))
    for answer in answers:
        choices.append(Choice(coming, answer == "D"))
        coming = (staircase or Staircase()).after(choices)
        if isinstance(coming, Result):
            break
    return [choice.offer for choice in choices], coming


@pytest.mark.parametrize(
    ("start", "answers", "offers", "status", "amount"),
    [
        (14, "IDIDID", "14 12 14 12 14 12", "stable", 13),
        (20, "IIIIDIDID", "20 18 16 14 12 14 12 14 12", "stable", 13),
        (10, "DDIIDDIDIDI", "10 12 14 12 10 12 14 12 14 12 14", "stable", 13),
        (26, "DIDIDDD", "26 28 26 28 26 28 28*", "ceiling", 28),
        (4, "IIII", "4 2 0 0*", "zero", 1),
        (28, "DIDDID", "28 28* 26 28 28* 26", "stable", 27),
        (2, "IIDIID", "2 0 0* 2 0 0*", "stable", 1),
        (14, "IIDD" * 12 + "II", "14 12 10 12 " * 12 + "14 12", "unstable", 12),
    ],
)
def test_worked_example(start, answers, offers, status, amount):
    shown, result = run(start, answers)
    assert [f"{offer.amount}{'*' * offer.confirmation}" for offer in shown] == offers.split()
    assert result == Result(status, amount)


@pytest.mark.parametrize(
    ("k", "start"),
    [(0.000158, 28), (0.000399, 26), (0.01, 12), (0.025, 8), (0.065212, 4), (0.249423, 0)],
)
def test_start_is_the_nearest_even_amount_with_ties_going_up(k, start):
    assert Staircase().start_for(k) == start


def test_an_edge_answer_on_the_last_trial_is_still_confirmed():
    offers, result = run(10, "IIIIIII", Staircase(max_trials=6))
    assert (len(offers), offers[-1], result.status) == (7, Offer(0, confirmation=True), "zero")


def test_a_wider_window_settles_where_the_default_does_not():
    assert run(14, "IIDDII", Staircase(stable_steps=2))[1] == Result("stable", 12)


@pytest.mark.parametrize(("status", "indifference"), [("zero", 0), ("unstable", None)])
def test_a_stand_in_amount_is_not_reported_as_indifference(status, indifference):
    assert Result(status, Decimal(1)).indifference == indifference


@given(
    answers=st.text("ID", min_size=1, max_size=60),
    step=st.sampled_from(["2", "1", "0.5", "200"]),
    steps=st.integers(1, 20),
    window=st.integers(2, 8),
    data=st.data(),
)
def test_any_run_of_answers_ends_in_range(answers, step, steps, window, data):
    step = Decimal(step)
    staircase = Staircase(step=step, delayed_amount=step * steps, stable_trials=window)
    offers, result = run(step * data.draw(st.integers(0, steps)), cycle(answers), staircase)
    assert len(offers) <= 50 + offers[-1].confirmation
    assert {offer.amount for offer in offers} <= {step * n for n in range(steps + 1)}
    for before, after in pairwise(offers):
        assert abs(after.amount - before.amount) == (0 if after.confirmation else step)
    assert 0 < result.amount <= step * steps
    assert result.amount % (step / 2) == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"step": 3}, "whole number of steps"),
        ({"step": 0}, "greater than 0"),
        ({"step": "0.01"}, "can't be paid"),
        ({"step": 1, "currency": "JPY"}, "can't be paid"),
        ({"step": "1,5"}, "ambiguous"),
        ({"currency": "euro"}, "not a currency"),
        ({"max_trials": 5}, "nobody could settle"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Staircase(**settings)
