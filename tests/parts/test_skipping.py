"""A skipped question is never a zero, and never a failed check."""

from random import Random

import pytest
from pydantic import ValidationError

from cuewave.parts.base import Answer, Context, Persona
from cuewave.parts.form import Form
from cuewave.parts.questionnaire import Questionnaire
from cuewave.study.rules import Outcome, Rule, judge

CONTEXT = Context("scale", "seed")


def scale(**changes):
    settings = {
        "type": "questionnaire",
        "title": "Scale",
        "options": ["a", "b", "c", "d"],
        "items": [f"item {n}" for n in range(1, 9)],
        "subscales": {"total": [*range(1, 9)], "pair": [1, 2]},
        "reversed": [2],
        "attention": {"text": "check", "penalties": [0, 0.5, 1, 1]},
        "required": False,
        "max_missing": {"total": 2},
    }
    return Questionnaire(**settings | changes)


def answered(answers, part=None, **more):
    part = part or scale()
    trial = part.trial("scale", [*range(1, 10)])
    rows = part.score(trial, {"duration_ms": 14_000, "answers": answers, **more})
    return rows, part.measure(CONTEXT, [Answer(trial, {}, rows)])


def test_a_score_is_prorated_up_to_what_it_bears_and_unknown_beyond():
    rows, two = answered([3, None, 2, None, 1, 1, 3, 2, 0])
    # Six answers sum to 12, so their mean of 2 stands for all eight.
    assert (two["total"], two["pair"], two["skipped"], two["seconds_per_item"]) == (16, None, 2, 2)
    assert [rows[1][name] for name in ("value", "score", "max_missing")] == [None, None, "2;0"]
    assert answered([3, 0, 2, None, None, None, 3, 2, 0])[1].items() >= {
        ("total", None),
        ("pair", 6),
    }


def test_a_page_left_empty_has_no_scores_and_no_signs_of_carelessness():
    _, measures = answered([None] * 9)
    unknown = ("total", "attention_penalty", "straightlining", "zigzag", "seconds_per_item")
    assert [measures[name] for name in unknown] == [None] * 5
    assert (measures["straightlined"], measures["zigzagged"]) == (0, 0)


def test_lines_and_zigzags_are_judged_on_the_answers_that_were_given():
    assert answered([None, *[2] * 8])[1]["straightlined"] == 1
    assert answered([None, None, *[2] * 7])[1]["straightlined"] == 0
    assert answered([None, 0, 1, 0, 1, 0, 1, 0, 1])[1]["zigzagged"] == 1
    gap = answered([0, 1, 0, 1, None, 1, 0, 1, 0])[1]
    assert (gap["zigzag"], gap["zigzagged"]) == (1, 0)


@pytest.mark.parametrize(("other", "outcome"), [(0, Outcome.NOT_EVALUATED), (3, Outcome.FAILED)])
def test_a_skipped_attention_item_neither_fails_nor_undoes_another_that_was_failed(other, outcome):
    measures = {"a": answered([1] * 8 + [None])[1], "b": answered([1] * 8 + [other])[1]}
    rule = Rule(name="attention", measure="*.attention_penalty", at_least=1)
    [judgement] = judge([rule], {"a": scale(), "b": scale()}, measures, day=0)
    assert judgement.outcome == outcome


def test_the_server_holds_each_item_to_its_own_setting():
    part = scale(required=True, item_required={"1": False, "2": "ask-again"})
    assert answered([None, *[0] * 8], part)[1]["skipped"] == 1
    assert answered([0, None, *[0] * 7], part, asked_again=True)[1]["skipped"] == 1
    for answers, asked in (([0, None, *[0] * 7], False), ([0, 0, None, *[0] * 6], True)):
        with pytest.raises(ValueError, match="unless it may be skipped"):
            answered(answers, part, asked_again=asked)


def test_a_form_question_is_skipped_only_after_its_reminder():
    question = {"name": "age", "label": "?", "type": "number", "required": "ask-again"}
    form = Form(type="form", title="About you", questions=[question])
    [trial], response = form.next_step(CONTEXT, []), {"duration_ms": 1, "answers": {}}
    with pytest.raises(ValueError, match="age"):
        form.score(trial, response)
    assert form.score(trial, response | {"asked_again": True})[0]["value"] is None


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"required": "sometimes"}, 'true, false or "ask-again"'),
        ({"item_required": {"10": False}}, "from 1 to 9"),
        ({"max_missing": {"sum": 1}}, "not one of the subscales"),
        ({"max_missing": {"pair": 2}}, "less than its 2 items"),
    ],
)
def test_settings_that_make_no_sense_are_refused(change, said):
    with pytest.raises(ValidationError, match=said):
        scale(**change)


def test_simulated_people_skip_only_what_they_may():
    part = scale(required=True, item_required={"3": False, "4": "ask-again"})
    [trial], skipped = part.next_step(CONTEXT, []), set()
    for n in range(300):
        response = part.player(Persona(str(n)), Random(n))(trial.kind, trial.show)
        skipped |= {row["item"] for row in part.score(trial, response) if row["value"] is None}
    assert skipped == {"q03", "q04"}
