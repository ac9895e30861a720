"""Conditions in plain words, for the researcher."""

from collections.abc import Iterator
from typing import NamedTuple

from cuewave.parts.conditions import EVERY_PART, Comparison, Condition, Facts, Item
from cuewave.parts.form import Form
from cuewave.study.model import StudyFile

_BOUNDS = {
    Comparison.ABOVE: "above {}",
    Comparison.AT_LEAST: "{} or more",
    Comparison.BELOW: "below {}",
    Comparison.AT_MOST: "{} or less",
}
_LONGEST_QUOTE = 80


class Said(NamedTuple):
    what: str
    when: str


def in_words(condition: Condition, study: StudyFile) -> str:
    """A clause, such as "gad7.total is from 5 to 9"."""
    if condition.inner:
        clauses = (
            f"({in_words(each, study)})" if len(each.inner) > 1 else in_words(each, study)
            for each in condition.inner
        )
        return (", or " if condition.any else ", and ").join(clauses)
    if condition.group:
        return f"the person's group is {' or '.join(condition.group)}"
    item = study.item_of(condition)
    verb = "includes" if item and item.several else "is"
    return f"{_subject(condition, item)} {verb} {_values(condition, item)}"


def _subject(test: Condition, item: Item | None) -> str:
    if test.level:
        return f"the person's level of {test.level}"
    subject = f"{test.part}.{test.name}"
    if test.part == EVERY_PART:
        subject = f"the sum of every part's {test.name}"
    elif item:
        subject = f"the answer to {subject}" + f" ({_quoted(item.label)})" * bool(item.label)
    return subject if test.day is None else f"{subject} on day {test.day}"


def _values(test: Condition, item: Item | None) -> str:
    options = item.options if item else {}
    if test.is_:
        texts = ((each, options.get(each) if isinstance(each, int) else "") for each in test.is_)
        return " or ".join(_quoted(text) if text else str(each) for each, text in texts)

    if test.at_least is not None and test.at_most is not None:
        return f"from {_value(test.at_least, item)} to {_value(test.at_most, item)}"
    bounds = test.bounds
    return " but ".join(
        _BOUNDS[key].format(_value(bounds[key], item)) for key in _BOUNDS if key in bounds
    )


def readings_in_words(condition: Condition, study: StudyFile, facts: Facts) -> list[str]:
    """What one person gave, for each answer or measure that it reads and that is known."""
    said = []
    for _, test in condition.tests():
        if test.part and (value := test.value(facts)) is not None:
            item = study.item_of(test)
            values = sorted(value) if isinstance(value, frozenset) else [value]
            shown = " and ".join(_value(each, item) for each in values)
            said.append(f"{_subject(test, item)} is {shown}")
    return list(dict.fromkeys(said))


def _value(value: float | str, item: Item | None) -> str:
    if isinstance(value, str):
        return _quoted(value)
    text = item.options.get(int(value)) if item and value == int(value) else None
    return f"{value:.12g}" + (f" ({_quoted(text)})" if text else "")


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line if len(line) <= _LONGEST_QUOTE else line[: _LONGEST_QUOTE - 1] + '…'}”"


def rules_in_words(study: StudyFile) -> dict[str, str]:
    """By name, when each fails."""
    return {rule.name: in_words(rule.condition, study) for rule in study.rules_in_force}


def conditions_in_words(study: StudyFile) -> list[Said]:
    """All that gives people different studies, or judges them."""
    return [Said(what, in_words(when, study)) for what, when in _uses(study) if when]


def _uses(study: StudyFile) -> Iterator[tuple[str, Condition | None]]:
    yield from ((f"Someone fits the group {name}", g.when) for name, g in study.groups.items())
    yield from ((f"Day {wave.day} is offered", wave.when) for wave in study.waves)
    for name, part in study.parts_in_use.items():
        yield f"The part {name} is given", part.who_gets_it
        for question in part.questions if isinstance(part, Form) else ():
            yield f"The question {name}.{question.name} is asked", question.when
            yield f"The session goes on after {name}", question.eligibility(name)
    yield from ((f"The alert {alert.name} is raised", alert.when) for alert in study.alerts)
    yield from ((f"The rule {rule.name} fails", rule.condition) for rule in study.rules_in_force)
