"""What an amendment may change in a design. Whatever `AMENDABLE` does not list is refused."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from functools import reduce
from itertools import takewhile
from typing import Any

from cuewave.parts.conditions import EVERY_PART, conditions_in
from cuewave.parts.custom.part import Custom
from cuewave.parts.custom.pins import is_copy
from cuewave.parts.settings import DESIGN_ONLY, Section
from cuewave.study.frozen import differences, lowered_pay
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place, Problem

_MOST_FILES_NAMED = 5


class Reach(Enum):
    LATER_SESSIONS = auto()
    ALL_SESSIONS = auto()
    """Earlier sessions are measured and judged again."""


@dataclass(frozen=True)
class Change:
    key: str
    """As `AMENDABLE` spells it."""
    place: Place
    setting: Place
    old: Any
    new: Any
    said: str


Objection = Callable[[Change, StudyFile], str | None]
"""Is given the study as it was."""


def _none(change: Change, before: StudyFile) -> None:
    return None


def _pay_only_rises(change: Change, before: StudyFile) -> str | None:
    if change.old is None:
        return None
    if change.new is None:
        return "people were promised this, so it can't be taken away."
    if not all(isinstance(each, Decimal | int) for each in (change.old, change.new)):
        return _FROZEN
    return lowered_pay(change.old) if change.new < change.old else None


def _only_lengthens(change: Change, before: StudyFile) -> str | None:
    shorter = f"people were told {change.old:g} hours. It can be lengthened, but not shortened."
    return shorter if change.new < change.old else None


def _keeps_what_rests_on_it(change: Change, before: StudyFile) -> str | None:
    part, measure = before.parts[str(change.place[1])], change.setting[1]
    if len(change.setting) == 2 and change.new is None:
        return "earlier sessions have a value for it, which the exports would lose. Leave it in."
    if isinstance(part, Custom) and part.bonus and part.bonus.measure == measure:
        return (
            "the bonus rests on this measure, so a change could lower promised pay. Add the "
            "corrected measure under another name, and let the rules use that."
        )
    for place, when in conditions_in(before):
        tested = {(test.part, test.name) for _, test in when.tests()}
        if place[0] != "rules" and tested & {(change.place[1], measure), (EVERY_PART, measure)}:
            return (
                f"{Problem(place, '').where} rests on this measure, and what it decided for "
                "earlier people can't be undone. Add the corrected measure under another name."
            )
    return None


def _each(table: str, keys: str, reach: Reach) -> dict[str, tuple[Reach, Objection]]:
    return {f"{table}.{key}": (reach, _none) for key in keys.split()}


_LATER, _ALL = Reach.LATER_SESSIONS, Reach.ALL_SESSIONS
AMENDABLE: dict[str, tuple[Reach, Objection]] = {
    "wave.base_pay": (_LATER, _pay_only_rises),
    "wave.retention_bonus": (_LATER, _pay_only_rises),
    "wave.window_hours": (_LATER, _only_lengthens),
    **_each("new wave", "day window_hours parts when base_pay retention_bonus", _LATER),
    "pay.exchange_rates": (_LATER, _pay_only_rises),
    **_each("device", "phones min_screen_width min_screen_height", _LATER),
    "part.bonus": (_LATER, _pay_only_rises),
    **_each("experiment", "folder page parameters devices phones typical_minutes", _LATER),
    "experiment.bonus": (_LATER, _pay_only_rises),
    "experiment.measures": (_ALL, _keeps_what_rests_on_it),
    **_each("rule", "name when measure above below at_least at_most days set", _ALL),
    **_each("rule", "effect follow_up_effect holds_bonus in_rehearsals", _ALL),
    "rule_set": (_ALL, _none),
    **_each("new alert", "name when", _LATER),
}
"""An entry covers all that lies within its key. An `experiment` is a part of the type `custom`,
and a `part` any other. A part that no wave gave before is free, as nothing is stored under it."""

_FROZEN = (
    "this is part of the design, which the launch froze. Even an amendment can't change it, as "
    "earlier and later data would not mean the same. Undo it, or make a new study."
)
_ONLY_AT_THE_END = (
    "sessions are stored by their wave's position, so a wave can be added only after the last, "
    "and none can be removed or moved."
)


class Amending:
    """What differs between two designs, and between their files, which are given as digests."""

    def __init__(
        self,
        before: StudyFile,
        after: StudyFile,
        old_files: Mapping[str, str],
        new_files: Mapping[str, str],
    ) -> None:
        self.before, self.after = before, after
        self.problems: list[Problem] = []
        self.summary: list[str] = []
        self.rejudges = False
        days = [wave.day for wave in before.waves]
        if [wave.day for wave in after.waves[: len(days)]] != days:
            self.problems.append(Problem(("waves",), _ONLY_AT_THE_END))
            return
        self._compare_the_rest()
        self._compare_waves()
        self._compare_parts()
        self._compare_rules()
        self._compare_alerts()
        self._compare_files(old_files, new_files)

    def _compare_the_rest(self) -> None:
        old, new = (
            {key: value for key, value in each.design().items() if key not in _COMPARED_APART}
            for each in (self.before, self.after)
        )
        self._note(_changes("", (), "", old, new))

    def _compare_waves(self) -> None:
        for index, wave in enumerate(self.after.waves):
            place, subject = ("waves", index), f"day {wave.day}"
            if index < len(self.before.waves):
                old = _design(self.before.waves[index])
                self._note(_changes("wave", place, subject, old, _design(wave)))
            else:
                added = f"Added {subject}, with {', '.join(wave.part_names)}"
                self._note(_changes("new wave", place, subject, {}, _given(wave)), added)

    def _compare_parts(self) -> None:
        for name, old in self.before.parts_in_use.items():
            new, place = self.after.parts.get(name), ("parts", name)
            if new is None or new.type != old.type:
                self.problems.append(Problem(place, _FROZEN))
            else:
                table = "experiment" if isinstance(old, Custom) else "part"
                self._note(_changes(table, place, name, _design(old), _design(new)))

    def _compare_rules(self) -> None:
        """By name, as their order means nothing."""
        earlier = {(rule.set, rule.name): rule for rule in self.before.rules}
        for index, rule in enumerate(self.after.rules):
            place, subject = ("rules", index), f"the rule {rule.name}"
            if old := earlier.pop((rule.set, rule.name), None):
                self._note(_changes("rule", place, subject, _design(old), _design(rule)))
            else:
                settings = {key: value for key, value in _given(rule).items() if key != "name"}
                added = f"Added {subject} {_shown(settings)}"
                self._note(_changes("rule", place, subject, {}, _given(rule)), added)
        for rule in earlier.values():
            removed = f"Removed the rule {rule.name}"
            self._note(_changes("rule", ("rules",), "", _given(rule), {}), removed)

    def _compare_alerts(self) -> None:
        earlier = {alert.name: alert for alert in self.before.alerts}
        for index, alert in enumerate(self.after.alerts):
            place, subject = ("alerts", index), f"the alert {alert.name}"
            if old := earlier.pop(alert.name, None):
                self._note(_changes("alert", place, subject, _design(old), _design(alert)))
            else:
                added = f"Added {subject} {_shown(_given(alert)['when'])}"
                self._note(_changes("new alert", place, subject, {}, _given(alert)), added)
        if earlier:
            self.problems.append(Problem(("alerts",), _FROZEN))

    def _compare_files(self, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        paths = sorted({path for path, _ in old.items() ^ new.items()})
        parts = self.before.parts_in_use.values()
        fixed = {name for part in parts if not isinstance(part, Custom) for name in part.folders()}
        for folder in sorted(fixed & {path.partition("/")[0] for path in paths}):
            message = (
                f"The launch froze the files in {folder}. Only an own experiment's can change."
            )
            self.problems.append(Problem((), message))
        kinds = {
            "Changed": old.keys() & new,
            "Added": new.keys() - old,
            "Removed": old.keys() - new,
        }
        for verb, kind in kinds.items():
            if own := [path for path in paths if path in kind and not is_copy(path)]:
                more = len(own) - _MOST_FILES_NAMED
                named = ", ".join(own[:_MOST_FILES_NAMED]) + f" and {more:,} more" * (more > 0)
                self.summary.append(f"{verb} {named}")
        if any(map(is_copy, paths)):
            self.summary.append("Changed the files copied from npm")

    def _note(self, changes: Iterator[Change], as_one: str | None = None) -> None:
        found = list(changes)
        self.summary += [as_one] if as_one else dict.fromkeys(each.said for each in found)
        for change in found:
            reach, objection = AMENDABLE.get(change.key, (_LATER, lambda *_: _FROZEN))
            if message := objection(change, self.before):
                self.problems.append(Problem(change.place, message))
            self.rejudges |= reach == _ALL


_COMPARED_APART = ("waves", "parts", "rules", "alerts")


def _design(section: Section) -> dict[str, Any]:
    return section.model_dump(context=DESIGN_ONLY, by_alias=True)


def _given(section: Section) -> dict[str, Any]:
    found = section.model_dump(context=DESIGN_ONLY, exclude_defaults=True, by_alias=True)
    return {key: value for key, value in found.items() if value is not None}


def _changes(
    table: str, place: Place, subject: str, old: Mapping[str, Any], new: Mapping[str, Any]
) -> Iterator[Change]:
    for setting, was, now in differences(old, new):
        steps = [table, *map(str, setting)] if table else list(map(str, setting))
        keys = (".".join(steps[:length]) for length in range(len(steps), 0, -1))
        key = next((each for each in keys if each in AMENDABLE), ".".join(steps))
        yield Change(key, (*place, *setting), setting, was, now, _said(subject, setting, old, new))


def _said(subject: str, setting: Place, old: Any, new: Any) -> str:
    """`subject` is what it is a setting of, such as "day 3". A list is given whole."""
    *within, last = takewhile(lambda step: isinstance(step, str), setting)
    # A table whose order is frozen comes as a list of pairs.
    was, now = (
        reduce(lambda at, key: dict(at[key]), within, each).get(last) for each in (old, new)
    )
    name = f"`{'.'.join(map(str, (*within, last)))}`" + f" of {subject}" * bool(subject)
    if was is None:
        return f"Set {name} to {_shown(now)}"
    if now is None:
        return f"Removed {name}"
    if _shown(was) == _shown(now):  # As 1 and "1" are.
        was, now = (json.dumps(each, default=str, ensure_ascii=False) for each in (was, now))
    return f"Changed {name} from {_shown(was)} to {_shown(now)}"


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        given = (f"{k} = {_shown(v)}" for k, v in value.items() if v is not None and v != {})
        return f"({', '.join(given)})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
