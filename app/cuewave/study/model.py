"""The shape of a study file."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import product
from math import ceil
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from cuewave.core.language import Language, _
from cuewave.core.money import Amount, Currency
from cuewave.errors import TaskMissing
from cuewave.parts.base import Award, Outline, Part
from cuewave.parts.conditions import Condition, Facts, Item, conditions_in
from cuewave.parts.registry import installed, part_types, tasks
from cuewave.parts.settings import DESIGN_ONLY, Correctable, Name, Section, Wording, shaped
from cuewave.parts.task import Task
from cuewave.study.alerts import Alert
from cuewave.study.groups import Group
from cuewave.study.languages import LanguageCode, language_of
from cuewave.study.missing_tasks import DESCRIPTIONS, Description, MissingPart
from cuewave.study.possibilities import Possibilities, every
from cuewave.study.rules import Rule

_SCREENED_FOR_A_PLACE = 10
PlatformName = Literal["prolific", "mturk", "connect", "sona"]
WebAddress = Annotated[
    str,
    Field(max_length=2000),
    shaped(r"https?://\S+", "a whole address, such as https://example.org"),
]
Source = Annotated[
    str,
    shaped(
        r"[a-z0-9-]{1,40}(\.[a-z0-9_-]{1,40})?",
        "a study, or a study and its group, such as screening.anxious",
    ),
]
Code = Annotated[str, shaped(r"[A-Za-z0-9_-]{4,64}", "4 to 64 letters, digits, - and _")]
Sentence = Annotated[str, Field(max_length=5000)]
EmailAddress = Annotated[
    str,
    shaped(
        r"([^@\s]++@(?=[^@\s]+\.[^@\s])[^@\s]++)?",
        "one e-mail address alone, such as lab@example.org",
    ),
]


class Contact(Section):
    """Whom participants write to."""

    name: Wording = ""
    """The person or lab that participants are told to write to. Needed before launch."""
    email: Correctable[EmailAddress] = ""
    """The e-mail address that participants can write to. Needed before launch."""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.name, self.email))) or _("the researcher")


class Recruitment(Section):
    """Who gets in. All of it may change after launch."""

    platforms: list[PlatformName] = Field(["prolific", "mturk"])
    """Whose links are accepted. Personal links, which you hand out yourself, always are. The
    presets name only Prolific, and an edit that leaves this out keeps those that were named."""
    capacity: int | None = Field(None, ge=1, le=1_000_000)
    """How many people to keep from day 0. Excluded people and drop-outs give their place back."""
    paid_stops: int | None = Field(None, ge=1, le=1_000_000)
    """Recruitment pauses once this many people have been paid for a day 0 that they did not finish.
    Unless set, as many as `capacity`, or 100 without one. With groups, it is ten times that."""
    idle_minutes: int = Field(30, ge=1, le=2880)
    """Someone who has started and then does nothing for this many minutes gives their place back.
    They may still return."""
    not_after: list[Name] = Field(default_factory=list)
    """Studies on this server whose participants may not take part."""
    only_after: list[Source] = Field(default_factory=list, max_length=50)
    """Let in only people who are included in one of these studies on this server. `STUDY.GROUP`
    stands for one of its groups."""
    reminder_hours: float = Field(12, ge=0, le=8760)
    """How long before a window closes the one reminder goes out, though never in the window's
    first half. 0 sends none."""

    @property
    def sources(self) -> list[tuple[str, str]]:
        """Each study of `only_after`, with its group if one is named."""
        return [each.partition(".")[::2] for each in self.only_after]


class Prolific(Section):
    """Settings for Prolific. All of them may change after launch."""

    completion_url: WebAddress = "https://app.prolific.com/submissions/complete"
    """Where finishers are sent, with their code added as `cc`."""
    signed_links: bool = False
    """Accept only links that Prolific has signed (its "secure external URL")."""
    filters: list[dict[str, Any]] = Field(default_factory=list)
    """Prescreening for day 0, each with a `filter_id` and its `selected_values` or range."""
    content_warning: Literal["sensitive", "explicit"] | None = None
    """Shown on Prolific before people accept. Questions about health or trauma are `sensitive`."""
    content_warning_details: str = Field("", max_length=2000)
    """A sentence that says what the warning is about."""


class Device(Section):
    """What people may take part on."""

    phones: bool = False
    """Admit phones and tablets to each wave whose parts all work on them. The presets set it."""
    min_screen_width: int = Field(800, ge=0)
    """The narrowest screen that is admitted to a wave that needs a computer, in CSS pixels."""
    min_screen_height: int = Field(500, ge=0)
    """The shortest screen that is admitted to a wave that needs a computer, in CSS pixels."""


class Pay(Section):
    """Amounts are in whole units of the currency: 1.50 is a dollar and a half."""

    currency: Currency = "USD"
    """The currency that participants are paid in, as a code such as USD, GBP or EUR."""
    largest_amount: Correctable[Amount] = Decimal(30)
    """A guard against slips such as 150 for 1.50: no single amount may be larger."""
    exchange_rates: dict[Currency, Annotated[Decimal, Field(gt=0)]] = Field(default_factory=dict)
    """What one unit of a prize's currency is worth in `currency`, such as `{ EUR = 0.86 }`."""

    def convert(self, award: Award) -> tuple[Decimal, str]:
        """Without a rate, the award stays in its own currency."""
        if award.currency in (None, self.currency):
            return award.amount, self.currency
        if award.currency in self.exchange_rates:
            return award.amount * self.exchange_rates[award.currency], self.currency
        return award.amount, award.currency


