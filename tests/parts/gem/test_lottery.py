from statistics import fmean

import pytest
from pydantic import ValidationError

from cuewave.parts.base import Award
from cuewave.parts.gem.lottery import LotteryResult
from tests.parts.gem.walk import gem_context, gem_task, losing, scripted, walk, winning

BRIEF = {"trials_per_condition": 2, "attention_checks": 0, "practice_trials": 0, "rate_gems": False}


def play(seed, respond=winning, **settings):
    task = gem_task(**{**BRIEF, "sham_probability": 0, **settings})
    context = gem_context(seed)
    answers = walk(task, context, scripted(gem=respond))
    return answers, task.measure(context, answers), task.awards(context, answers)


def test_the_prize_is_the_drawn_trials_reward_due_after_its_delay():
    prizes = {
        "immediate": Award("lottery", 13, "EUR", 0),
        "delayed": Award("lottery", 28, "EUR", 120),
    }
    drawn = set()
    for seed in range(60):
        answers, measures, awards = play(seed, lottery_chance="100%")
        rows = [row for answer in answers for row in answer.rows]
        assert awards == [prizes[rows[measures["lottery_trial"] - 1]["reward"]]]
        drawn.add(measures["lottery_trial"])
    assert drawn == set(range(1, 9))


def test_a_wrong_response_wins_nothing_even_if_the_chest_opened():
    opened_wrongly = 0
    for seed in range(20):
        answers, measures, awards = play(seed, lottery_chance="100%", sham_probability=0.4)
        row = [row for answer in answers for row in answer.rows][measures["lottery_trial"] - 1]
        assert (row["outcome"], bool(awards)) == (1, not row["sham"])
        opened_wrongly += row["sham"]
    assert opened_wrongly


@pytest.mark.parametrize(("rt_ms", "chance"), [(150.0, 0.175), (450.0, 0.125), (650.0, 0.1)])
def test_speed_raises_the_chance(rt_ms, chance):
    _, measures, _ = play(1, lambda show: winning(show, rt_ms), lottery_chance=0.1)
    assert measures["lottery_chance"] == pytest.approx(chance)


def test_people_win_as_often_as_they_are_told():
    wins = [bool(play(seed, lottery_chance=0.2)[2]) for seed in range(600)]
    assert fmean(wins) == pytest.approx(0.3, abs=0.05)


def test_the_draw_comes_from_the_seed_whatever_is_pressed():
    draws = [play(seed, respond)[1] for seed, respond in ((1, winning), (1, losing), (2, winning))]
    first, same_seed, other_seed = ((d["lottery_trial"], d["lottery_ticket"]) for d in draws)
    assert first == same_seed != other_seed


def test_the_browser_is_not_told_which_trial_counts():
    answers, _, _ = play(1)
    assert len({frozenset(a.trial.show) for a in answers if a.trial.kind == "gem"}) == 1


def test_withdrawing_keeps_a_prize_only_once_its_trial_has_been_played():
    answers, _, awards = play(3, lottery_chance="100%")
    task = gem_task(**BRIEF, lottery_chance="100%")
    drawn = next(index for index, answer in enumerate(answers) if "ticket" in answer.trial.key)
    assert task.awards(gem_context(3), answers[:drawn]) == task.awards(gem_context(3), []) == []
    assert task.awards(gem_context(3), answers[: drawn + 1]) == awards != []


@pytest.mark.parametrize(
    ("weight", "odds"), [(1, ("at least **2%**", "up to 4%")), (0, ("**2%**",))]
)
def test_the_instructions_give_the_odds_in_force(weight, odds):
    answers, _, _ = play(1, lottery_chance=0.02, lottery_speed_weight=weight)
    text = answers[0].trial.show["pages"][-1]["text"]
    assert all(phrase in text for phrase in (*odds, "8 rounds", "in 120 days", "GBP"))
    assert ("faster" in text) == bool(weight)


@pytest.mark.parametrize(
    ("respond", "chance", "title", "phrase"),
    [
        (winning, "100%", "You won €", "paid in GBP"),
        (winning, 0.0002, "No lottery prize", "chance of winning was 0.03%"),
        (losing, "100%", "No lottery prize", "not the right one"),
    ],
)
def test_the_result_page_says_what_happened(respond, chance, title, phrase):
    answers, measures, _ = play(1, respond, lottery_chance=chance)
    context = gem_context(earlier={"gem": measures}, answers_of={"gem": answers}.get)
    (page,) = LotteryResult(type="lottery-result").next_step(context, [])[0].show["pages"]
    assert page["title"].startswith(title)
    assert f"Round {measures['lottery_trial']} was drawn" in page["text"]
    assert phrase in page["text"]


@pytest.mark.parametrize("typed", [0.015, "1.5%", "1.5 %"])
def test_the_chance_is_a_share_or_a_percentage(typed):
    assert gem_task(lottery_chance=typed).lottery_chance == 0.015


@pytest.mark.parametrize("typed", [1, 5, True, "1", "1,5%", "101%", 0])
def test_an_ambiguous_or_impossible_chance_is_refused(typed):
    with pytest.raises(ValidationError, match="lottery_chance"):
        gem_task(lottery_chance=typed)
