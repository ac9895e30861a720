"""The pages of forms: which keys each holds, and how what was typed goes back into the file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from cuewave.errors import NotFound
from cuewave.parts.registry import part_types
from cuewave.study.forms import (
    arranging,
    labels,
    own_controls,
    questions,  # noqa: F401 (it registers its forms)
    typed,
)
from cuewave.study.forms.controls import Box, Control, Fields, FormContext, Slot
from cuewave.study.forms.generating import fields_of, form_of
from cuewave.study.forms.merging import Clashes, merged
from cuewave.study.model import StudyFile, Wave
from cuewave.study.parsing import read_study
from cuewave.study.problems import Place, Problem
from cuewave.study.toml_edits import Tables, as_tables, rewritten
from cuewave.study.wording import blanks


@dataclass(frozen=True)
class Topic:
    title: str
    keys: tuple[str, ...]
    about: str = ""


TOPICS = {
    "study": Topic(
        "Title, language and contact", ("title", "description", "language", "help", "contact")
    ),
    "recruitment": Topic("Platforms and places", ("recruitment", "device")),
    "prolific": Topic("Prolific", ("prolific",)),
    "pay": Topic("Pay and currency", ("pay",), "Each wave's own pay is set in its form."),
    "groups": Topic(
        "Groups",
        ("groups",),
        "Someone who fits no group, or whose group is full, is screened out and paid for their "
        "time. Put the parts that decide it right after consent.",
    ),
    "counterbalance": Topic(
        "Counterbalancing",
        ("counterbalance",),
        "Name a factor, and put each of its levels on a line. A part's condition can then test it.",
    ),
    "rules": Topic(
        "Rules",
        ("rule_set", "rules"),
        "Rules judge each finished session. They stop nobody, and those who fail are paid in full.",
    ),
    "alerts": Topic("Alerts", ("alerts",)),
}
_OF_ITS_STUDY = ("when", "only_when")
_DAYS_TO_A_NEW_WAVE = 7
_MOST_CAUTIONS = 3


def part_name(text: str, taken: Iterable[str]) -> str:
    name = typed.name(text)
    if name in taken:
        raise ValueError(f"This study already has a part called {name}. Choose another name.")
    return name


def free_name(stem: str, taken: Iterable[str]) -> str:
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in set(taken))


class Sheet:
    """A form, on the version of the file that its page began with."""

    title: str
    about = ""
    form: Fields
    extras: Sequence[Control] = ()
    """Controls that are not keys of its table."""
    is_new = False
    source = ""
    """The questionnaire of another study that it was filled in from."""

    def __init__(self, text: str, context: FormContext) -> None:
        self.text, self.base, self.context = text, as_tables(text), context

    def _slot(self, name: str, stored: Tables) -> Slot:
        currency = self.context.study.pay.currency
        return Slot(self.context, name, stored=stored, required=True, currency=currency)

    def controls(self) -> Iterator[Control]:
        for top in (*self.extras, self.form):
            yield from top.walk()

    @property
    def has_errors(self) -> bool:
        return any(control.errors for control in self.controls())

    def cautions(self) -> list[str]:
        said = filter(None, (each.caution() for each in self.controls()))
        return list(dict.fromkeys(said))[:_MOST_CAUTIONS]

    @property
    def leaves_a_wave(self) -> bool:
        return False

    def as_a_study(self, tables: Tables) -> StudyFile:
        return read_study(rewritten(self.text, tables))

    def mine(self) -> Tables:
        """The file that it began with, as the form would have it."""
        raise NotImplementedError

    def within(self, place: Place, tables: Tables) -> Place | None:
        """Where a place of these tables lies in the form, if it does."""
        raise NotImplementedError

    def applied_to(self, latest: Tables, clashes: Clashes) -> Tables:
        tables: Tables = merged(self.base, self.mine(), latest, clashes)
        return tables

    def show(self, problem: Problem, tables: Tables) -> bool:
        """Puts it beside its field. False if this form has none for it."""
        if (place := self.within(problem.place, tables)) is None:
            return False
        control = self.form.at(place)
        if isinstance(control, Fields):
            control = control.named_in(problem.message)
        control.complain(labels.for_a_form(problem.message, control.slot.key))
        return True


class TopicSheet(Sheet):
    def __init__(self, text: str, context: FormContext, topic: Topic) -> None:
        super().__init__(text, context)
        self.title, self.about, self.keys = topic.title, topic.about, topic.keys
        slot = self._slot("study", self.base)
        self.form = Fields(slot, fields_of(StudyFile, slot, topic.keys))

    def mine(self) -> Tables:
        return dict(self.form.value())

    def applied_to(self, latest: Tables, clashes: Clashes) -> Tables:
        tables = super().applied_to(latest, clashes)
        renamed = getattr(tables.get("groups"), "renamed", {}).items()
        names = {old: new for new, old in renamed if old not in tables["groups"]}
        return arranging.following_the_groups(tables, names) if names else tables

    def within(self, place: Place, tables: Tables) -> Place | None:
        return place if place and place[0] in self.keys else None


class WaveSheet(Sheet):
    """Without a day, for a new wave, which starts as the last one is."""

    def __init__(self, text: str, context: FormContext, day: int | None) -> None:
        super().__init__(text, context)
        self.day, self.is_new, waves = day, day is None, self.base["waves"]
        if day is None:
            kept = ("window_hours", "base_pay", "retention_bonus", "parts", "when")
            wave = {"day": context.study.waves[-1].day + _DAYS_TO_A_NEW_WAVE}
            wave |= {key: waves[-1][key] for key in kept if key in waves[-1]}
            self.index, self.title = len(waves), "A new wave"
        elif context.study.position_of(day):
            self.index, self.title = arranging.index_of(self.base, day), f"Day {day}"
            wave = waves[self.index]
        else:
            raise NotFound(f"This study has no wave on day {day}.")
        order = ["day", "window_hours", "base_pay", "retention_bonus", *Wave.model_fields]
        keys = [key for key in dict.fromkeys(order) if key != "when" or day != 0]
        slot = self._slot("wave", wave)
        self.form = Fields(slot, fields_of(Wave, slot, keys))

    @property
    def new_day(self) -> int:
        return int(self.form.value()["day"])

    def mine(self) -> Tables:
        return arranging.with_wave(self.base, self.index, self.form.value())

    def applied_to(self, latest: Tables, clashes: Clashes) -> Tables:
        tables, day = super().applied_to(latest, clashes), self.new_day
        if day < 0 or sum(int(wave["day"]) == day for wave in tables["waves"]) > 1:
            why = (
                f"There is a wave on day {day} already"
                if day >= 0
                else "Follow-ups come after day 0"
            )
            self.form.at(("day",)).complain(f"{why}. Choose another day.")
        elif self.day not in (None, day):
            tables = arranging.following_the_days(tables, {self.day or 0: day})
        return arranging.by_day(tables)

    def within(self, place: Place, tables: Tables) -> Place | None:
        if place[:1] != ("waves",) or not place[1:]:
            return None
        waves = tables["waves"][int(place[1]) :]
        return place[2:] if waves and int(waves[0]["day"]) == self.new_day else None


class PartSheet(Sheet):
    """Without a name, for a new part of that type. It may start from a part of another study."""

    def __init__(
        self,
        text: str,
        context: FormContext,
        name: str = "",
        part_type: str = "",
        day: int | None = None,
        source: tuple[str, Tables] | None = None,
    ) -> None:
        super().__init__(text, context)
        base, self.is_new, self.called = self.base, not name, name
        part = base["parts"].get(name, {}) if name else {"type": part_type}
        if part.get("type") not in part_types():
            raise NotFound("This study has no such part, or its task is not installed.")
        if self.is_new:
            part.update(part_types()[part_type].starts_with)
        if source and source[1]["type"] == part["type"]:
            taken = {key: each for key, each in source[1].items() if key not in _OF_ITS_STUDY}
            part = taken | {key: part[key] for key in _OF_ITS_STUDY if key in part}
        self.type, self.model = part["type"], part_types()[part["type"]]
        kind = labels.part_label(self.type)
        self.title = f"{kind}: {name}" if name else f"New part: {kind}"
        self.about = labels.for_a_form(self.model.__doc__ or "")
        self.form = form_of(self.model, self._slot("part", part))
        self._say_how_it_is_scored(context.study if not source else None)

        around = Slot(context, "its")
        self.days_before = arranging.days_of(base, name)
        given = self.days_before if name else [day] * (day is not None)
        self.days = own_controls.days(around.within("days", "Given on", given))
        said = "Its name in the dashboard and the exports. Participants don't see it."
        suggested = free_name(source[0] if source else self.type, base["parts"])
        self.name = Box(around.within("name", "Short name", suggested, help=said), size="medium")
        self.extras = (self.days,) if name else (self.name, self.days)

    def _say_how_it_is_scored(self, study: StudyFile | None) -> None:
        for blank in blanks(study) if study else ():
            if blank.key == f"parts.{self.called}.options":
                self.form.fields["options"].help += f" {blank.hint}"

    @property
    def leaves_a_wave(self) -> bool:
        return bool(set(self.days_before) - set(self.days.picked))

    def mine(self) -> Tables:
        if self.is_new:
            try:
                self.called = part_name(self.name.typed, self.base["parts"])
            except ValueError as error:
                self.name.complain(str(error))
                self.called = str(self.name.slot.stored)
        return self.base | {"parts": self.base["parts"] | {self.called: self.form.read()}}

    def applied_to(self, latest: Tables, clashes: Clashes) -> Tables:
        tables = super().applied_to(latest, clashes)
        for day in sorted(set(self.days.picked) ^ set(self.days_before)):
            act = arranging.take_part_out if day in self.days_before else arranging.give_part
            tables = act(tables, day, self.called)
        return tables

    def within(self, place: Place, tables: Tables) -> Place | None:
        return place[2:] if place[:2] == ("parts", self.called) else None


@dataclass(frozen=True)
class Whereabouts:
    """A place in the file, as a researcher knows it, and the form that it is on."""

    words: str
    topic: str = ""
    which: Any = None


def whereabouts(place: Place, tables: Tables) -> Whereabouts:
    top, inner = (*place, "", "")[:2]
    if top == "parts" and inner:
        return Whereabouts(str(inner), "part", inner)
    rows = tables.get(str(top), [])
    row = rows[inner] if isinstance(inner, int) and inner < len(rows) else None
    if top == "waves" and row:
        return Whereabouts(f"Day {row['day']}", "wave", row["day"])
    topic = next((name for name, each in TOPICS.items() if top in each.keys), "")
    found = Whereabouts(labels.label(str(top)), topic)
    if (
        top in ("rules", "alerts", "groups")
        and inner != ""
        and isinstance(row or inner, dict | str)
    ):
        name = row.get("name", "") if row else inner
        return replace(found, words=f"The {str(top)[:-1]} {name}")
    return found


def in_plain_words(problem: Problem, tables: Tables) -> str:
    """For a page that does not show the study file."""
    where = whereabouts(problem.place, tables).words
    return ": ".join(filter(None, (where, labels.for_a_form(problem.message))))
