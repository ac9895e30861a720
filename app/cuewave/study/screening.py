"""Which group someone fits, and when in day 0 that is decided."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from cuewave.parts.conditions import Condition, Facts, conditions_in
from cuewave.study.condition_words import in_words
from cuewave.study.model import StudyFile
from cuewave.study.possibilities import Possibilities, every

# Any other part may read a person's levels in its own code.
_BLIND_TO_LEVELS = ("consent", "text", "form", "questionnaire", "mood")


@dataclass(frozen=True)
class Fit:
    group: str | None = None
    unknown: bool = False


def first_fit(file: StudyFile, facts: Facts) -> Fit:
    """Someone who might fit one group is not put into a later one, which they could spoil."""
    for name, group in file.groups.items():
        holds = group.when.holds(facts) if group.when else True
        if holds is not False:
            return Fit(name) if holds else Fit(unknown=True)
    return Fit()


def who_fits(file: StudyFile) -> dict[str, str]:
    """Each group in words, for researchers."""
    words = {}
    for name, group in file.groups.items():
        who = in_words(group.when, file) if group.when else "everyone else"
        words[name] = f"{group.meaning} ({who})" if group.meaning else who
    return words


def group_tests(file: StudyFile) -> list[Condition]:
    return [test for _, when in conditions_in(file.groups) for _, test in when.tests()]


def parts_read(file: StudyFile) -> set[str]:
    listed, facts = file.waves[0].part_names, file.facts_on(0)
    return {name for test in group_tests(file) for name in test.sources(listed, facts)}


def screening_parts(file: StudyFile) -> list[str]:
    """Day 0's parts that come before the group is decided: consent, the parts that the groups read,
    and all that lie between those or are shuffled with them."""
    if not file.groups:
        return []
    first = file.waves[0]
    consent = [name for name in first.part_names if file.parts[name].gives_consent][:1]
    needed, before = parts_read(file).union(consent), list[str]()
    for shuffled in first.groups:
        if needed.issubset(before):
            break
        before += shuffled
    return before


def factors_drawn_first(file: StudyFile) -> list[str]:
    """Those that the screening may depend on. The rest wait for the group, to be balanced in it."""
    parts = [file.parts[name] for name in screening_parts(file)]
    if not file.groups or any(part.type not in _BLIND_TO_LEVELS for part in parts):
        return list(file.counterbalance)
    tests = [test for _, when in conditions_in(parts) for _, test in when.tests()]
    read = {test.level for test in (*tests, *group_tests(file))}
    read.update(factor for part in parts for factor in part.only_when)
    return [factor for factor in file.counterbalance if factor in read]


def group_advice(file: StudyFile) -> Iterator[str]:
    """What may surprise, though it can be meant."""
    for factor in factors_drawn_first(file) if file.groups else ():
        yield (
            f"The screening may depend on the factor {factor}, so that is drawn on arrival, and is "
            "balanced over everyone but not within each group."
        )
    cases = Possibilities(file)
    fits = {name: cases.holds(group.when, 0) for name, group in file.groups.items() if group.when}
    for first, later in combinations(fits, 2):
        if cases.can(every(cases.in_group(first), fits[later])):
            yield (
                f"Someone can fit both the groups {first} and {later}. They count as {first}, "
                "which comes first, and are screened out if that is full."
            )
    overall, quotas = file.recruitment.capacity, [g.capacity or 0 for g in file.groups.values()]
    if overall and overall < sum(quotas):
        yield (
            f"The groups' capacities add up to {sum(quotas):,}, but recruitment stops at its own "
            f"`capacity` of {overall:,}, so they can't all fill."
        )
