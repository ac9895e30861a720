"""What could happen to somebody in a study, found by trying the values that conditions tell apart.

A test on a part can hold only for people who get that part, and a group brings its own condition.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING, Any, TypeVar

from cuewave.parts.conditions import Condition, Item

if TYPE_CHECKING:
    from cuewave.study.model import StudyFile

Weight = TypeVar("Weight", float, Decimal)

_MOST_STEPS = 1_000_000
_DEEPEST, _TALLEST = 16, 150
"""A longer chain of conditions that rest on each other is taken to end either way."""


@dataclass(frozen=True, eq=False)
class _Test:
    variable: Hashable
    accepts: Callable[[Any], object]
    height = 0


@dataclass(frozen=True, eq=False)
class _Join:
    """One claim with the `decisive` outcome settles it: True for some, and False for every."""

    claims: Sequence["Claim"]
    decisive: bool
    negated: bool = False

    @cached_property
    def height(self) -> int:
        return 1 + max((each.height for each in self.claims), default=0)


Claim = _Test | _Join


def every(*claims: Claim) -> Claim:
    return _Join(claims, decisive=False)


def some(*claims: Claim) -> Claim:
    return _Join(claims, decisive=True)


def none(*claims: Claim) -> Claim:
    return _Join(claims, decisive=True, negated=True)


class Possibilities:
    def __init__(self, study: "StudyFile", *, skipping: bool = False) -> None:
        """With `skipping`, any answer or measure may also be unknown."""
        self._study, self._skipping = study, skipping
        self._file = study.facts_on(0)
        self._values: dict[Hashable, dict[Any, None]] = defaultdict(dict)
        self._made: dict[Hashable, Claim] = {}
        self._depth, self._steps = 0, _MOST_STEPS

    def holds(self, condition: Condition | None, day: int) -> Claim:
        """Read in the wave of that day, or after it."""
        if condition is None:
            return every()
        if condition.inner:
            inner = (self.holds(each, day) for each in condition.inner)
            return some(*inner) if condition.any else every(*inner)
        if condition.group:
            return some(*map(self.in_group, condition.group))
        if condition.level:
            levels = self._study.counterbalance.get(condition.level, ())
            return self._test(("level", condition.level), levels, condition.accepts)
        return self._reading(condition, day)

    def in_group(self, name: str) -> Claim:
        def fits_it_first() -> Claim:
            fits = {key: self.holds(group.when, 0) for key, group in self._study.groups.items()}
            earlier = list(fits.values())[: list(fits).index(name)]
            return every(fits[name], none(*earlier))

        return self._once(("group", name), fits_it_first) if name in self._study.groups else some()

    def gets_wave(self, day: int) -> Claim:
        def make() -> Claim:
            study = self._study
            screened_in = [some(*map(self.in_group, study.groups))] if day and study.groups else []
            when = next(wave.when for wave in study.waves if wave.day == day)
            return every(*screened_in, self.holds(when, day - 1))

        return self._once(("wave", day), make)

    def gets_part(self, name: str, day: int) -> Claim:
        def make() -> Claim:
            return every(self.gets_wave(day), self.holds(self._study.parts[name].who_gets_it, day))

        return self._once(("part", name, day), make)

    def can(self, claim: Claim) -> bool | None:
        """None if there are too many cases to tell."""
        least, most = self._search([(1, claim)])
        return bool(most) if least == most else None

    def most(self, weighted: Iterable[tuple[Weight, Claim]]) -> Weight:
        """The largest sum of the weights whose claims hold together, or else an upper bound."""
        most: Weight = self._search(list(weighted))[1]
        return most

    def _once(self, key: Hashable, make: Callable[[], Claim]) -> Claim:
        if key not in self._made:
            self._made[key] = self._test(("unexamined", key), (True, False), bool)
            if self._depth < _DEEPEST:
                self._depth += 1
                if (claim := make()).height <= _TALLEST:
                    self._made[key] = claim
                self._depth -= 1
        return self._made[key]

    def _test(
        self, variable: Hashable, values: Iterable[Any], accepts: Callable[[Any], object]
    ) -> Claim:
        self._values[variable].update(dict.fromkeys(values))
        return _Test(variable, accepts)

    def _reading(self, test: Condition, today: int) -> Claim:
        day = test.day_read(replace(self._file, day=today))
        if day is None or day > today:
            return some()
        sources = test.sources(self._file.waves.get(day, ()), self._file)
        given = some(*(self.gets_part(name, day) for name in sources))
        item = self._study.item_of(test)
        if item and item.when:
            key = ("question", test.part, test.name, day)
            given = every(given, self._once(key, lambda: self.holds(item.when, day)))
        variable = (test.part, test.name, day, item is None)
        if item and item.several:
            ticked = (self._test((*variable, n), (True, False), bool) for n in test.is_ or ())
            return every(given, some(*ticked))
        values = [*values_to_try(self._study, test), *[None] * self._skipping]
        return every(given, self._test(variable, values, test.accepts))

    def _with_midpoints(self, variable: Hashable) -> list[Any]:
        values = list(self._values[variable])
        ends = sorted(value for value in values if isinstance(value, float))
        return values + [low / 2 + high / 2 for low, high in pairwise(ends)]

    def _search(self, weighted: Sequence[tuple[Any, Claim]]) -> tuple[Any, Any]:
        """The largest sum that it found, and the largest that it could not rule out."""
        best = 0
        cases: list[tuple[Any, dict[Hashable, Any]]] = [(sum(w for w, _ in weighted), {})]
        while cases and self._steps > 0:
            bound, chosen = cases.pop()
            if bound <= best:
                continue
            known: dict[Claim, Any] = {}
            outcomes = [(weight, self._outcome(claim, chosen, known)) for weight, claim in weighted]
            best = max(best, sum(weight for weight, outcome in outcomes if outcome is True))
            bound = sum(weight for weight, outcome in outcomes if outcome is not False)
            if waiting := next((each for _, each in outcomes if isinstance(each, _Test)), None):
                values = self._with_midpoints(waiting.variable)
                cases += [(bound, chosen | {waiting.variable: value}) for value in values]
                self._steps -= len(values)
        return best, max([best, *(bound for bound, _ in cases)])

    def _outcome(
        self, claim: Claim, chosen: dict[Hashable, Any], known: dict[Claim, Any]
    ) -> bool | _Test:
        """Or else a test whose variable has to be chosen first."""
        self._steps -= 1
        if isinstance(claim, _Test):
            return (
                bool(claim.accepts(chosen[claim.variable])) if claim.variable in chosen else claim
            )
        if claim not in known:
            result: bool | _Test = not claim.decisive
            for each in claim.claims:
                outcome = self._outcome(each, chosen, known)
                if outcome is claim.decisive:
                    result = outcome
                    break
                if isinstance(outcome, _Test) and not isinstance(result, _Test):
                    result = outcome
            known[claim] = result != claim.negated if isinstance(result, bool) else result
        found: bool | _Test = known[claim]
        return found


def span_of(study: "StudyFile", test: Condition) -> tuple[float, float]:
    """The least and the most that the tested number can be."""
    if item := study.item_of(test):
        return _span_of_item(item)
    sources = test.sources(study.parts, study.facts_on(0))
    spans = [study.parts[name].range_of_measure(test.name) for name in sources]
    if len(spans) == 1:
        return spans[0]
    return sum(min(0, low) for low, _ in spans), sum(max(0, high) for _, high in spans)


def _span_of_item(item: Item) -> tuple[float, float]:
    if item.options:
        return min(item.options), max(item.options)
    return (
        -inf if item.minimum is None else item.minimum,
        inf if item.maximum is None else item.maximum,
    )


def values_to_try(study: "StudyFile", test: Condition) -> list[Any]:
    """Options are whole numbers. Floats stand for a range, all of which lies between them."""
    if (item := study.item_of(test)) and item.options:
        return list(item.options)
    if labels := [each for each in test.is_ or () if isinstance(each, str)]:
        return [*labels, ""]
    low, high = span_of(study, test)
    named = [float(each) for each in (*test.bounds.values(), *(test.is_ or ()))]
    around = (each + step * (1 + abs(each)) for each in named for step in (-1, 0, 1))
    return list(dict.fromkeys(float(min(high, max(low, each))) for each in around))
