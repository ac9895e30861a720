"""The controls that a form is made of. Each knows what the file holds and what was typed.

A control that still shows what it was drawn with gives back the file's own value, however that is
written. So a form that is saved unchanged changes nothing. None stands for a key that is not set.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from cuewave.core.pasted_text import with_lines_kept
from cuewave.study.forms import labels
from cuewave.study.forms.typed import as_typed
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place


@dataclass
class FormContext:
    """What all the controls of one form share."""

    study: StudyFile
    sent: Mapping[str, list[str]] = field(default_factory=dict)
    others: Mapping[str, StudyFile] = field(default_factory=dict)
    """The other studies that the researcher may see."""
    pages: Sequence[str] = ()
    """Of the experiment that the form is about."""
    focus: str = ""
    """The control that a button has just added or moved."""
    subjects: Sequence["Option"] = ()
    """What a condition can test, once the first of them has listed it."""

    def one(self, name: str) -> str:
        return self.sent.get(name, [""])[-1]


@dataclass(frozen=True)
class Slot:
    context: FormContext
    name: str
    key: str = ""
    label: str = ""
    help: str = ""
    stored: Any = None
    default: Any = None
    required: bool = False
    currency: str = ""

    @property
    def present(self) -> Any:
        return self.default if self.stored is None else self.stored

    def within(self, step: str, label: str = "", stored: Any = None, **more: Any) -> "Slot":
        inner = Slot(self.context, f"{self.name}.{step}", self.key, label, "", stored)
        return replace(inner, currency=self.currency, **more)


class Control:
    kind: ClassVar[str]

    def __init__(self, slot: Slot) -> None:
        self.slot, self.name, self.label, self.help = slot, slot.name, slot.label, slot.help
        self.errors: list[str] = []
        self.hidden = False
        self.redraws = False
        """Other controls depend on it."""

    @property
    def children(self) -> Sequence["Control"]:
        return ()

    @property
    def changed(self) -> bool:
        return any(child.changed for child in self.children)

    def read(self) -> Any:
        raise NotImplementedError

    def value(self) -> Any:
        """What can't be read is noted as an error, and stays as it was."""
        try:
            value = self.read() if self.changed or self.slot.stored is None else self.slot.stored
            if value is None and self.slot.required:
                raise ValueError("Fill this in.")
        except ValueError as error:
            self.complain(str(error))
            return self.slot.stored
        return value

    def complain(self, message: str) -> None:
        """The first complaint is the cause, and later ones follow from it."""
        self.errors = self.errors or [message]

    def caution(self) -> str:
        """What to check after a change that is valid, but may not be what was meant."""
        return ""

    def at(self, place: Place) -> "Control":
        """The nearest control to that place in its value."""
        return self

    def walk(self) -> Iterator["Control"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def needs_showing(self) -> bool:
        focus = self.slot.context.focus
        return any(each.errors or each.name == focus for each in self.walk())


def _as_sent(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


class Box(Control):
    """Something to type in."""

    kind = "box"

    def __init__(
        self,
        slot: Slot,
        parse: Callable[[str], Any] = str,
        show: Callable[[Any], str] = as_typed,
        *,
        blank: Any = None,
        rows: int = 1,
        size: str = "long",
        unit: str = "",
    ) -> None:
        super().__init__(slot)
        self.parse, self.blank, self.size, self.unit = parse, blank, size, unit
        self.shown = "" if slot.present is None else _as_sent(show(slot.present))
        self.typed = _as_sent(slot.context.sent.get(self.name, [self.shown])[-1])
        self.rows = rows if rows == 1 and "\n" not in self.typed else self._height(rows)
        self.suggestions: Mapping[str, str] = {}

    def _height(self, least: int) -> int:
        return min(max(least, sum(1 + len(line) // 70 for line in self.typed.split("\n"))), 24)

    @property
    def changed(self) -> bool:
        return self.typed.strip() != self.shown.strip()

    def read(self) -> Any:
        if not self.changed:
            return self.slot.stored
        return self.parse(self.typed.strip()) if self.typed.strip() else self.blank


def prose(slot: Slot, rows: int) -> Box:
    return Box(slot, lambda typed: with_lines_kept(typed, slot.present or ""), blank="", rows=rows)


def lines(slot: Slot, tidy: Callable[[list[str]], list[Any]] = list) -> Box:
    """A list, with an entry on each line."""
    stored = slot.present if isinstance(slot.present, list) else []
    by_line = {" ".join(as_typed(each).split()): each for each in stored}

    def show(entries: Any) -> str:
        return "\n".join(" ".join(as_typed(each).split()) for each in stored)

    def parse(typed: str) -> list[Any]:
        entries = tidy([line.strip() for line in typed.splitlines() if line.strip()])
        return [by_line.get(each, each) if isinstance(each, str) else each for each in entries]

    return Box(slot, parse, show, blank=[], rows=max(3, min(len(stored) + 1, 24)))


@dataclass(frozen=True)
class Option:
    value: Any
    label: str
    heading: str = ""

    @cached_property
    def token(self) -> str:
        return " ".join(as_typed(self.value).split())


class Choice(Control):
    """A value that is not on offer is offered too, or a browser would replace it."""

    kind = "choice"
    several = False

    def __init__(self, slot: Slot, options: Sequence[Option]) -> None:
        super().__init__(slot)
        present = slot.present
        self.present = present if isinstance(present, list) else [present]
        if self.several and present is None:
            self.present = []
        held = [Option(each, as_typed(each) or "Choose…") for each in self.present]
        self.shown = [each.token for each in held]
        offered = {each.token for each in options}
        self.options = [*(each for each in held if each.token not in offered), *options]
        sent = slot.context.sent.get(self.name, self.shown)
        self.chosen = [each.token for each in self.options if each.token in sent]
        if not (self.chosen or self.several):
            self.chosen = self.shown

    @property
    def changed(self) -> bool:
        return set(self.chosen) != set(self.shown)

    @property
    def picked(self) -> list[Any]:
        values = {each.token: each.value for each in self.options}
        in_order = dict.fromkeys([*self.shown, *self.chosen])
        return [values[token] for token in in_order if token in self.chosen]

    def read(self) -> Any:
        return self.picked[0] if self.changed else self.slot.stored


class Ticks(Choice):
    kind = "ticks"
    several = True
    none_is_unset = False

    def read(self) -> Any:
        if not self.changed:
            return self.slot.stored
        return self.picked or (None if self.none_is_unset else [])


class Tick(Control):
    kind = "tick"

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        self.was = slot.present in (True, "true")
        self.on = "on" in slot.context.sent.get(self.name, ["on"] * self.was)

    @property
    def changed(self) -> bool:
        return self.on != self.was

    def read(self) -> Any:
        return self.on if self.changed or self.slot.required else self.slot.stored


class Fields(Control):
    """A table. Its keys that have no control stay as they are."""

    kind = "fields"

    def __init__(self, slot: Slot, fields: Mapping[str, Control]) -> None:
        super().__init__(slot)
        self.fields = dict(fields)

    @property
    def children(self) -> Sequence[Control]:
        return list(self.fields.values())

    def shown(self, *, rare: bool) -> list[Control]:
        return [each for key, each in self.fields.items() if (key in labels.RARE) == rare]

    def read(self) -> Any:
        if not (self.changed or self.slot.required):
            return self.slot.stored
        values = {key: control.value() for key, control in self.fields.items()}
        start = self.slot.present if isinstance(self.slot.present, dict) else {}
        return {key: value for key, value in (start | values).items() if value is not None}

    def at(self, place: Place) -> Control:
        inner = self.fields.get(str(place[0])) if place else None
        return inner.at(place[1:]) if inner and not inner.hidden else self

    def caution(self) -> str:
        """A rule's or group's `meaning` often quotes its threshold."""
        when, meaning = self.fields.get("when"), self.fields.get("meaning")
        if when and when.changed and isinstance(meaning, Box) and not meaning.changed:
            said = f"Check that “{meaning.shown[:120]}” still fits the condition that you changed."
            return said if meaning.shown else ""
        return ""

    def named_in(self, message: str) -> Control:
        """A fault of the whole table stands beside the first key that it names."""
        for marked, first, bare in re.findall(r"`(\w+)|^(\w+)|\b([a-z]+_\w+)", message):
            if (inner := self.at((marked or first or bare,))) is not self:
                return inner
        return self


class OptionalTable(Control):
    """A table that a tick brings in."""

    kind = "optional"

    def __init__(self, slot: Slot, inner: Callable[[Slot], Control]) -> None:
        super().__init__(slot)
        self.tick = Tick(slot.within("on", slot.label, slot.stored is not None, help=slot.help))
        self.inner = inner(replace(slot, required=True, label="", help=""))

    @property
    def children(self) -> Sequence[Control]:
        return (self.tick, self.inner) if self.tick.on else (self.tick,)

    def read(self) -> Any:
        return self.inner.value() if self.tick.on else None

    def at(self, place: Place) -> Control:
        return self.inner.at(place) if self.tick.on else self.tick
