"""Conditions that name what is not there, read what has not been asked yet, or can never hold."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from math import inf

from cuewave.parts.conditions import EVERY_PART, Condition, Item, conditions_in
from cuewave.study.model import StudyFile, Wave
from cuewave.study.possibilities import Claim, Possibilities, every, none, span_of, values_to_try
from cuewave.study.problems import Place, Problem
from cuewave.study.rules import Rule
from cuewave.study.screening import screening_parts


def unknown_names(study: StudyFile) -> Iterator[Problem]:
    """A file with any is refused. The other checks rest on there being none."""
    if study.waves[0].when:
        message = "day 0 is for everyone. To choose who goes on, use [groups] or a part's `when`."
        yield Problem(("waves", 0, "when"), message)
    for place, condition in conditions_in(study):
        for steps, test in condition.tests():
            if why := _why_meaningless(study, test):
                yield Problem((*place, *steps), why)


def _why_meaningless(study: StudyFile, test: Condition) -> str | None:
    if test.group:
        return _not_among(test.group, study.groups, "group")
    if test.level:
        return _not_among([test.level], study.counterbalance, "factor") or _not_among(
            test.is_ or (), study.counterbalance[test.level], "level"
        )
    if test.part not in (EVERY_PART, *study.parts):
        return _not_among([test.part], study.parts, "part")
    if test.day is not None and study.position_of(test.day) is None:
        return f"no wave is on day {test.day}."
    if test.measure:
        return _why_no_measure(study, test)
    if item := study.item_of(test):
        return _why_no_answer(test, item)
    askable = study.parts[test.part].askable()
    return f"{test.part} has no such question, or it takes free text. It has: {_listed(askable)}."


def _listed(names: Collection[object]) -> str:
    return ", ".join(map(str, names)) or "none"


def _not_among(named: Sequence[object], known: Collection[str], kind: str) -> str | None:
    missing = next((each for each in named if each not in known), None)
    return None if missing is None else f'there is no {kind} "{missing}". Known: {_listed(known)}.'


def _why_no_measure(study: StudyFile, test: Condition) -> str | None:
    parts = [study.parts[name] for name in test.sources(study.parts, study.facts_on(0))]
    columns = [column for part in parts for column in part.measure_columns()]
    kinds = {column.holds for column in columns if column.name == test.name}
    if not kinds and test.part == EVERY_PART:
        return "no part has this measure."
    if not kinds:
        names = _listed([column.name for column in columns])
        return f"{test.part} has no such measure. It has: {names}."
    if kinds == {"number"}:
        texts = any(isinstance(each, str) for each in test.is_ or ())
        return "this measure is a number, so leave out the quotes." if texts else None
    if study.item_of(test):
        return f'its wording may change, so test it as answer = "{test.measure}".'
    if test.part == EVERY_PART or not (test.is_ and all(isinstance(v, str) for v in test.is_)):
        return 'this measure is not a number. Test it for one part, with is = "…".'
    return None


def _why_no_answer(test: Condition, item: Item) -> str | None:
    options = "; ".join(
        f'{n} "{text[:40]}"' if text else str(n) for n, text in item.options.items()
    )
    if test.bounds and not item.ordered:
        return f"these options have no order, so name them with `is`. They are: {options}."
    for each in test.is_ or ():
        if item.options and each not in item.options:
            shown = f'"{each}"' if isinstance(each, str) else each
            return f"{shown} does not name one option of {test.answer}. They are: {options}."
        if isinstance(each, str):
            return "this answer is a number, so leave out the quotes."
    return None


def missing_prerequisites(study: StudyFile) -> Iterator[Problem]:
    """A part can't run at all without those that it builds on."""
    cases = Possibilities(study, skipping=True)
    for wave in study.waves:
        for name in wave.part_names:
            for needed in study.parts[name].prerequisites():
                if not study.parts[needed].written_when:
                    continue
                had = cases.gets_part(needed, wave.day if needed in wave.part_names else 0)
                if cases.can(every(cases.gets_part(name, wave.day), none(had))) is not False:
                    yield Problem(
                        ("parts", name),
                        f'on day {wave.day} some people would get this part without "{needed}", '
                        "which it needs. Give it the same `when`.",
                    )


