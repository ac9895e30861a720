"""Controls for the settings whose type does not say enough, such as a day that must be a wave's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from babel import Locale

from cuewave.parts.base import Part
from cuewave.parts.conditions import Comparison
from cuewave.parts.custom.measures import Bonus
from cuewave.parts.custom.part import Custom
from cuewave.parts.settings import Section
from cuewave.parts.text import Text
from cuewave.study.alerts import Alert
from cuewave.study.forms import labels, typed
from cuewave.study.forms.conditions import Joined
from cuewave.study.forms.controls import (
    Box,
    Choice,
    Control,
    Fields,
    Option,
    Slot,
    Tick,
    Ticks,
    prose,
)
from cuewave.study.forms.generating import (
    OWN_CONTROLS,
    OWN_FORMS,
    control_for,
    control_of,
    fields_of,
    form_of,
)
from cuewave.study.forms.listings import Listing
from cuewave.study.languages import shipped_languages
from cuewave.study.model import PlatformName, Prolific, Recruitment, StudyFile, Wave
from cuewave.study.problems import Place
from cuewave.study.rules import Rule

_SHORTHAND = ("measure", *map(str, Comparison))
_OWN_TEXT = "own text"


@control_of(Part, "type")
@control_of(Custom, "folder")
def _fixed(slot: Slot) -> None:
    return None


@control_of(Part, "only_when")
def _older_way_to_say_when(slot: Slot) -> Control | None:
    return control_for(dict[str, str], slot) if slot.stored else None


@control_of(Custom, "page")
def _page(slot: Slot) -> Control:
    return Choice(slot, [Option(page, page) for page in slot.context.pages])


@control_of(Custom, "phones")
def _by_touch(slot: Slot) -> Control:
    return Tick(replace(slot, label="It works on phones"))


@control_of(Bonus, "rate")
def _rate(slot: Slot) -> Control:
    return Box(
        slot, partial(typed.amount, currency=slot.currency), size="short", unit=slot.currency
    )


@control_of(StudyFile, "language")
def _language(slot: Slot) -> Control:
    said = "The language of all that participants read. For another, type its code, such as de-CH."
    box = Box(replace(slot, help=said), size="medium")
    names = Locale("en").languages
    box.suggestions = {code: names.get(code, code) for code in ("en", *shipped_languages())}
    return box


@control_of(StudyFile, "rule_set")
def _rule_set(slot: Slot) -> Control:
    sent = (slot.context.one(name).strip() for name in slot.context.sent if name.endswith(".set"))
    sets = sorted(filter(None, {*(rule.set for rule in slot.context.study.rules), *sent}))
    choice = Choice(slot, [Option(None, "Not set"), *(Option(name, name) for name in sets)])
    choice.hidden = not (sets or slot.stored)
    return choice


@control_of(Recruitment, "platforms")
def _platforms(slot: Slot) -> Control:
    said = "Whose links are accepted. Personal links, which you hand out yourself, always are."
    return control_for(list[PlatformName], replace(slot, help=said))


@control_of(Recruitment, "not_after", "only_after")
def _other_studies(slot: Slot) -> Control:
    options = []
    for name, other in slot.context.others.items():
        groups = other.groups if slot.key == "only_after" else ()
        options += [Option(name, name), *(Option(f"{name}.{g}", f"{name}: {g}") for g in groups)]
    ticks = Ticks(replace(slot, help=slot.help.partition(" `")[0]), options)
    ticks.hidden = not ticks.options
    return ticks


class _Range(Section):
    lower: int | str | None = None
    upper: int | str | None = None


class _Filter(Section):
    """The study file passes Prolific's filters on as they are, so it has no model of them."""

    filter_id: str
    """Prolific's name for it, such as current-country-of-residence."""
    selected_values: list[str] = []  # noqa: RUF012
    """Prolific's code for each answer that is let in, one on a line."""
    selected_range: _Range | None = None
    """For a filter that takes a range, such as age."""


@control_of(Prolific, "filters")
def _filters(slot: Slot) -> Control:
    said = "Prolific shows day 0 only to people who pass all of these."
    return Listing(replace(slot, help=said), partial(form_of, _Filter), ordered=False)


def days(slot: Slot) -> Ticks:
    return Ticks(slot, [Option(wave.day, f"Day {wave.day}") for wave in slot.context.study.waves])


