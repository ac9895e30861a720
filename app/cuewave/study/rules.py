"""A rule judges a finished session by a condition."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import Any, Self

from pydantic import model_validator

from cuewave.parts.base import Json, Part
from cuewave.parts.conditions import (
    EVERY_PART,
    Comparison,
    Condition,
    Facts,
    MeasureName,
    SessionFacts,
)
from cuewave.parts.settings import Name, Section, Wording

_COMPARISONS = [each.value for each in Comparison]


class Effect(StrEnum):
    EXCLUDE = "exclude"
    DROP_SESSION = "drop-session"
    DROP_PART = "drop-part"
    FLAG = "flag"


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_EVALUATED = "not evaluated"


class Rule(Section):
    """A session fails the rule when its condition holds."""

    name: Name
    """What exports and the dashboard call it."""
    meaning: Wording = ""
    """A sentence that explains the rule on the dashboard. Its condition is shown after it, so you
    need not repeat the numbers."""
    when: Condition | None = None
    """The condition under which a session fails. If that is unknown, the rule is not evaluated."""
    measure: MeasureName | None = None
    """The measure to compare with `above`, `below`, `at_least` or `at_most`, in place of a `when`.
    It is `PART.MEASURE`, or `*.MEASURE` for the sum over the session's parts that have it."""
    above: float | None = None
    """Fails when the value is greater than this."""
    below: float | None = None
    """Fails when the value is less than this."""
    at_least: float | None = None
    """Fails when the value is this or greater."""
    at_most: float | None = None
    """Fails when the value is this or less."""
    effect: Effect = Effect.EXCLUDE
    """`exclude` the person from analyses and follow-ups, `drop-session` or `drop-part` from
    analyses, or only `flag`. None of them changes pay."""
    follow_up_effect: Effect | None = None
    """Its effect after day 0, such as `drop-session`, so that a bad follow-up does not remove a
    good day 0. Unless set, the same as `effect`."""
    days: list[int] | None = None
    """The days of the waves that the rule applies to. Unless set, it applies to all."""
    set: Name | None = None
    """Apply it only when the study's `rule_set` has this name."""
    holds_bonus: bool = False
    """Failing holds the session's bonus until you have reviewed it."""
    in_rehearsals: bool = True
    """Whether pilots and simulated people are judged by it too."""

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        thresholds = sum(getattr(self, comparison) is not None for comparison in Comparison)
        if (self.when is None) == (self.measure is None) or (self.when and thresholds):
            raise ValueError("give either `when`, or a `measure` with its threshold")
        if self.measure and thresholds != 1:
            raise ValueError(
                "give exactly one of above, below, at_least and at_most, or use `when` for a range"
            )
        parts = {test.part for test in self.readings}
        drops_part = Effect.DROP_PART in (self.effect, self.follow_up_effect)
        if drops_part and (len(parts) != 1 or EVERY_PART in parts):
            raise ValueError("drop-part needs a measure of one named part")
        return self

    @property
    def condition(self) -> Condition:
        keys = {key: getattr(self, key) for key in _COMPARISONS}
        return self.when or _short_for(self.measure, **keys)

    @property
    def readings(self) -> list[Condition]:
        """Its tests of a measure or an answer."""
        return [test for _, test in self.condition.tests() if test.part]

    @property
    def subjects(self) -> str:
        """The measures and answers that it reads, separated by semicolons."""
        return ";".join(dict.fromkeys(f"{test.part}.{test.name}" for test in self.readings))

    @property
    def comparison(self) -> Comparison | None:
        """None, as is the threshold, unless it is one number against one threshold."""
        bounds = self.condition.bounds
        return next(iter(bounds)) if len(bounds) == 1 else None

    @property
    def threshold(self) -> float | None:
        return self.condition.bounds[self.comparison] if self.comparison else None

    def applies_on(self, day: int) -> bool:
        return self.days is None or day in self.days

    def on(self, day: int) -> Self:
        """The rule with the effect that it has on that day."""
        if day and self.follow_up_effect:
            return self.model_copy(update={"effect": self.follow_up_effect})
        return self

    def own_readings(self, day: int, parts: Collection[str], facts: Facts) -> list[Condition]:
        """Those that read a session of that day which gave these parts."""
        return [t for t in self.readings if t.day in (None, day) and t.sources(parts, facts)]

    def sources(self, parts: Mapping[str, Part], measure: str | None = None) -> list[str]:
        """Those of `parts` that this rule reads, or whose `measure` it reads."""
        facts = Facts(declares=declared_by(parts))
        read = {
            name
            for test in self.readings
            if measure in (None, test.measure and test.name)
            for name in test.sources(parts, facts)
            if test.answer or facts.declares(name, test.name)
        }
        return [name for name in parts if name in read]


@lru_cache(maxsize=1024)
def _short_for(measure: str | None, **bounds: Any) -> Condition:
    """Judging asks for it several times for each rule and session."""
    return Condition.model_construct(measure=measure, **bounds)


def declared_by(parts: Mapping[str, Part]) -> Callable[[str, str], bool]:
    """Gives whether a part has a measure."""
    return lambda part, measure: any(c.name == measure for c in parts[part].measure_columns())


@dataclass(frozen=True)
class Judgement:
    rule: Rule
    outcome: Outcome
    value: float | None
    in_doubt: bool = False
    """Not evaluated because the evidence conflicts, and not because there is none."""

    @property
    def holds_bonus(self) -> bool:
        return self.rule.holds_bonus and (self.outcome == Outcome.FAILED or self.in_doubt)


def judge(
    rules: Collection[Rule],
    parts: Mapping[str, Part],
    measures: Mapping[str, Json],
    *,
    day: int,
    rehearsal: bool = False,
    facts: Facts | None = None,
) -> list[Judgement]:
    """`parts` and `measures` are the session's own, and `facts` has the rest. A rule that reads
    only other days, or other parts, says nothing."""
    facts = facts or Facts(day, declares=declared_by(parts))
    facts = replace(facts, today=SessionFacts(list(parts), measures, facts.today.answers))
    judgements = []
    for rule in (each.on(day) for each in rules if each.applies_on(day)):
        own = rule.own_readings(day, parts, facts)
        if rule.readings and not own:
            continue
        skipped = rehearsal and not rule.in_rehearsals
        failed = None if skipped else rule.condition.holds(facts)
        if failed is None:
            doubted = not skipped and any(_is_in_doubt(test, facts) for test in own)
            judgements.append(Judgement(rule, Outcome.NOT_EVALUATED, None, doubted))
            continue
        found = rule.condition.value(facts) if rule.condition.part else None
        value = found if isinstance(found, int | float) else None
        judgements.append(Judgement(rule, Outcome.FAILED if failed else Outcome.PASSED, value))
    return judgements


def _is_in_doubt(test: Condition, facts: Facts) -> bool:
    today = facts.today
    doubts = (today.measures.get(n, {}).get("in_doubt") for n in test.sources(today.parts, facts))
    return any(isinstance(each, list) and test.name in each for each in doubts)
