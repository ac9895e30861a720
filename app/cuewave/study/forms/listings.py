"""The control for a list or table whose rows a researcher adds, moves and removes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cuewave.study.forms import labels
from cuewave.study.forms.controls import Box, Control, Fields, Slot
from cuewave.study.forms.typed import as_typed
from cuewave.study.problems import Place
from cuewave.study.toml_edits import Named, Rows

_MOST_ROWS = 2000
_MOST_UNFOLDED = 4


@dataclass
class Row:
    id: str
    origin: int | None
    control: Control
    key: Control | None = None
    """Its name, if the rows make a table."""

    @property
    def summary(self) -> tuple[str, str] | None:
        """For a row with so many controls that it is folded away: its name, and what it says."""
        fields = self.control.fields if isinstance(self.control, Fields) else {}
        if len(fields) <= _MOST_UNFOLDED:
            return None
        boxes = (self.key or fields.get("name"), fields.get("label") or fields.get("meaning"))
        name, says, its_set = (
            each.typed if isinstance(each, Box) else "" for each in (*boxes, fields.get("set"))
        )
        return name, f"({its_set} only) {says}" if its_set else says

    @property
    def is_brief(self) -> bool:
        """Without hints, its controls fit on a line."""
        return not any(each.help for each in self.control.walk())

    @property
    def is_open(self) -> bool:
        controls = filter(None, (self.key, self.control))
        return self.origin is None or any(each.needs_showing or each.changed for each in controls)


class Listing(Control):
    """Rows that can be added, moved and removed. The buttons send `do`, and the form is drawn
    again with all that was typed. A row's ID is the place that it has in the file, or n and a
    number for a new one."""

    kind = "listing"

    def __init__(
        self,
        slot: Slot,
        value: Callable[[Slot], Control],
        key: Callable[[Slot], Control] | None = None,
        *,
        ordered: bool = True,
    ) -> None:
        super().__init__(slot)
        self.noun, key_label, value_label = labels.row_labels(slot.key)
        self.ordered, self.is_named = ordered, key is not None
        held = slot.present or []
        self.held = list(held.items() if isinstance(held, dict) else enumerate(held))
        self.shown = [str(n) for n in range(len(self.held))]
        self.rows = []
        for row_id in self._after_the_button():
            origin = int(row_id) if row_id in self.shown else None
            name, stored = (None, None) if origin is None else self.held[origin]
            inner = slot.within(row_id, value_label, stored, required=True)
            named = key and key(slot.within(f"{row_id}._", key_label, name, required=True))
            self.rows.append(Row(row_id, origin, control := value(inner), named))
            if isinstance(control, Fields):
                control.label = ""

    def _after_the_button(self) -> list[str]:
        context = self.slot.context
        sent = context.one(self.name).split() if self.name in context.sent else self.shown
        ids = [each for each in dict.fromkeys(sent) if re.fullmatch("[nj]?[0-9]{1,4}", each)]
        verb, name, which, *_ = [*context.one("do").split(" "), "", ""]
        if name != self.name:
            return ids[:_MOST_ROWS]
        if verb in ("add", "join"):
            number = max((int(each[1:]) for each in ids if not each.isdigit()), default=0) + 1
            ids.append(which := f"{'n' if verb == 'add' else 'j'}{number}")
        elif which in ids:
            at = ids.index(which)
            ids.remove(which)
            if verb != "remove":
                ids.insert(max(at - 1, 0) if verb == "up" else at + 1, which)
        context.focus = f"{name}.{which}" if which in ids else name
        return ids[:_MOST_ROWS]

    @property
    def children(self) -> Sequence[Control]:
        return [each for row in self.rows for each in (row.key, row.control) if each]

    @property
    def changed(self) -> bool:
        return [row.id for row in self.rows] != self.shown or super().changed

    def read(self) -> Any:
        if not self.changed:
            return self.slot.stored
        if not self.rows and not (self.slot.required or self.slot.default):
            return None
        if not self.is_named:
            return Rows((row.origin, row.control.value()) for row in self.rows)
        named, renamed = {}, {}
        for row in self.rows:
            assert row.key
            name, value = as_typed(row.key.value()), row.control.value()
            if name in named:
                row.key.complain(f"Another {self.noun} has this name. Give each its own.")
            named[name] = value
            if row.origin is not None:
                renamed[name] = str(self.held[row.origin][0])
        return Named(named, renamed)

    def at(self, place: Place) -> Control:
        for n, row in enumerate(self.rows if place else ()):
            if place[0] == (as_typed(row.key.value()) if row.key else n):
                return row.control.at(place[1:])
        return self
