"""The one kind of condition, which rules, parts, questions, waves, groups and alerts all use.

It holds (True), does not hold (False), or is unknown (None), as when an item was skipped.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from cuewave.parts.settings import Name, Section, shaped

EVERY_PART = "*"
LOWER_BOUNDS = "lower bounds"
"""Among a part's measures: by name, the least that an unknown one could have been."""
MAX_NESTING = 4
MAX_TESTS = 50
_SUBJECTS = ("measure", "answer", "level", "group", "all", "any")

Given = float | frozenset[int] | None
"""An answer: a number, an option's number or those of the boxes ticked. None if it was skipped."""
Steps = tuple[str | int, ...]


class Comparison(StrEnum):
    ABOVE = "above"
    BELOW = "below"
    AT_LEAST = "at_least"
    AT_MOST = "at_most"


_COMPARISONS = {
    Comparison.ABOVE: operator.gt,
    Comparison.BELOW: operator.lt,
    Comparison.AT_LEAST: operator.ge,
    Comparison.AT_MOST: operator.le,
}


@dataclass(frozen=True)
class Item:
    """A question of a part, as a condition on an `answer` sees it."""

    label: str
    options: Mapping[int, str] = field(default_factory=dict)
    """Their wording, by number. Empty if the answer is a number that people type."""
    ordered: bool = True
    """Whether one answer can be above another."""
    several: bool = False
    """Several options can be chosen at once."""
    minimum: float | None = None
    maximum: float | None = None
    when: "Condition | None" = None
    """Unless this holds, it is not asked."""


@dataclass(frozen=True)
class SessionFacts:
    parts: Sequence[str] = ()
    """Those that it has given, or may yet give."""
    measures: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Of its finished parts."""
    answers: Callable[[str], Mapping[str, Given]] = lambda part: {}


@dataclass(frozen=True)
class Facts:
    """What is known of one person at one moment. The functions are called only if needed."""

    day: int = 0
    waves: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """By day, the parts that the study lists."""
    declares: Callable[[str, str], bool] = lambda part, measure: True
    today: SessionFacts = SessionFacts()
    earlier: Callable[[int], SessionFacts] = lambda day: SessionFacts()
    levels: Mapping[str, str] = field(default_factory=dict)
    group: str | None = None
    skipped_ahead: bool = False
    """A pilot who began at a later wave or part, and so has not given what conditions read."""

    def including(
        self,
        part: str,
        *,
        answers: Mapping[str, Given] | None = None,
        measures: Mapping[str, Any] | None = None,
    ) -> Self:
        """With what one of today's parts has just given, and is not stored yet."""
        known = self.today

        def answers_of(name: str) -> Mapping[str, Given]:
            return answers if name == part and answers is not None else known.answers(name)

        measured = known.measures if measures is None else {**known.measures, part: measures}
        parts = known.parts if part in known.parts else [*known.parts, part]
        return replace(self, today=SessionFacts(parts, measured, answers_of))

    def on(self, day: int | None) -> SessionFacts:
        if day is None or day > self.day:
            return SessionFacts()
        return self.today if day == self.day else self.earlier(day)


def _listed(value: object) -> object:
    return value if isinstance(value, list) or value is None else [value]


def _choices(value: object) -> object:
    listed = _listed(value)
    if isinstance(listed, list) and not all(type(each) in (int, str) for each in listed):
        raise ValueError('this takes whole numbers, or text in "quotes"')
    return listed


MeasureName = Annotated[
    str, shaped(r"[^.]+\.[^.]+", "a part and its measure, such as robot.accuracy")
]
AnswerName = Annotated[
    str, shaped(r"[^.*]+\.[^.]+", "a part and its question or item, such as about.age or gad7.3")
]