class Wave(Section):
    """A planned visit."""

    day: int = Field(ge=0, le=3650)
    """How many days after the person finished day 0 this wave opens. The first wave is day 0."""
    window_hours: float = Field(48, gt=0, le=8760)
    """How many hours the wave stays open. For day 0, how long someone who has started has to
    finish."""
    parts: list[Name | list[Name]] = Field(min_length=1)
    """The names of this wave's parts, in order. Those in an inner list are shuffled for each
    session."""
    when: Condition | None = None
    """Offer this wave only to people for whom this holds, by their earlier sessions."""
    base_pay: Amount = Decimal(0)
    """What the platform pays when you approve the submission. It may be raised after launch."""
    retention_bonus: Amount = Decimal(0)
    """A bonus for finishing this wave. It may be raised after launch."""
    completion_code: Correctable[Code | None] = None
    """The code that people get for finishing this wave. Unless set, cuewave makes one."""
    connect_url: Correctable[WebAddress | None] = None
    """The completion redirect of this wave's CloudResearch Connect project."""
    sona_url: Correctable[WebAddress | None] = None
    """The client-side completion URL of this wave's SONA study."""

    @property
    def groups(self) -> list[list[str]]:
        return [[entry] if isinstance(entry, str) else entry for entry in self.parts]

    @property
    def part_names(self) -> list[str]:
        return [name for group in self.groups for name in group]


def _as_its_type(table: object) -> Part:
    if isinstance(table, MissingPart):
        return table
    types = part_types()
    name = table.get("type") if isinstance(table, dict) else None
    if not isinstance(name, str) or name not in types:
        left_out = (f'The task "{t}" is left out: {why}' for t, why in installed().unusable.items())
        raise ValueError(
            ". ".join([f"a part needs a `type`, one of {', '.join(types)}", *left_out])
        )
    return types[name].model_validate(table)