@control_of(Rule, "days")
def _days_of_a_rule(slot: Slot) -> Control:
    ticks = days(replace(slot, help="The waves that it applies to. With none ticked, all."))
    ticks.none_is_unset = True
    return ticks


class _RuleFields(Fields):
    """The file has a short way to write one measure with one threshold. The form has one way."""

    def __init__(self, slot: Slot) -> None:
        rule = slot.stored or {}
        self.short = {key: rule[key] for key in _SHORTHAND if key in rule}
        fields = fields_of(Rule, slot, [key for key in Rule.model_fields if key not in _SHORTHAND])
        when = replace(fields["when"].slot, label="Fails when", help="", required=True)
        fields["when"] = Joined(replace(when, stored=when.stored or self.short or None))
        super().__init__(slot, fields)

    def read(self) -> Any:
        rule = {key: value for key, value in super().read().items() if key not in _SHORTHAND}
        when = rule.get("when", {})
        may_be_short = self.short or not self.slot.stored
        if may_be_short and len(when) == 2 and "measure" in when and when.keys() <= {*_SHORTHAND}:
            return {key: value for key, value in rule.items() if key != "when"} | when
        return rule

    def at(self, place: Place) -> Control:
        return super().at(("when",) if place and place[0] in _SHORTHAND else place)


@control_of(Alert, "when")
def _raised_when(slot: Slot) -> Control:
    return Joined(replace(slot, label="Raised when"))


class _HelpToShow(Fields):
    def __init__(self, slot: Slot) -> None:
        parts = slot.context.study.parts.items()
        options = [
            Option("", "The study's own help"),
            *(Option(n, f"The page {n}") for n, part in parts if isinstance(part, Text)),
            Option(_OWN_TEXT, "A text for this alert"),
            Option(False, "Nothing"),
        ]
        is_own = slot.present not in [each.value for each in options if each.value != _OWN_TEXT]
        was = _OWN_TEXT if is_own else slot.present
        self.which = Choice(slot.within("which", slot.label, was), options)
        self.which.redraws = True
        self.text = prose(slot.within("text", "Its text", slot.stored if is_own else None), 4)
        self.text.hidden = self.which.picked != [_OWN_TEXT]
        super().__init__(replace(slot, label="", help=""), {"which": self.which, "text": self.text})
        self.label = self.help = ""

    def read(self) -> Any:
        if not self.changed:
            return self.slot.stored
        return self.which.picked[0] if self.text.hidden else self.text.value() or ""

    def at(self, place: Place) -> Control:
        return self.which if self.text.hidden else self.text


class _Order(Listing):
    """A wave's parts. An inner list of the file is a run of parts that are shuffled together."""

    def __init__(self, slot: Slot) -> None:
        runs = ([each] if isinstance(each, str) else each for each in slot.stored or ())
        flat = [{"part": name, "shuffled": n > 0} for run in runs for n, name in enumerate(run)]
        said = "Participants get them from top to bottom."
        super().__init__(replace(slot, stored=flat, help=said), self._row)
        self.slot = slot
        if self.rows:
            self.rows[0].control.at(("shuffled",)).hidden = True

    @staticmethod
    def _row(slot: Slot) -> Control:
        held, parts = slot.stored or {}, slot.context.study.parts.items()
        options = [Option(name, f"{name} ({labels.part_label(p.type)})") for name, p in parts]
        shuffled = slot.within("shuffled", "Shuffle with the one above", held.get("shuffled"))
        part = Choice(slot.within("part", "Part", held.get("part"), required=True), options)
        return Fields(replace(slot, label=""), {"part": part, "shuffled": Tick(shuffled)})

    def read(self) -> Any:
        runs: list[list[str]] = []
        for row in (each.control.value() for each in self.rows):
            if not (runs and row.get("shuffled")):
                runs.append([])
            runs[-1] += [row["part"]] if "part" in row else []
        return as_written(runs)

    def at(self, place: Place) -> Control:
        return self


def as_written(runs: Sequence[list[str]]) -> list[str | list[str]]:
    return [run if run[1:] else run[0] for run in runs if run]


@control_of(Wave, "day")
def _day(slot: Slot) -> Control | None:
    read = partial(typed.number, whole=True)
    return None if slot.stored == 0 else Box(slot, read, size="short")


OWN_CONTROLS.update({(Wave, "parts"): _Order, (Alert, "show"): _HelpToShow})
OWN_FORMS[Rule] = _RuleFields
