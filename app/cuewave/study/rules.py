"""A rule compares one measure of a finished session with a threshold."""

import operator
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import model_validator

from cuewave.parts.base import Json, Part
from cuewave.parts.conditions import EVERY_PART as EVERY_PART
from cuewave.parts.conditions import Comparison as Comparison
from cuewave.parts.settings import Name, Section, Wording, shaped
from cuewave.parts.skipping import LOWER_BOUNDS

_COMPARISONS = {
    Comparison.ABOVE: operator.gt,
    Comparison.BELOW: operator.lt,
    Comparison.AT_LEAST: operator.ge,
    Comparison.AT_MOST: operator.le,
}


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
    """A session fails the rule when its measure is beyond the one threshold given."""

    name: Name
    """What exports and the dashboard call it."""
    meaning: Wording = ""
    """A sentence for the dashboard."""
    measure: Annotated[
        str, shaped(r"[^.]+\.[^.]+", "a part and its measure, such as robot.accuracy")
    ]
    """`PART.MEASURE`, or `*.MEASURE` for the sum over the session's parts that have it."""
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
    """The waves that it applies to. Unless set, all."""
    set: Name | None = None
    """Apply it only when the study's `rule_set` has this name."""
    holds_bonus: bool = False
    """Failing holds the session's bonus until you have reviewed it."""
    in_rehearsals: bool = True
    """Whether pilots and simulated people are judged by it too."""

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if sum(getattr(self, comparison) is not None for comparison in _COMPARISONS) != 1:
            raise ValueError("give exactly one of above, below, at_least and at_most")
        if Effect.DROP_PART in (self.effect, self.follow_up_effect) and self.part == EVERY_PART:
            raise ValueError("drop-part needs a measure of one named part")
        return self

    @property
    def part(self) -> str:
        return self.measure.partition(".")[0]

    @property
    def measure_name(self) -> str:
        return self.measure.partition(".")[2]

    @property
    def comparison(self) -> Comparison:
        return next(name for name in _COMPARISONS if getattr(self, name) is not None)

    @property
    def threshold(self) -> float:
        return float(getattr(self, self.comparison))

    def applies_on(self, day: int) -> bool:
        return self.days is None or day in self.days

    def on(self, day: int) -> Self:
        """The rule with the effect that it has on that day."""
        if day and self.follow_up_effect:
            return self.model_copy(update={"effect": self.follow_up_effect})
        return self

    def sources(self, parts: Mapping[str, Part]) -> list[str]:
        """Those of `parts` whose measure this rule reads."""
        source, measure = self.part, self.measure_name
        return [
            name
            for name, part in parts.items()
            if source in (name, EVERY_PART)
            and measure in [column.name for column in part.measure_columns()]
        ]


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
) -> list[Judgement]:
    """`parts` are the session's own. A rule about another day or another part says nothing."""
    judgements = []
    for rule in (each.on(day) for each in rules):
        sources = rule.sources(parts)
        if not (sources and rule.applies_on(day)):
            continue
        values: list[Any] = [measures.get(name, {}).get(rule.measure_name) for name in sources]
        skipped = rehearsal and not rule.in_rehearsals
        if None in values and not skipped and _fails_regardless(rule, sources, measures):
            judgements.append(Judgement(rule, Outcome.FAILED, None))
            continue
        if None in values or skipped:
            doubts = (measures.get(name, {}).get("in_doubt") for name in sources)
            doubted = any(isinstance(each, list) and rule.measure_name in each for each in doubts)
            judgements.append(Judgement(rule, Outcome.NOT_EVALUATED, None, doubted and not skipped))
            continue
        # Rounding keeps a sum such as 0.1 + 0.2 from crossing a threshold of 0.3.
        value = round(sum(values), 12)
        failed = _COMPARISONS[rule.comparison](value, rule.threshold)
        judgements.append(Judgement(rule, Outcome.FAILED if failed else Outcome.PASSED, value))
    return judgements


def _fails_regardless(rule: Rule, sources: Collection[str], measures: Mapping[str, Json]) -> bool:
    """Whether the known terms of a sum are too much already, whatever the unknown ones were."""
    name, found = rule.measure_name, [measures.get(source, {}) for source in sources]
    least = [each.get(LOWER_BOUNDS, {}).get(name, each.get(name)) for each in found]
    return (
        rule.comparison in (Comparison.ABOVE, Comparison.AT_LEAST)
        and None not in least
        and any(each.get(name) for each in found)
        and _COMPARISONS[rule.comparison](round(sum(least), 12), rule.threshold)
    )
