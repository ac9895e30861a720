"""A condition, as rows that each read "this is so and so", joined by all or any."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from cuewave.parts.conditions import EVERY_PART, MAX_NESTING, Comparison, Condition, Item
from cuewave.study.forms import typed
from cuewave.study.forms.controls import Box, Choice, Control, Option, Slot, Ticks
from cuewave.study.forms.listings import Listing
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place
from cuewave.study.toml_edits import Rows

_JOINS = ("all", "any")
_AMONG, _IS = "among", "is"
_USUAL = {
    "at_least": "is at least",
    "above": "is above",
    "at_most": "is at most",
    "below": "is below",
    "at_least at_most": "is from … to",
}
_RANGES = {
    "above below": "is above … and below",
    "above at_most": "is above … and at most",
    "at_least below": "is at least … and below",
}
_LONGEST_OPTION = 70
_MOST_IN_EVERY_LIST = 500


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_OPTION else f"{line[: _LONGEST_OPTION - 1]}…"


def _subjects(study: StudyFile) -> Iterator[Option]:
    if study.groups:
        yield Option("group", "The person's group", "The person")
    for factor in study.counterbalance:
        yield Option(f"level {factor}", f"Their level of {factor}", "The person")
    owners: dict[str, int] = {}
    for name, part in study.parts.items():
        items = part.askable()
        for column in part.measure_columns():
            owners[column.name] = owners.get(column.name, 0) + (column.holds == "number")
            if column.name not in items and not part.gives_consent:
                words = _short(f"{name} {column.name}: {column.meaning}")
                yield Option(f"measure {name}.{column.name}", words, name)
        for question, item in items.items():
            words = f"{name} {'item ' * question.isdigit()}{question}: {item.label}"
            yield Option(f"answer {name}.{question}", _short(words).rstrip(":"), name)
    for measure, count in owners.items():
        if count > 1 or (count and measure == "attention_penalty"):
            words = f"The sum of every part's {measure}"
            yield Option(f"measure {EVERY_PART}.{measure}", words, "All parts together")


def _on_offer(slot: Slot) -> Sequence[Option]:
    """A long study's whole list, in each of its rules, would make a page of many megabytes. So a
    test that is set lists its own part's subjects there, until another part is asked for."""
    context = slot.context
    subjects = context.subjects = context.subjects or list(_subjects(context.study))
    if len(subjects) <= _MOST_IN_EVERY_LIST or not slot.stored:
        return subjects
    wanted = context.one(slot.name) if slot.name in context.sent else slot.stored
    heading = next((each.heading for each in subjects if each.value == wanted), None)
    if heading is None:
        return [Option(None, "Choose…"), *subjects]
    return [
        *(each for each in subjects if each.heading == heading),
        Option(None, "Something else…"),
    ]


