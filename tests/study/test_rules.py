import pytest

from cuewave.study.parsing import parse_study
from cuewave.study.rules import Rule, judge
from cuewave.study.starters import preset_text

PARTS = parse_study(preset_text("robot-modified")).parts


def outcomes(measures, parts=PARTS, day=0, rehearsal=False, **rule):
    judgements = judge([Rule(name="rule", **rule)], parts, measures, day=day, rehearsal=rehearsal)
    return [(each.outcome, each.value) for each in judgements]


@pytest.mark.parametrize(
    ("comparison", "outcome"),
    [("below", "passed"), ("above", "passed"), ("at_least", "failed"), ("at_most", "failed")],
)
def test_a_value_exactly_on_the_threshold_fails_only_an_inclusive_rule(comparison, outcome):
    measures = {"robot": {"accuracy": 132 / 240}}
    assert outcomes(measures, measure="robot.accuracy", **{comparison: 0.55}) == [(outcome, 0.55)]


def test_a_star_sums_over_the_parts_that_have_the_measure():
    penalties = {"gad7": 0.1, "dass": 0.2, "bisbas": 0}
    measures = {name: {"attention_penalty": value} for name, value in penalties.items()}
    assert outcomes(measures, measure="*.attention_penalty", above=0.3) == [("passed", 0.3)]


def test_a_rule_whose_input_is_missing_is_not_evaluated():
    measures = {"gad7": {"attention_penalty": 0}}
    assert outcomes(measures, measure="*.attention_penalty", above=1) == [("not evaluated", None)]


def test_a_rule_says_nothing_on_another_day_or_without_its_part():
    rule = {"measure": "robot.accuracy", "below": 0.55, "days": [0]}
    assert outcomes({"robot": {"accuracy": 0}}, day=3, **rule) == []
    assert outcomes({}, parts={"mood": PARTS["mood"]}, **rule) == []


def test_a_rule_can_exempt_rehearsals():
    rule = {"measure": "robot.pace", "below": 0.95, "in_rehearsals": False}
    assert outcomes({"robot": {"pace": 0}}, rehearsal=True, **rule) == [("not evaluated", None)]
    assert outcomes({"robot": {"pace": 0}}, **rule) == [("failed", 0)]