class Condition(Section):
    """It tests one `measure`, `answer`, `level` or `group`, or joins others with `all` or `any`."""

    measure: MeasureName | None = None
    """`PART.MEASURE`, or `*.MEASURE` for the sum over the session's parts that have it."""
    answer: AnswerName | None = None
    """`PART.QUESTION` for a form, or `PART.NUMBER` for an item of a questionnaire."""
    level: Name | None = None
    """A factor of `[counterbalance]`, whose levels go in `is`."""
    group: Annotated[list[Name] | None, BeforeValidator(_listed)] = Field(
        None, min_length=1, max_length=50
    )
    """Holds for people in this group, or in one of these."""
    is_: Annotated[list[int | str] | None, BeforeValidator(_choices)] = Field(
        None, alias="is", min_length=1, max_length=50
    )
    """Holds for this value or one of these. An option goes by its number or its wording."""
    above: float | None = None
    """Holds when the value is greater than this."""
    below: float | None = None
    """Holds when the value is less than this."""
    at_least: float | None = None
    """Holds when the value is this or greater."""
    at_most: float | None = None
    """Holds when the value is this or less."""
    day: int | None = Field(None, ge=0)
    """The wave whose measure or answer is read. Unless set, the latest so far that has the part."""
    all: list["Condition"] | None = Field(None, min_length=1, max_length=MAX_TESTS)
    """Holds when every one of these does."""
    any: list["Condition"] | None = Field(None, min_length=1, max_length=MAX_TESTS)
    """Holds when at least one of these does."""

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        subjects = [key for key in _SUBJECTS if getattr(self, key) is not None]
        if len(subjects) != 1:
            raise ValueError(
                "give exactly one of measure, answer, level, group, all and any. To test two "
                "things, write all = [{ … }, { … }]"
            )
        bounds = self.bounds
        allowed = {"day", "is_", *Comparison} if self.part else {"is_"} if self.level else set()
        for key in ("day", "is_", *Comparison):
            if key not in allowed and getattr(self, key) is not None:
                raise ValueError(f"`{key.rstrip('_')}` does not go with `{subjects[0]}`")
        if self.level and not self.is_:
            raise ValueError('say which level, such as is = "before"')
        if self.part and bool(bounds) == bool(self.is_):
            raise ValueError("give either `is`, or a range with above, below, at_least or at_most")
        for pair in (("above", "at_least"), ("below", "at_most")):
            if bounds.keys() >= set(pair):
                raise ValueError(f"give {pair[0]} or {pair[1]}, not both")
        tests = list(self.tests())
        if len(tests) > MAX_TESTS:
            raise ValueError(f"this has {len(tests)} tests, and the limit is {MAX_TESTS}")
        if max(len(steps) for steps, _ in tests) > 2 * MAX_NESTING:
            raise ValueError(f"`all` and `any` may be nested {MAX_NESTING} deep at most")
        return self

    @classmethod
    def of(cls, **keys: Any) -> Self:
        """As in a study file, with `is_` for `is`."""
        return cls.model_validate({key.rstrip("_"): value for key, value in keys.items()})

    @property
    def part(self) -> str:
        """Whose measure or answer it tests, if it tests one."""
        return (self.measure or self.answer or "").partition(".")[0]

    @property
    def name(self) -> str:
        """Of that measure or question."""
        return (self.measure or self.answer or "").partition(".")[2]

    @property
    def bounds(self) -> dict[Comparison, float]:
        return {key: value for key in Comparison if (value := getattr(self, key)) is not None}

    @property
    def inner(self) -> list["Condition"]:
        return self.all or self.any or []

    def tests(self) -> Iterator[tuple[Steps, "Condition"]]:
        """The single tests that it is made of, each with its place within it."""
        if not self.inner:
            yield (), self
        for index, each in enumerate(self.inner):
            for steps, test in each.tests():
                yield ("all" if self.all else "any", index, *steps), test

    def holds(self, facts: Facts) -> bool | None:
        """An unknown test matters only if it could tip the whole."""
        if not self.inner:
            outcome = self.accepts(self.value(facts))
            return True if outcome is None and self._holds_regardless(facts) else outcome
        outcomes = {each.holds(facts) for each in self.inner}
        decisive = bool(self.any)
        return decisive if decisive in outcomes else None if None in outcomes else not decisive

    def _holds_regardless(self, facts: Facts) -> bool:
        """Whether the known terms of a sum are enough already, whatever the unknown ones were."""
        if not (self.measure and self.bounds) or (self.below, self.at_most) != (None, None):
            return False
        session, name = facts.on(self.day_read(facts)), self.name
        found = [session.measures.get(each, {}) for each in self.sources(session.parts, facts)]
        least = [each.get(LOWER_BOUNDS, {}).get(name, each.get(name)) for each in found]
        known = any(each.get(name) for each in found)
        return known and None not in least and bool(self.accepts(round(sum(least), 12)))

    def narrowed(
        self, facts: Facts, is_to_come: Callable[["Condition"], bool] = lambda test: False
    ) -> "Condition | bool":
        """Whether to show what it guards, which unknown does not. If that rests on tests that are
        still to come, it gives the condition that is left of them."""
        if not self.inner:
            if is_to_come(self):
                return self
            return bool(self.holds(facts)) or (facts.skipped_ahead and self._passed_over(facts))
        outcomes = [each.narrowed(facts, is_to_come) for each in self.inner]
        decisive = bool(self.any)
        if any(each is decisive for each in outcomes):
            return decisive
        left = [each for each in outcomes if isinstance(each, Condition)]
        return (
            self.model_copy(update={"any" if decisive else "all": left}) if left else not decisive
        )

    def _passed_over(self, facts: Facts) -> bool:
        if not self.part:
            return self.value(facts) is None
        return not self.sources(facts.on(self.day_read(facts)).parts, facts)

    def accepts(self, value: Any) -> bool | None:
        """Whether a single test holds for that value."""
        if value is None:
            return None
        if wanted := self.is_ or self.group:
            return bool(value & set(wanted)) if isinstance(value, frozenset) else value in wanted
        return all(_COMPARISONS[key](value, bound) for key, bound in self.bounds.items())

    def day_read(self, facts: Facts) -> int | None:
        """The day that a single test reads. None if no wave so far lists its part."""
        if self.day is not None:
            return self.day
        if self.sources(facts.today.parts, facts):
            return facts.day
        days = (day for day, parts in facts.waves.items() if self.sources(parts, facts))
        return max((day for day in days if day <= facts.day), default=None)

    def sources(self, parts: Iterable[str], facts: Facts) -> list[str]:
        """Those of `parts` that a single test reads."""
        if self.part == EVERY_PART:
            return [name for name in parts if facts.declares(name, self.name)]
        return [self.part] if self.part in parts else []

    def value(self, facts: Facts) -> Any:
        """What a single test looks at, or None if that is unknown."""
        if not self.part:
            return facts.levels.get(self.level) if self.level else facts.group
        session = facts.on(self.day_read(facts))
        sources = self.sources(session.parts, facts)
        if self.answer:
            return session.answers(self.part).get(self.name) if sources else None
        values: list[Any] = [session.measures.get(name, {}).get(self.name) for name in sources]
        if not values or None in values:
            return None
        if any(isinstance(value, str) for value in values):
            return values[0] if self.is_ else None
        # Rounding keeps a sum such as 0.1 + 0.2 from crossing a threshold of 0.3.
        return round(sum(values), 12)

    def number_options(self, item: Item) -> None:
        """While the file is read. Wording may be corrected later, so the design holds positions."""
        numbered = []
        for each in self.is_ or ():
            found = [n for n, text in item.options.items() if _plain(text) == _plain(str(each))]
            numbered.append(found[0] if isinstance(each, str) and len(found) == 1 else each)
        vars(self)["is_"] = numbered or None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def all_of(conditions: Iterable[Condition | None]) -> Condition | None:
    """None, which stands for always, if there are none."""
    given = [each for each in conditions if each]
    return Condition.model_construct(all=given) if len(given) > 1 else next(iter(given), None)


@lru_cache(maxsize=1024)
def at_levels(*levels: tuple[str, str]) -> Condition | None:
    return all_of(Condition.of(level=factor, is_=level) for factor, level in levels)


def conditions_in(value: object, place: Steps = ()) -> Iterator[tuple[Steps, Condition]]:
    """Every condition that is written anywhere in these settings."""
    if isinstance(value, Condition):
        yield place, value
    elif isinstance(value, BaseModel | dict):
        for key, each in dict(value).items():
            yield from conditions_in(each, (*place, key))
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from conditions_in(each, (*place, index))
