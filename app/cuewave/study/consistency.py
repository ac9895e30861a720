"""Faults that lie between the tables of a study file. A file with any of them is refused."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise

from cuewave.core.money import format_amount
from cuewave.parts.conditions import EVERY_PART
from cuewave.study.condition_checks import missing_prerequisites, unknown_names
from cuewave.study.model import StudyFile
from cuewave.study.platforms import platform_faults
from cuewave.study.problems import Place, Problem
from cuewave.study.rules import Rule
from cuewave.study.sentences import sentence_faults


def faults(study: StudyFile, files: frozenset[str]) -> Iterator[Problem]:
    if in_waves := list(_wave_faults(study)):
        yield from in_waves
    elif in_conditions := list(unknown_names(study)):
        yield from in_conditions
    elif in_parts := list(_part_faults(study, files)):
        yield from in_parts
    else:
        yield from missing_prerequisites(study)
        yield from _rule_faults(study)
        yield from _alert_faults(study)
        yield from _implausible_amounts(study)
        yield from platform_faults(study)
        yield from sentence_faults(study)


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]


def _wave_faults(study: StudyFile) -> Iterator[Problem]:
    if study.waves[0].day != 0:
        yield Problem(("waves", 0, "day"), "the first wave must be day 0.")
    for index, (before, wave) in enumerate(pairwise(study.waves), 1):
        if wave.day <= before.day:
            yield Problem(("waves", index, "day"), f"it must be later than day {before.day}.")
    shared_codes = _repeated(wave.completion_code for wave in study.waves if wave.completion_code)
    for index, wave in enumerate(study.waves):
        if wave.completion_code in shared_codes:
            yield Problem(("waves", index, "completion_code"), "each wave needs its own code.")
        for name in _repeated(wave.part_names):
            yield Problem(
                ("waves", index, "parts"),
                f'"{name}" is listed twice. To give it again, copy it under another name.',
            )
        for name in wave.part_names:
            if name not in study.parts:
                yield Problem(
                    ("waves", index, "parts"),
                    f"there is no [parts.{name}]. The parts are {', '.join(study.parts)}.",
                )


def _part_faults(study: StudyFile, files: frozenset[str]) -> Iterator[Problem]:
    for factor, levels in study.counterbalance.items():
        if _repeated(levels):
            yield Problem(("counterbalance", factor), "list each level once.")
    for index, wave in enumerate(study.waves):
        for group in wave.groups:
            for name in group:
                for needed in set(study.parts[name].prerequisites()) & set(group):
                    message = f"{name} must follow {needed}, so they can't be shuffled together."
                    yield Problem(("waves", index, "parts"), message)
    for name, part in study.parts_in_use.items():
        for factor, level in part.only_when.items():
            if level not in study.counterbalance.get(factor, ()):
                yield Problem(
                    ("parts", name, "only_when"),
                    f'[counterbalance] has no factor {factor} with the level "{level}".',
                )
        for message in part.faults(study.outline(name, files)):
            yield Problem(("parts", name), message)


def _rule_faults(study: StudyFile) -> Iterator[Problem]:
    sets = sorted({rule.set for rule in study.rules if rule.set})
    if sets and study.rule_set not in sets:
        yield Problem(("rule_set",), f"choose one of the rules' sets: {', '.join(sets)}.")
    repeated = _repeated(rule.name for rule in study.rules_in_force)
    for index, rule in enumerate(study.rules):
        if rule.name in repeated and study.is_in_force(rule):
            yield Problem(("rules", index, "name"), "another rule has this name; rename one.")
        for day in rule.days or ():
            if study.position_of(day) is None:
                yield Problem(("rules", index, "days"), f"no wave is on day {day}.")
        if rule.when:
            continue
        if not rule.sources(study.parts):
            yield Problem(("rules", index, "measure"), _no_such_measure(study, rule.condition.part))
        elif message := _why_unusable(study, rule):
            yield Problem(("rules", index, "measure"), message)


def _why_unusable(study: StudyFile, rule: Rule) -> str | None:
    sources, waves = rule.sources(study.parts), study.facts_on(0).waves
    given = (name in waves[day] for day in waves if rule.applies_on(day) for name in sources)
    if study.is_in_force(rule) and not any(given):
        return "no wave that this rule applies to gives that part, so it would judge nobody."
    test, (threshold,) = rule.condition, rule.condition.bounds.values()
    for name in sources:
        columns = study.parts[name].measure_columns()
        column = next(column for column in columns if column.name == test.name)
        if column.holds != "number":
            return "a rule needs a measure that is a number."
        if column.unit == "share" and test.part != EVERY_PART and threshold > 1:
            return f"this is a share from 0 to 1: write {threshold / 100:g} for {threshold:g}%."
    return None


def _no_such_measure(study: StudyFile, part: str) -> str:
    if part == EVERY_PART:
        return "no part has this measure. Correct it, or remove the rule."
    if part not in study.parts:
        return f"there is no [parts.{part}]. Correct it, or remove the rule."
    names = ", ".join(column.name for column in study.parts[part].measure_columns())
    return f"{part} has no such measure. It has: {names or 'none'}."


def _alert_faults(study: StudyFile) -> Iterator[Problem]:
    repeated = _repeated(alert.name for alert in study.alerts)
    for index, alert in enumerate(study.alerts):
        if alert.name in repeated:
            yield Problem(("alerts", index, "name"), "another alert has this name; rename one.")
        if alert.misnames_a_part(study.parts):
            message = f'"{alert.show}" is not a text part. Name one, or write the help here.'
            yield Problem(("alerts", index, "show"), message)


def _implausible_amounts(study: StudyFile) -> Iterator[Problem]:
    pay = study.pay
    amounts: list[tuple[Place, Decimal, str]] = [
        (("waves", index, setting), getattr(wave, setting), pay.currency)
        for index, wave in enumerate(study.waves)
        for setting in ("base_pay", "retention_bonus")
    ]
    for name, part in study.parts_in_use.items():
        amounts += [(("parts", name), *pay.convert(a)) for a in part.largest_awards(study.parts)]
    for place, amount, currency in amounts:
        if currency == pay.currency and amount > pay.largest_amount:
            yield Problem(
                place,
                f"this would pay one person {format_amount(amount, currency)}. Amounts are in "
                f"whole {currency}, not hundredths. If you mean it, raise `largest_amount` "
                "under [pay].",
            )