@dataclass(frozen=True)
class _Moment:
    """When a condition is decided."""

    day: int
    whom: Claim
    """Who gets that far."""
    over: Collection[str]
    """The parts of that day that are surely over."""
    shuffled: Collection[str] = ()
    """Those that are over for only some people."""
    page: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a question, its form with the questions above it."""
    grouped: bool = True
    wave_begun: bool = True


def futile_conditions(study: StudyFile) -> Iterator[Problem]:
    """They block a launch."""
    cases, too_early = Possibilities(study), []
    uses = [
        (place, condition, *_moments(study, cases, place))
        for place, condition in conditions_in(study)
    ]
    for place, condition, moments, needs in uses:
        for steps, test in condition.tests() if moments else ():
            reasons = [_why_too_early(study, test, moment) for moment in moments]
            if (any if needs == "every" else all)(reasons):
                too_early.append(Problem((*place, *steps), next(filter(None, reasons))))
    yield from too_early
    if not too_early:
        yield from _unreachable_groups(study, cases)
        for place, condition, moments, _ in uses:
            yield from _never(study, cases, place, condition, moments)
        yield from _empty_waves(study)
        yield from _idle_rules(study)


def _moments(study: StudyFile, cases: Possibilities, place: Place) -> tuple[list[_Moment], str]:
    """And whether what the condition reads must be there at every one of them, or at some."""

    def after(wave: Wave, *, grouped: bool = True) -> _Moment:
        return _Moment(wave.day, cases.gets_wave(wave.day), wave.part_names, grouped=grouped)

    match place:
        case ("groups", *_):
            return [after(study.waves[0], grouped=False)], "every"
        case ("waves", int(index), *_):
            return [_Moment(study.waves[index].day, every(), (), wave_begun=False)], "every"
        case ("rules", int(index), *_):
            rule = study.rules[index]
            waves = (wave for wave in study.waves if rule.applies_on(wave.day))
            return [after(wave) for wave in waves if study.is_in_force(rule)], "some"
        case ("parts", str(name), *within):
            listing = (wave for wave in study.waves if name in wave.part_names)
            return [_in_part(study, cases, wave, name, within) for wave in listing], "every"
    return [after(wave) for wave in study.waves], "some"


def _in_part(
    study: StudyFile, cases: Possibilities, wave: Wave, name: str, within: Sequence[str | int]
) -> _Moment:
    before = list(takewhile(lambda stage: name not in stage, wave.groups))
    over = {each for stage in before for each in stage}
    shuffled = set(wave.groups[len(before)]) - {name}
    grouped = wave.day > 0 or name not in screening_parts(study)
    whom, page = cases.gets_part(name, wave.day), {}
    match within:
        case ["when"]:
            part = study.parts[name]
            whom = every(cases.gets_wave(wave.day), cases.holds(part.at_levels, wave.day))
        case ["questions", int(index), *_]:
            page = {name: [q.name for q in getattr(study.parts[name], "questions", ())[:index]]}
    return _Moment(wave.day, whom, over, shuffled, page, grouped)


def _last_day(moment: _Moment) -> int:
    return moment.day if moment.wave_begun else moment.day - 1


def _why_too_early(study: StudyFile, test: Condition, moment: _Moment) -> str | None:
    if test.group and not moment.grouped:
        return "Nobody has a group yet here: it is decided after the last part that groups read."
    if not test.part:
        return None
    facts, subject = study.facts_on(_last_day(moment)), test.measure or test.answer
    day = test.day_read(facts)
    if day is None or day > facts.day:
        when = "by" if moment.wave_begun else "before"
        which = subject if day is None else f"{subject} of day {day}"
        return f"This reads {which}, which has not been asked {when} day {moment.day}."
    sources = test.sources(facts.waves[day], facts)
    if not sources:
        return f"Day {day} does not give {subject}."
    for name in (each for each in sources if day == moment.day and each not in moment.over):
        if name in moment.shuffled:
            return f"On day {day}, {name} is shuffled with this part, so it may come later."
        if name not in moment.page or test.measure:
            return f"On day {day}, {name} is not over yet here, so {subject} is unknown."
        if test.name not in moment.page[name]:
            return f"This reads {subject}, which is not above this question. Move it up."
    return None


def _never(
    study: StudyFile,
    cases: Possibilities,
    place: Place,
    condition: Condition,
    moments: Sequence[_Moment],
) -> Iterator[Problem]:
    """Names the innermost piece that can't hold, also where the rest of an `any` can."""
    if not moments or not any(cases.can(moment.whom) is not False for moment in moments):
        return
    inner = [
        problem
        for index, each in enumerate(condition.inner)
        for problem in _never(
            study, cases, (*place, "any" if condition.any else "all", index), each, moments
        )
    ]
    yield from inner
    claims = (every(m.whom, cases.holds(condition, _last_day(m))) for m in moments)
    if not inner and all(cases.can(claim) is False for claim in claims):
        yield Problem(place, f"This can never hold: {_why_never(study, condition)}.")


