"""Controls for the settings whose type does not say enough, such as a day that must be a wave's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from babel import Locale
from pydantic import BaseModel

from cuewave.core.pasted_text import without_numbers
from cuewave.parts.base import Part
from cuewave.parts.conditions import Comparison
from cuewave.parts.custom.measures import Bonus
from cuewave.parts.custom.part import Custom
from cuewave.parts.form import Question
from cuewave.parts.questionnaire import AttentionItem, Questionnaire
from cuewave.parts.settings import Name, Section
from cuewave.parts.text import Text
from cuewave.study.alerts import Alert
from cuewave.study.forms import labels, typed
from cuewave.study.forms.conditions import Joined
from cuewave.study.forms.controls import (
    Box,
    Choice,
    Control,
    Fields,
    Listing,
    Option,
    Slot,
    Tick,
    Ticks,
    lines,
    prose,
)
from cuewave.study.forms.generating import (
    OWN_CONTROLS,
    OWN_FORMS,
    Maker,
    control_for,
    fields_of,
    form_of,
)
from cuewave.study.languages import shipped_languages
from cuewave.study.model import Prolific, Recruitment, StudyFile, Wave
from cuewave.study.problems import Place
from cuewave.study.rules import Rule
from cuewave.study.toml_edits import Named

_SHORTHAND = ("measure", *map(str, Comparison))
_ONLY_FOR = {
    "options": ("choice", "scale", "checkboxes"),
    "eligible": ("choice",),
    "minimum": ("number",),
    "maximum": ("number",),
}
_OWN_TEXT = "own text"


def _for(model: type[BaseModel], *keys: str) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        OWN_CONTROLS.update({(model, key): maker for key in keys})
        return maker

    return register


@_for(Part, "type")
@_for(Custom, "folder")
def _fixed(slot: Slot) -> None:
    return None


@_for(Part, "only_when")
def _older_way_to_say_when(slot: Slot) -> Control | None:
    return control_for(dict[str, str], slot) if slot.stored else None


@_for(Custom, "page")
def _page(slot: Slot) -> Control:
    return Choice(slot, [Option(page, page) for page in slot.sitting.pages])


@_for(Custom, "phones")
def _by_touch(slot: Slot) -> Control:
    return Tick(replace(slot, label="It works on phones"))


@_for(Bonus, "rate")
def _rate(slot: Slot) -> Control:
    return Box(
        slot, partial(typed.amount, currency=slot.currency), size="short", unit=slot.currency
    )


@_for(AttentionItem, "text")
def _one_item(slot: Slot) -> Control:
    return Box(replace(slot, label="Its wording", help=""))


@_for(Questionnaire, "text")
def _instruction(slot: Slot) -> Control:
    return prose(replace(slot, label="Instruction"), 2)


@_for(StudyFile, "language")
def _language(slot: Slot) -> Control:
    said = "The language of all that participants read. For another, type its code, such as de-CH."
    box = Box(replace(slot, help=said), size="medium")
    names = Locale("en").languages
    box.suggestions = {code: names.get(code, code) for code in ("en", *shipped_languages())}
    return box


@_for(StudyFile, "rule_set")
def _rule_set(slot: Slot) -> Control:
    sent = (slot.sitting.one(name).strip() for name in slot.sitting.sent if name.endswith(".set"))
    sets = sorted(filter(None, {*(rule.set for rule in slot.sitting.study.rules), *sent}))
    choice = Choice(slot, [Option(None, "Not set"), *(Option(name, name) for name in sets)])
    choice.hidden = not (sets or slot.stored)
    return choice


@_for(Recruitment, "not_after", "only_after")
def _other_studies(slot: Slot) -> Control:
    options = []
    for name, other in slot.sitting.others.items():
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


@_for(Prolific, "filters")
def _filters(slot: Slot) -> Control:
    said = "Prolific shows day 0 only to people who pass all of these."
    return Listing(replace(slot, help=said), partial(form_of, _Filter), ordered=False)


def days(slot: Slot) -> Ticks:
    return Ticks(slot, [Option(wave.day, f"Day {wave.day}") for wave in slot.sitting.study.waves])


@_for(Rule, "days")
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


class _QuestionFields(Fields):
    def __init__(self, slot: Slot) -> None:
        order = ["label", "name", *Question.model_fields]
        super().__init__(slot, fields_of(Question, slot, dict.fromkeys(order)))
        kind = self.fields["type"]
        assert isinstance(kind, Choice)
        kind.redraws = True
        for key, kinds in _ONLY_FOR.items():
            self.fields[key].hidden = kind.picked[0] not in kinds

    def read(self) -> Any:
        gone = {key for key, each in self.fields.items() if each.hidden}
        question = super().read()
        for key in gone:
            self.fields[key].errors.clear()
        is_another_kind = self.fields["type"].changed
        return {k: value for k, value in question.items() if not (is_another_kind and k in gone)}


@_for(Questionnaire, "items", "options")
@_for(Question, "options")
def _wording(slot: Slot) -> Control:
    """A preset has an empty entry for each that is yet to be pasted in."""
    tidy = without_numbers if slot.key == "items" else list
    said = "One on each line, in order." + " Their own numbers are dropped." * (slot.key == "items")
    box = lines(replace(slot, help=said), tidy)
    stored, parse = slot.stored or [], box.parse
    if "" in stored:
        box.help = f"Paste in its {len(stored)} {slot.key}. {said}"
        box.blank = [""] * len(stored)

    def keeping_gaps(text: str) -> Any:
        typed_lines = [line.strip() for line in box.typed.split("\n")]
        is_half_done = "" in stored and any(stored) and len(typed_lines) == len(stored)
        return typed_lines if is_half_done and "" in typed_lines else parse(text)

    box.parse = keeping_gaps
    return box


@_for(Questionnaire, "subscales")
def _scores(slot: Slot) -> Control:
    def numbers(inner: Slot) -> Control:
        box = control_for(list[int], inner)
        assert isinstance(box, Box)
        parse = box.parse
        box.parse = lambda text: "all" if text.lower() == "all" else parse(text)
        return box

    said = "Each score sums some items. Give their numbers, such as 1, 2, 5-7, or the word all."
    return Listing(replace(slot, help=said), numbers, partial(control_for, Name), ordered=False)


class _QuestionnaireFields(Fields):
    def __init__(self, slot: Slot) -> None:
        super().__init__(slot, fields_of(Questionnaire, slot))

    def read(self) -> Any:
        part = super().read()
        count, awaited = len(part.get("items", ())), (self.slot.stored or {}).get("items", [])
        scored = part.get("subscales") and not self.fields["subscales"].changed
        if "" in awaited and count != len(awaited) and scored:
            self.fields["items"].complain(
                f"The scores below are for {len(awaited)} items, and these are {count}. Put each "
                "item on a line of its own, or change the scores too."
            )
        scores = part.get("subscales", {})
        if "all" in scores.values():
            every = list(range(1, count + 1))
            spelt = {name: every if each == "all" else each for name, each in scores.items()}
            part["subscales"] = Named(spelt, getattr(scores, "renamed", {}))
        return part


@_for(Alert, "when")
def _raised_when(slot: Slot) -> Control:
    return Joined(replace(slot, label="Raised when"))


class _HelpToShow(Fields):
    def __init__(self, slot: Slot) -> None:
        parts = slot.sitting.study.parts.items()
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
        held, parts = slot.stored or {}, slot.sitting.study.parts.items()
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


@_for(Wave, "day")
def _day(slot: Slot) -> Control | None:
    read = partial(typed.number, whole=True)
    return None if slot.stored == 0 else Box(slot, read, size="short")


OWN_CONTROLS.update({(Wave, "parts"): _Order, (Alert, "show"): _HelpToShow})
OWN_FORMS.update(
    {Rule: _RuleFields, Question: _QuestionFields, Questionnaire: _QuestionnaireFields}
)
