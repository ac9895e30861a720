from dataclasses import replace
from decimal import Decimal
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuewave.parts.robot.briefing import QUIZ_KEY
from tests.parts.robot.playing import context, play, robot, rows_of


def right_action(trial):
    return trial.key["go"] if trial.table == "checks" else bool(trial.key["row"]["correct"])


def right_quiz(trial):
    return QUIZ_KEY


def checks(answers, kind):
    return [row for row in rows_of(answers, "checks") if row["check"] == kind]


@settings(max_examples=40)
@given(st.lists(st.booleans(), max_size=40))
def test_practice_stops_at_the_first_moment_with_four_trials_and_three_right_in_a_row(script):
    rights = iter(script)
    answers = play(robot(rounds=1), context(), lambda t: right_action(t) == next(rights, True))
    practice = checks(answers, "practice")
    assert list(dict.fromkeys(row["item"] for row in practice)) == ["gw", "ngw", "ngal", "gal"]
    for item in ("gw", "ngw", "ngal", "gal"):
        run = [row["accuracy"] for row in practice if row["item"] == item]
        met = [n for n in range(4, len(run) + 1) if all(run[n - 3 : n])]
        assert met == [len(run)]


def test_someone_who_never_learns_is_flagged_after_sixty_practice_trials_and_plays_on():
    part = robot()
    answers = play(part, context(), lambda trial: not right_action(trial))
    measures = part.measure(context(), answers)
    assert (measures["practice_trials"], measures["practice_passed"]) == (60, 0)
    assert len(rows_of(answers)) == 240


def test_standard_practice_is_four_go_then_four_no_go_trials_for_ten_points_or_none():
    answers = play(robot(variant="standard", rounds=1), context(), quiz=right_quiz)
    shown = [a.trial.show for a in answers if a.trial.kind == "robot" and a.trial.table == "checks"]
    points = [(show["go_points"], show["nogo_points"], show["light"]) for show in shown]
    assert points == [(10, 0, "neutral")] * 4 + [(0, 10, "neutral")] * 4


@pytest.mark.parametrize("variant", ["standard", "modified"])
@pytest.mark.parametrize(("failures", "attempts", "passed"), [(0, 1, 1), (2, 3, 1), (9, 3, 0)])
def test_a_wrong_quiz_answer_leads_back_to_the_instructions_up_to_three_tries(
    variant, failures, attempts, passed
):
    def quiz(trial):
        return QUIZ_KEY | {"bonus": int(trial.key["row"]["attempt"] <= failures)}

    part = robot(variant=variant, rounds=1)
    answers = play(part, context(), right_action, quiz)
    kinds = [answer.trial.kind for answer in answers]
    assert [kinds[n - 1] for n, kind in enumerate(kinds) if kind == "form"] == ["pages"] * attempts
    measures = part.measure(context(), answers)
    assert (measures["quiz_attempts"], measures["quiz_passed"]) == (attempts, passed)
    assert len(rows_of(answers)) == 8


@pytest.mark.parametrize(("variant", "action"), [("standard", "Do nothing"), ("modified", "Press")])
def test_the_quiz_key_agrees_with_the_rules(variant, action):
    answers = play(robot(variant=variant, rounds=1), context(), quiz=right_quiz)
    given = [row["answer"] for row in checks(answers, "quiz")]
    assert given[0].startswith(action)
    assert given[1:] == ["+10", "−1", "Yes", "Yes"]


@pytest.mark.parametrize(
    ("variant", "breaks", "window", "feedback"),
    [("standard", [60, 120, 180], 1500, 1000), ("modified", [120], 1300, 1200)],
)
def test_breaks_and_timing_are_those_that_were_run(variant, breaks, window, feedback):
    answers = play(robot(variant=variant), context())
    done = accumulate(answer.trial.table == "robot-trials" for answer in answers)
    pauses = [n for n, answer in zip(done, answers, strict=True) if answer.trial.kind == "pause"]
    assert [n for n in pauses if n] == breaks
    timing = {"belt": 1000, "still": 350, "fade": 150, "window": window, "feedback": feedback}
    assert all(a.trial.show["timing"] == timing for a in answers if a.trial.kind == "robot")


def test_the_bonus_is_the_cap_times_the_share_of_all_trials_that_were_right():
    def wrong_on_forty(trial):
        return right_action(trial) != (trial.key["row"].get("trial", 99) <= 40)

    part = robot()
    answers = play(part, context(), wrong_on_forty)
    assert part.awards(context(), answers)[0].amount == Decimal("1.25")
    withdrew_halfway = [a for a in answers if a.trial.key.get("row", {}).get("block") != 2]
    assert part.awards(context(), withdrew_halfway)[0].amount == Decimal("0.50")


def test_a_trial_without_focus_is_no_choice_in_the_measures_or_the_bonus():
    part = robot(variant="standard", blocks=1, rounds=2, bonus=Decimal("0.80"))
    answers = []
    for answer in play(part, context(), right_action):
        away = answer.response | {"focused": False}
        answers.append(replace(answer, response=away, rows=part.score(answer.trial, away)))
    assert [row["valid"] for row in rows_of(answers)] == [r["choice"] for r in rows_of(answers)]
    assert part.measure(context(), answers)["go_rate_win"] == 1
    assert part.awards(context(), answers)[0].amount == Decimal("0.40")


def test_the_standard_practice_says_in_words_what_a_wrong_action_earns():
    answers = play(robot(variant="standard"), context())
    told = [a.trial.show["text"] for a in answers if a.trial.show.get("title") == "Practice"]
    assert told
    assert all("the wrong one earns none" in text and "+0" not in text for text in told)