def _unreachable_groups(study: StudyFile, cases: Possibilities) -> Iterator[Problem]:
    for name, group in study.groups.items():
        if cases.can(cases.holds(group.when, 0)) and cases.can(cases.in_group(name)) is False:
            message = "Everyone who fits this group fits an earlier one, and goes there."
            yield Problem(("groups", name, "when"), message)


def _why_never(study: StudyFile, condition: Condition) -> str:
    if condition.inner:
        return "nobody who gets this far can meet all of these at once"
    if not condition.part:
        return f"nobody who gets this far has that {'level' if condition.level else 'group'}"
    subject = condition.measure or condition.answer
    values = values_to_try(study, condition)
    if condition.above is not None and condition.below is not None:
        low, high = span_of(study, condition)
        between = (max(low, condition.above) + min(high, condition.below)) / 2
        values += [between] * (isinstance(values[0], float) and low <= between <= high)
    if any(map(condition.accepts, values)):
        return f"nobody who gets this far was asked for {subject}, or could have that value"
    low, high = span_of(study, condition)
    if (low, high) == (-inf, inf):
        return "no number lies in that range"
    ends = [f"from {low:g}"] * (low > -inf) + [f"up to {high:g}"] * (high < inf)
    return f"{subject} runs {' '.join(ends)}, and has no such value"


def _empty_waves(study: StudyFile) -> Iterator[Problem]:
    cases = Possibilities(study, skipping=True)
    for index, wave in enumerate(study.waves[1:], 1):
        if any(study.parts[name].written_when for name in wave.part_names):
            parts = (cases.gets_part(name, wave.day) for name in wave.part_names)
            if cases.can(every(cases.gets_wave(wave.day), none(*parts))):
                yield Problem(
                    ("waves", index, "parts"),
                    "Someone could be invited and paid, and get none of these parts. That "
                    "includes anyone for whom a tested value is unknown. Give the wave a part that "
                    "is for everyone, or a `when` with `any` of its parts' conditions.",
                )


def _idle_rules(study: StudyFile) -> Iterator[Problem]:
    for index, rule in enumerate(study.rules):
        waves = (wave for wave in study.waves if rule.applies_on(wave.day))
        if rule.when and study.is_in_force(rule) and rule.readings:
            facts = study.facts_on(0)
            if not any(rule.own_readings(wave.day, wave.part_names, facts) for wave in waves):
                message = (
                    "No wave in its `days` gives a part that it reads, so it would judge nobody."
                )
                yield Problem(("rules", index, "when"), message)


def rules_that_never_fail(study: StudyFile) -> Iterator[str]:
    """Those with a `measure` and a threshold. They have always been accepted, so block nothing."""
    for rule in study.rules_in_force:
        if _is_out_of_reach(study, rule):
            yield f"The rule {rule.name} can never fail: {_why_never(study, rule.condition)}."


def _is_out_of_reach(study: StudyFile, rule: Rule) -> bool:
    test = rule.condition
    return not (rule.when or any(map(test.accepts, values_to_try(study, test))))