class Test(Control):
    kind = "test"

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        study, held = slot.context.study, slot.stored or {}
        kinds = (key for key in ("measure", "answer", "level") if key in held)
        was = next((f"{key} {held[key]}" for key in kinds), "group" if held else None)
        what = slot.within("what", "What to test", was)
        self.subject = Choice(what, _on_offer(what))
        self.subject.redraws = True
        picked: str = self.subject.picked[0] or ""
        self.about, _, self.target = picked.partition(" ")
        if self.subject.changed:
            held = {key: held[key] for key in (*Comparison, "day") if key in held}
        part, _, measure = self.target.partition(".")
        source = study.parts.get(part) if self.about != "level" else None
        item = source.askable().get(measure) if source and self.about == "answer" else None
        columns = {each.name: each for each in source.measure_columns()} if source else {}
        column = columns.get(measure) if self.about == "measure" else None
        self.is_text = bool(column and column.holds != "number")
        self.is_share = bool(column and column.unit == "share")

        options, wanted = self._options(study, item), self._wanted(held, item)
        bounds = [key for key in ("above", "at_least", "below", "at_most") if key in held]
        has_order = not (self.is_text or (options and not (item and item.ordered)))
        hows = dict(_USUAL) if has_order else {}
        hows |= {how: words for how, words in _RANGES.items() if how == " ".join(bounds)}
        hows |= {_AMONG: "is one of"} if options else {_IS: "is exactly"}
        how = " ".join(bounds) if bounds else list(hows)[-1 if wanted or options else 0]
        how = how if how in hows else list(hows)[-1]
        self.how = Choice(
            slot.within("how", "Comparison", how), [*map(Option, hows, hows.values())]
        )
        self.how.redraws, self.keys = True, self.how.picked[0].split()

        self.values: list[Control] = []
        if self.keys == [_AMONG]:
            self.values.append(Ticks(slot.within("among", "Which", wanted), options))
        elif self.keys == [_IS]:
            self.values.append(self._exactly(slot.within("value", "Value", wanted)))
        else:
            numbers = [held[key] for key in bounds]
            for n, (step, label) in enumerate([("value", "Value"), ("to", "Upper value")]):
                if n < len(self.keys):
                    inner = slot.within(step, label, numbers[n] if n < len(numbers) else None)
                    self.values.append(Box(inner, self._number, size="short"))
        days = [Option(wave.day, f"day {wave.day}") for wave in study.waves]
        self.day = Choice(
            slot.within("day", "As measured on", held.get("day")),
            [Option(None, "the latest day"), *days],
        )
        self.day.hidden = self.about not in ("measure", "answer") or len(days) < 2
        self.legend = "; ".join(each.label for each in options) if self.keys != [_AMONG] else ""

    def _options(self, study: StudyFile, item: Item | None) -> list[Option]:
        if item:
            return [Option(n, _short(f"{n}: {t}").rstrip(":")) for n, t in item.options.items()]
        levels = study.counterbalance.get(self.target, []) if self.about == "level" else []
        return [Option(name, name) for name in (study.groups if self.about == "group" else levels)]

    @staticmethod
    def _wanted(held: dict[str, Any], item: Item | None) -> list[Any] | None:
        """The file may name an option by its wording."""
        if not held.keys() & {"is", "group"}:
            return None
        test = Condition.model_validate(held)
        if item:
            test.number_options(item)
        return test.is_ or test.group

    def _number(self, text: str) -> typed.Number:
        return typed.number(text, share=self.is_share)

    def _exactly(self, slot: Slot) -> Box:
        def parse(text: str) -> list[Any]:
            words = [each.strip() for each in text.split(";")]
            return words if self.is_text else typed.numbers(text, whole=True)

        return Box(slot, parse, lambda values: "; ".join(map(str, values)), size="short")

    @property
    def children(self) -> Sequence[Control]:
        return (self.subject, self.how, *self.values, self.day)

    def read(self) -> Any:
        if not self.about:
            raise ValueError("Choose what to test, or remove this row.")
        values = [each.value() for each in self.values]
        if any(value in (None, []) for value in values):
            if any(each.errors for each in self.values):
                return self.slot.stored or {}
            raise ValueError("Tick at least one." if self.keys == [_AMONG] else "Give the value.")
        if self.keys[0] in (_AMONG, _IS):
            wanted = values[0] if len(values[0]) > 1 else values[0][0]
            compared = {"group" if self.about == "group" else "is": wanted}
        else:
            compared = dict(zip(self.keys, values, strict=True))
        subject = {self.about: self.target} if self.target else {}
        day = self.day.picked[0] if self.about in ("measure", "answer") else None
        return subject | compared | ({} if day is None else {"day": day})


class Joined(Control):
    """With no rows it is not set, and with one it is that test."""

    kind = "condition"

    def __init__(self, slot: Slot, unset: str = "", depth: int = 1) -> None:
        super().__init__(slot)
        self.unset, self.may_nest = unset, depth < MAX_NESTING
        held = slot.stored or {}
        self.written = next((key for key in _JOINS if key in held), None)
        joins = [Option("all", "all of these hold"), Option("any", "any of these holds")]
        start = self.written or ("all" if depth == 1 else "any")
        self.join = Choice(slot.within("join", "When", start), joins)

        def row(inner: Slot) -> Control:
            is_new_join = inner.name.rpartition(".")[2].startswith("j")
            if self.may_nest and (is_new_join or (inner.stored or {}).keys() & _JOINS):
                return Joined(replace(inner, label="Joined tests"), depth=depth + 1)
            return Test(replace(inner, label=slot.label))

        tests = held[self.written] if self.written else [held] if held else None
        # A condition that has to be given starts with a row to fill in.
        tests = tests or ([None] * (1 if depth == 1 else 2) if slot.required else None)
        self.tests = Listing(slot.within("tests", "", tests, key="tests"), row, ordered=False)

    @property
    def children(self) -> Sequence[Control]:
        return (self.join, self.tests)

    def read(self) -> Any:
        rows = self.tests.rows
        tests = Rows((row.origin if self.written else None, row.control.value()) for row in rows)
        if len(tests) > 1:
            return {self.join.picked[0]: tests}
        if not tests and self.slot.required:
            raise ValueError("Add a test.")
        return (tests[0] or {}) if tests else None

    def at(self, place: Place) -> Control:
        rows = self.tests.rows
        if len(rows) == 1:
            return rows[0].control.at(place[2:] if place[:1] == (self.written,) else place)
        return self.tests.at(place[1:]) if place[1:] else self
