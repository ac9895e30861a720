"""Which group someone fits, and the preset that screens."""

import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from cuewave.conduct.prolific.drafts import screening_reward
from cuewave.conduct.simulation.people import simulate
from cuewave.dashboard.groups import Screening
from cuewave.dashboard.view import open_view
from cuewave.parts.base import Persona
from cuewave.parts.conditions import SessionFacts
from cuewave.study.frozen import design_changes
from cuewave.study.language_notes import language_notes
from cuewave.study.launch import cost, underpaid_waves
from cuewave.study.parsing import parse_study
from cuewave.study.problems import StudyRefusal
from cuewave.study.screening import Fit, first_fit, group_advice, screening_parts
from cuewave.study.starters import derive, preset_text
from tests.support.experiments import own_study
from tests.support.studies import exported, live_study

BASED_ON = 'based_on = "robot-case-control"\n'


def case_control(changes=""):
    return parse_study(derive(BASED_ON + changes), frozenset())


def fit(file, **totals):
    measures = {name: {"total": total} for name, total in totals.items()}
    return first_fit(file, replace(file.facts_on(0), today=SessionFacts(list(totals), measures)))


def test_the_preset_screens_by_the_gad7_right_after_consent():
    file = case_control()
    groups = [fit(file, gad7=total).group for total in range(22)]
    assert groups == ["comparison"] * 5 + [None] * 5 + ["anxious"] * 12
    assert screening_parts(file) == ["consent", "gad7"]
    assert [group.capacity for group in file.groups.values()] == [60, 60]
    assert "with and without anxiety" in preset_text("robot-case-control").partition("\n")[0]
    assert not [*underpaid_waves(file), *group_advice(file)]
    assert 14 <= screening_reward(file) < 50
    # Day 0 pays up to $4.40 + $1.50, and day 14 $4.00 + $1.00 + $1.50.
    most = cost(file)
    assert (str(most.included), str(most.paid_stops)) == ("$1,488.00", "$7,080.00")


def test_an_unknown_score_puts_nobody_into_a_later_group():
    file = case_control('groups.comparison.when = { measure = "dass.total", at_most = 4 }')
    assert screening_parts(file) == ["consent", "gad7", "mood", "dass", "bisbas"]
    assert fit(file, gad7=None, dass=0) == Fit(unknown=True)
    assert fit(file, gad7=12, dass=None) == fit(file, gad7=12, dass=0) == Fit("anxious")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ("recruitment.capacity = 100", "add up to 120"),
        (
            'counterbalance.side = ["l", "r"]\n'
            'groups.anxious.when = { measure = "robot.accuracy", at_least = 0.9 }',
            "factor side",
        ),
    ],
)
def test_advice_on_what_may_surprise(changes, said):
    assert said in next(group_advice(case_control(changes)))


def test_simulated_symptoms_are_spread_as_the_manual_says():
    gad7, random, totals = case_control().parts["gad7"], Random(1), Counter()
    for number in range(2000):
        answer = gad7.player(Persona(str(number)), random)
        totals[sum(answer("questionnaire", {"items": gad7.wording()})["answers"][:7])] += 1 / 2000
    assert sum(totals[n] for n in range(5)) == pytest.approx(0.44, abs=0.03)
    assert sum(totals[n] for n in range(10, 22)) == pytest.approx(0.26, abs=0.03)


def test_simulated_people_who_cannot_play_the_screening_get_a_group_at_random(lab):
    own_study(
        lab,
        """waves = [{ day = 0, base_pay = 1, parts = ["consent", "task"] }]
[groups.good]
when = { measure = "task.accuracy", at_least = 0.9 }
[groups.rest]
capacity = 6""",
    )
    simulate(lab, "study", 6, seed=1)
    assert set(exported(lab, "participants", rehearsal=True)["group"]) == {"good", "rest"}


def test_simulated_people_fill_the_groups(lab):
    changes = """waves = [{ day = 0, parts = ["consent", "gad7", "mood"] }]
groups = { anxious.capacity = 3, comparison.capacity = 4 }"""
    simulate(lab, live_study(lab, BASED_ON + changes), 40, seed=1)
    people = exported(lab, "participants", rehearsal=True)
    people = people.merge(exported(lab, "sessions", rehearsal=True)[["subject", "gad7_total"]])
    totals = people[people["included"] == 1].groupby("group")["gad7_total"]
    assert totals.size().to_dict() == {"anxious": 3, "comparison": 4}
    assert totals.min()["anxious"] >= 10 and totals.max()["comparison"] <= 4
    no_group = people[people["screened_out"] == "no-group"]
    assert set(no_group["subject"]) == set(people[people["gad7_total"].between(5, 9)]["subject"])
    with open_view(lab, "study") as view:
        lines = Screening(view).lines()
    assert "3 included of 3 wanted" in lines[0] and f"{len(no_group)} fitted no group" in lines[2]


@pytest.mark.parametrize(("highest", "overlaps"), [(9, False), (10, True)])
def test_groups_that_overlap_are_pointed_out(highest, overlaps):
    advice = group_advice(case_control(f"groups.comparison.when.at_most = {highest}"))
    assert ["both the groups anxious and comparison" in each for each in advice] == [
        True
    ] * overlaps


def test_a_frozen_threshold_is_named_as_the_file_names_it():
    edited = case_control("groups.anxious.when.at_least = 8")
    [problem] = design_changes(case_control(), edited)
    assert problem.where == "groups.anxious.when.at_least"


@pytest.mark.parametrize(
    ("guess", "remedy"),
    [
        ('groups.mild.when = "gad7.total > 4"', "in braces, such as { measure"),
        ('groups.mild.when = [{ group = "anxious" }]', "several as { all = ["),
        ('alerts.risk.when = { answer = "gad7.7", is = 3 }', "with [[alerts]]"),
        ('recruitment.only_after = "pilot"', 'brackets: ["pilot"]'),
    ],
)
def test_a_guess_at_the_notation_is_answered_with_the_notation(guess, remedy):
    with pytest.raises(StudyRefusal) as refusal:
        case_control(guess)
    assert remedy in str(refusal.value)


def test_the_presets_questions_for_americans_are_pointed_out_in_another_language():
    *_, note = language_notes(case_control('language = "nl"'), launched=False)
    assert re.findall(r"questions\[(\d)\]", note) == ["4", "5", "6", "7"]
