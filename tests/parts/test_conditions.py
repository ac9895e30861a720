import pytest

from cuewave.parts.conditions import Condition, Facts, SessionFacts
from cuewave.parts.mood import Mood

ANSWERS = {"about": {"smokes": 2, "drinks": frozenset({1, 3}), "age": None}, "phq": {"9": 0}}
TODAY = SessionFacts(
    ["about", "phq", "gad7"],
    {"phq": {"total": 7, "penalty": 0.1}, "gad7": {"total": None, "penalty": 0.2}},
    lambda part: ANSWERS.get(part, {}),
)
DAY_0 = SessionFacts(["phq", "mood"], {"phq": {"total": 20}, "mood": {"value": 0.5}})
FACTS = Facts(
    day=3,
    waves={0: ["phq", "mood"], 3: ["about", "phq", "gad7"], 7: ["phq", "late"]},
    declares=lambda part, measure: part in ("phq", "gad7"),
    today=TODAY,
    earlier={0: DAY_0}.get,
    levels={"order": "before"},
    group="anxious",
)
YES, NO = {"group": "anxious"}, {"group": "comparison"}
UNKNOWN = {"answer": "about.age", "at_least": 18}


@pytest.mark.parametrize(
    ("written", "outcome"),
    [
        ({"measure": "phq.total", "at_least": 5, "at_most": 7}, True),
        ({"measure": "phq.total", "at_least": 5, "below": 7}, False),
        ({"measure": "phq.total", "above": 7}, False),
        ({"measure": "phq.total", "above": 7, "day": 0}, True),
        ({"measure": "phq.total", "above": 7, "day": 7}, None),
        ({"measure": "mood.value", "at_least": 0.5}, True),
        ({"measure": "late.value", "at_least": 0}, None),
        ({"measure": "gad7.total", "at_most": 4}, None),
        ({"measure": "*.penalty", "at_most": 0.3}, True),
        ({"measure": "*.total", "at_least": 0}, None),
        ({"answer": "about.smokes", "is": [2, 3]}, True),
        ({"answer": "about.smokes", "is": 1}, False),
        ({"answer": "about.drinks", "is": [2, 3]}, True),
        ({"answer": "about.drinks", "is": 2}, False),
        ({"answer": "phq.9", "is": 0}, True),
        ({"answer": "phq.9", "above": 0}, False),
        ({"level": "order", "is": "before"}, True),
        ({"level": "order", "is": "after"}, False),
        ({"group": ["comparison", "anxious"]}, True),
        (UNKNOWN, None),
        ({"all": [YES, YES]}, True),
        ({"all": [YES, UNKNOWN]}, None),
        ({"all": [NO, UNKNOWN]}, False),
        ({"any": [YES, UNKNOWN]}, True),
        ({"any": [NO, UNKNOWN]}, None),
        ({"any": [NO, {"all": [YES, NO]}]}, False),
    ],
)
def test_a_condition_holds_or_does_not_or_is_unknown(written, outcome):
    assert Condition.model_validate(written).holds(FACTS) is outcome


def test_what_has_just_been_answered_can_be_added():
    risk = Condition.of(answer="phq.9", above=0)
    assert risk.holds(FACTS.including("phq", answers={"9": 1}))
    assert Condition.of(answer="about.smokes", is_=2).holds(FACTS.including("phq", answers={}))


def test_a_labs_part_keeps_settings_that_are_named_like_conditions():
    class Digits(Mood):
        when: str
        condition: str
        span: int

    part = Digits(type="mood", when="early", condition="easy", span=7, only_when={"order": "after"})
    assert (part.when, part.condition, part.span) == ("early", "easy", 7)
    assert part.who_gets_it.holds(FACTS) is False


def nested(depth):
    return {"all": [nested(depth - 1)]} if depth else YES


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ({}, "exactly one of measure"),
        ({"measure": "a.b", "group": "c", "above": 1}, "exactly one of measure"),
        ({"measure": "a.b"}, "either `is`, or a range"),
        ({"answer": "a.b", "is": 1, "above": 0}, "either `is`, or a range"),
        ({"answer": "a.b", "is": True}, "whole numbers, or text"),
        ({"answer": "*.b", "is": 1}, "a part and its question"),
        ({"measure": "a.b", "above": 1, "at_least": 2}, "not both"),
        ({"level": "order"}, "say which level"),
        ({"group": "a", "day": 0}, "`day` does not go with `group`"),
        ({"all": []}, "at least 1 item"),
        (nested(5), "nested 4 deep"),
        ({"any": [{"all": [YES] * 26}] * 2}, "52 tests"),
    ],
)
def test_a_malformed_condition_is_refused(written, complaint):
    with pytest.raises(ValueError, match=complaint):
        Condition.model_validate(written)