class StudyFile(Section):
    """The top of the file."""

    title: Wording = Field(min_length=1)
    """What participants see the study called."""
    description: Wording = ""
    """A few sentences for the first page."""
    language: LanguageCode = "en"
    """The language of all that participants read, with its dates and amounts, such as `"nl"` or
    `"de-CH"`. English, Dutch and German come with cuewave, and `sentences` can add another."""
    help: Wording = ""
    """Where to find support. Participants can open it on every page."""
    rule_set: Name | None = None
    """Which of the rules that name a `set` apply. Rules without one always do."""
    contact: Contact = Contact()
    recruitment: Correctable[Recruitment] = Recruitment()
    prolific: Correctable[Prolific] = Prolific()
    device: Device = Device()
    pay: Pay = Pay()
    """The currency, and limits on amounts. What each wave pays is set in that wave."""
    counterbalance: dict[Name, Annotated[list[Name], Field(min_length=2, max_length=24)]] = Field(
        default_factory=dict, max_length=3
    )
    """What to counterbalance, as factors with their levels. Each newcomer gets the combination that
    has the fewest people, and keeps it."""
    groups: dict[Name, Group] = Field(default_factory=dict, max_length=24)
    """The groups that screening sorts people into, each under a name of your choice."""
    waves: list[Wave] = Field(min_length=1, max_length=400)
    """The visits that each person is asked to make, in order, with their parts and pay."""
    parts: dict[Name, Annotated[SerializeAsAny[Part], BeforeValidator(_as_its_type)]]
    """The pages, questionnaires and tasks that waves can give, each under a name of your choice."""
    rules: list[Rule] = Field(default_factory=list)
    """The checks on each finished session, which can exclude a person or flag their data."""
    alerts: list[Alert] = Field(default_factory=list, max_length=50)
    """The answers that should show someone help at once, and be brought to your attention."""
    sentences: Correctable[dict[str, Sentence | list[Sentence]]] = Field(
        default_factory=dict, max_length=5000
    )
    """Your own words for cuewave's, each under its English, such as `"Begin" = "Start"`. One with
    a plural takes a list. They may change after launch."""

    @model_validator(mode="after")
    def _number_options(self) -> Self:
        for _place, condition in conditions_in(self):
            for _within, test in condition.tests():
                if item := self.item_of(test):
                    test.number_options(item)
        return self

    def item_of(self, test: Condition) -> Item | None:
        """The question whose answer it tests. A form's measures are its answers."""
        part = self.parts.get(test.part)
        is_answer = part and (test.answer or part.type == "form")
        return part.askable().get(test.name) if part and is_answer else None

    def facts_on(self, day: int) -> Facts:
        """What the file alone says, before anything is known of a person."""
        return Facts(day, self._parts_by_day, lambda part, name: name in self._measures[part])

    @cached_property
    def _measures(self) -> Mapping[str, set[str]]:
        parts = self.parts.items()
        return {name: {column.name for column in part.measure_columns()} for name, part in parts}

    @cached_property
    def _parts_by_day(self) -> Mapping[int, Sequence[str]]:
        return {wave.day: wave.part_names for wave in self.waves}

    @property
    def speech(self) -> Language:
        return language_of(self.language, self.sentences)

    @property
    def rules_in_force(self) -> list[Rule]:
        return list(filter(self.is_in_force, self.rules))

    def is_in_force(self, rule: Rule) -> bool:
        return rule.set in (None, self.rule_set)

    @property
    def rules_by_effect(self) -> list[Rule]:
        """The rules in force, each once for every effect that it has in this study's waves."""
        on_days = (
            rule.on(wave.day)
            for rule in self.rules_in_force
            for wave in self.waves
            if rule.applies_on(wave.day)
        )
        return list({(rule.name, rule.effect): rule for rule in on_days}.values())

    @property
    def capacity(self) -> int | None:
        """The most people that it keeps, by its own limit or by its groups' together."""
        quotas = [group.capacity or 0 for group in self.groups.values()]
        together = sum(quotas)
        limits = (self.recruitment.capacity, together if all(quotas) else None)
        return min(filter(None, limits), default=None)

    @property
    def most_paid_stops(self) -> int:
        usual = (self.capacity or 100) * (_SCREENED_FOR_A_PLACE if self.groups else 1)
        return self.recruitment.paid_stops or usual

    @property
    def alert_recipients(self) -> set[str]:
        return {address for alert in self.alerts for address in alert.email}

    @property
    def cells(self) -> list[str]:
        return ["/".join(levels) for levels in product(*self.counterbalance.values())]

    def levels(self, cell: str) -> dict[str, str]:
        """A factor that waits for the person's group is left out."""
        pairs = zip(self.counterbalance, cell.split("/"), strict=False)
        return {factor: level for factor, level in pairs if level}

    def wave(self, position: int) -> Wave:
        return self.waves[position - 1]

    def position_of(self, day: int) -> int | None:
        return next((n for n, wave in enumerate(self.waves, 1) if wave.day == day), None)

    def parts_of(self, wave: Wave, cell: str) -> dict[str, Part]:
        """Those that people in this cell may get."""
        facts = Facts(levels=self.levels(cell))
        parts = ((name, self.parts[name]) for name in wave.part_names)
        return {
            name: part
            for name, part in parts
            if not (condition := part.who_gets_it) or condition.holds(facts) is not False
        }

    def go_together(self, one: str, other: str) -> bool:
        """Whether one session could give both of these parts."""
        cases = Possibilities(self, skipping=True)
        days = (wave.day for wave in self.waves if {one, other} <= set(wave.part_names))
        both = (every(cases.gets_part(one, day), cases.gets_part(other, day)) for day in days)
        return any(cases.can(claim) is not False for claim in both)

    def most_minutes(self, day: int, names: Iterable[str]) -> float:
        """The longest that these parts take, given that some rule each other out."""
        parts = {name: self.parts[name] for name in names}
        if not any(part.who_gets_it for part in parts.values()):
            return sum(part.minutes() for part in parts.values())
        cases = Possibilities(self)
        return cases.most((p.minutes(), cases.gets_part(name, day)) for name, p in parts.items())

    def with_prerequisites(self, name: str) -> list[str]:
        before = (self.with_prerequisites(other) for other in self.parts[name].prerequisites())
        return list(dict.fromkeys([*(each for names in before for each in names), name]))

    @property
    def parts_in_use(self) -> dict[str, Part]:
        return {name: self.parts[name] for wave in self.waves for name in wave.part_names}

    @property
    def tasks(self) -> list[Task]:
        used = {type(part) for part in self.parts_in_use.values()}
        return [task for task in tasks().values() if used.intersection(task.parts)]

    @property
    def missing_parts(self) -> dict[str, MissingPart]:
        parts = self.parts_in_use.items()
        return {name: part for name, part in parts if isinstance(part, MissingPart)}

    @property
    def why_unplayable(self) -> str:
        """Empty if all its tasks are installed."""
        return " ".join(dict.fromkeys(part.why() for part in self.missing_parts.values()))

    def check_playable(self) -> None:
        if why := self.why_unplayable:
            raise TaskMissing(why)

    def part_descriptions(self, given: Mapping[str, Description] = {}) -> str:
        """What `load_study` needs to do without the tasks."""
        described = {name: part.known for name, part in self.missing_parts.items()}
        for task, (name, part) in product(self.tasks, self.parts_in_use.items()):
            if type(part) in task.parts:
                described[name] = Description.of(part, task, self.parts)
        return DESCRIPTIONS.dump_json(dict(sorted({**described, **given}.items()))).decode()

    def whole_minutes(self, wave: Wave) -> int:
        """The length that people are told, the same on every page and in every message."""
        return max(1, ceil(self.most_minutes(wave.day, wave.part_names)))

    def needing_a_computer(self, wave: Wave) -> list[str]:
        """Conditional parts count, as the device is checked before anyone knows who gets them."""
        return [name for name in wave.part_names if not self.parts[name].works_on_phones()]

    def takes_phones(self, wave: Wave) -> bool:
        """And so tablets, and a screen of any size."""
        return self.device.phones and not self.needing_a_computer(wave)

    @property
    def computer_days(self) -> list[int]:
        return [wave.day for wave in self.waves if not self.takes_phones(wave)]

    def largest_awards(self, wave: Wave) -> list[Award]:
        parts = (self.parts[name] for name in wave.part_names)
        return [award for part in parts for award in part.largest_awards(self.parts)]

    def outline(self, name: str, files: frozenset[str] = frozenset()) -> Outline:
        waves = [wave.part_names for wave in self.waves]
        known = (name, self.parts, waves, self.counterbalance, self.pay.currency, files)
        return Outline(*known, go_together=self.go_together)

    def design(self) -> Mapping[str, Any]:
        """Everything that a launch freezes, but for a raise in pay."""
        design = self.model_dump(context=DESIGN_ONLY, by_alias=True)
        # A person's cell lists their levels in the factors' order, so that order is frozen too.
        # So is that of the groups, as the first that fits is taken.
        return design | {key: list(design[key].items()) for key in ("counterbalance", "groups")}
