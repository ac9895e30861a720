from statistics import correlation, fmean

import pytest
from pydantic import ValidationError

from cuewave.parts.base import Context
from cuewave.parts.titration.part import Titration
from tests.parts.gem.walk import gem_task, rows_of, walk
from tests.parts.titration.recovery import titrate

CONTEXT = Context("titration", "seed")


def titration(**settings):
    return Titration(type="titration", **settings)


def discounting(k):
    def play(kind, show):
        if kind == "pages":
            return {"duration_ms": 5000}
        today, later = show["options"]
        waits = later["amount"] / (1 + k * later["delay_days"]) > today["amount"]
        return {"choice": int(waits), "rt_ms": 1234.5, "duration_ms": 1500}

    return play


def test_questionnaire_comes_first_and_sets_the_start():
    answers = walk(titration(), CONTEXT, discounting(0.01))
    asked = rows_of(answers, "titration", phase="questionnaire")
    assert [row["trial"] for row in asked] == list(range(1, 28))
    offers = [row["immediate"] for row in rows_of(answers, "titration", phase="titrator")]
    assert offers == [12, 14, 12, 14, 12, 14]
    measures = titration().measure(CONTEXT, answers)
    # The switch lies between item 2 (55 or 75 in 61 days) and item 18 (24 or 35 in 29 days).
    assert measures["k"] == pytest.approx((0.005961252 * 0.015804598) ** 0.5)
    assert (measures["start"], measures["amount"], measures["status"]) == (12, 13, "stable")


def test_rows_and_measures_are_the_declared_ones():
    for part in (titration(), titration(start_amount=4)):
        answers = walk(part, CONTEXT)
        assert set(answers[-1].rows[0]) == {column.name for column in part.tables[0].columns}
        assert set(part.measure(CONTEXT, answers)) == {c.name for c in part.measure_columns()}


def test_each_offer_is_a_step_of_its_own():
    answers = walk(titration(), CONTEXT)
    for count in range(28, len(answers)):
        assert titration().next_step(CONTEXT, answers[:count]) == [answers[count].trial]


def test_second_titration_starts_where_the_first_started_not_where_it_ended():
    context = Context("titration2", "seed", earlier={"titration": {"start": 20, "amount": 13}})
    answers = walk(titration(same_start_as="titration"), context, discounting(0.01))
    offers = [row["immediate"] for row in rows_of(answers, "titration")]
    assert offers == [20, 18, 16, 14, 12, 14, 12, 14, 12]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (0, {"status": "zero", "zero": 1, "unstable": 0, "indifference": 0, "amount": 1}),
        (1, {"status": "ceiling", "zero": 0, "unstable": 0, "indifference": 28, "amount": 28}),
    ],
)
def test_one_answer_throughout_is_confirmed_once(choice, expected):
    answers = walk(
        titration(), CONTEXT, lambda *_: {"choice": choice, "rt_ms": 1, "duration_ms": 1}
    )
    offers = rows_of(answers, "titration", phase="titrator")
    assert [row["confirmation"] for row in offers] == [0, 1]
    assert expected.items() <= titration().measure(CONTEXT, answers).items()


def test_amounts_are_written_for_their_currency():
    part = titration(
        currency="GBP", delayed_amount=10, step="0.5", start_amount="4.5", delay_days=1
    )
    options = part.next_step(CONTEXT, [])[1].show["options"]
    assert [f"{o['money']} {o['when']}" for o in options] == ["£4.50 today", "£10 in 1 day"]


def test_scaling_to_yen_scales_the_result_and_leaves_k():
    yen = titration(currency="JPY", delayed_amount=2800, step=200, questionnaire_scale=100)
    answers = walk(yen, CONTEXT, discounting(0.01))
    assert answers[1].trial.show["options"][0]["money"] == "¥5,400"
    measures = yen.measure(CONTEXT, answers)
    assert (measures["amount"], round(measures["k"], 4)) == (1300, 0.0097)


@pytest.mark.parametrize("lottery", [True, False])
def test_a_lottery_is_announced_only_if_the_study_has_one(lottery):
    parts = {"titration": titration(), "gem": gem_task(lottery=lottery)}
    instructions = titration().next_step(Context("titration", "seed", parts=parts), [])[0]
    assert ("lottery" in instructions.show["pages"][0]["text"]) == lottery


@pytest.mark.parametrize(
    "settings",
    [{"start_amount": 3}, {"start_amount": 30}, {"start_amount": 4, "same_start_as": "other"}],
)
def test_an_impossible_start_is_refused(settings):
    with pytest.raises(ValidationError, match="start_amount"):
        titration(**settings)


def test_true_indifference_amounts_are_recovered():
    kept = [(true, found["amount"]) for true, found in titrate(150) if found["status"] == "stable"]
    assert len(kept) > 130
    assert correlation(*zip(*kept, strict=True)) > 0.98
    assert fmean(abs(true - found) for true, found in kept) < 1
