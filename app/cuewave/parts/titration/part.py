"""The titration as a part: the questionnaire in one step, then one step for each offer."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from random import Random
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from cuewave.core.formats import money
from cuewave.core.language import N_, _, ngettext
from cuewave.core.money import Amount
from cuewave.parts import screens
from cuewave.parts.base import Answer, Chart, Context, Outline, Part, Persona, Player
from cuewave.parts.columns import Column, Table
from cuewave.parts.money_choice import ChoiceResponse, ChoiceShow, Reward
from cuewave.parts.settings import Name, Wording
from cuewave.parts.timed import rows_in, rt_seconds
from cuewave.parts.titration import chooser, kirby
from cuewave.parts.titration.kirby import MAGNITUDES
from cuewave.parts.titration.staircase import Choice, Offer, Result, Staircase
from cuewave.parts.trials import Json, Trial, responses_to

TITRATION = Table(
    "titration",
    "One row for each choice between an amount today and an amount later.",
    (
        Column("instrument", "The part that asked", holds="label"),
        Column("phase", "questionnaire or titrator", holds="label"),
        Column("trial", "The questionnaire's item number, or the titrator's trial, from 1"),
        Column("immediate", "The amount offered today"),
        Column("delayed", "The amount offered later"),
        Column("delay_days", "The wait for the later amount", "days"),
        Column("currency", "The currency of both amounts", holds="label"),
        Column("confirmation", "1 if it repeats an offer of nothing or of the whole amount"),
        Column("choice", "0 for today, 1 for later"),
        Column("rt", "Response time", "s"),
    ),
)

QUESTIONNAIRE_MEASURES = (
    Column("k", "Kirby's discount rate over all 27 choices", "per day"),
    *(Column(f"k_{size}", f"The rate for the {size} amounts", "per day") for size in MAGNITUDES),
    Column("k_geomean", "The geometric mean of the three rates by amount", "per day"),
    Column("consistency", "Share of the 27 choices that fit k", "share"),
    *(Column(f"consistency_{size}", f"The same for the {size} amounts") for size in MAGNITUDES),
    Column("delayed_share", "Share of the 27 choices that were for later", "share"),
)

TITRATOR_MEASURES = (
    Column("start", "The titrator's first offer"),
    Column("trials", "How many offers it made, confirmations included"),
    Column("status", "stable, ceiling, zero or unstable", holds="label"),
    Column("indifference", "The amount today that matches the later one; empty if unstable"),
    Column("amount", "What later parts offer today: the same, or a stand-in after a failure"),
    Column("unstable", "1 if the offers never settled"),
    Column("zero", "1 if the person twice preferred nothing today to the later amount"),
)

_LOTTERY_NOTE = N_(
    "These choices are not themselves paid out, but the study includes a lottery in which you "
    "may win real money, paid either straight away or after a wait."
)


class Titration(Part, Staircase):
    """Choices between money today and more money later, which find the amount today that the
    person values as much as the later one."""

    type: Literal["titration"]
    same_start_as: Name | None = None
    """Leave out the 27 questionnaire choices, and start where this other titration started."""
    start_amount: Amount | None = None
    """Leave out the 27 questionnaire choices, and start everyone at this offer."""
    questionnaire_scale: int = Field(default=1, ge=1, le=100_000)
    """Multiplies the questionnaire's amounts (11 to 85), for a currency such as the yen. It does
    not change k."""
    title: Wording = N_("Today or later?")
    """The heading of the instructions."""
    text: Wording = N_(
        "You will see pairs of amounts of money: one that you would get **today**, and one that "
        "you would get **after a wait**. Pick the one that you would rather have.\n\n"
        "There are no right answers. Choose as you would if the money were real. Some pairs come "
        "up more than once."
    )
    """The instructions. A sentence on the lottery is added if the study has one."""

    responses: ClassVar = responses_to(screens.PagesShow, ChoiceShow)
    tables: ClassVar = (TITRATION,)

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.start_amount is None:
            return self
        if self.same_start_as:
            raise ValueError("give start_amount or same_start_as, not both")
        if self.start_amount > self.delayed_amount or self.start_amount % self.step:
            raise ValueError(
                f"start_amount must be a multiple of {self.step} from 0 to {self.delayed_amount}"
            )
        return self

    @property
    def has_questionnaire(self) -> bool:
        return self.same_start_as is None and self.start_amount is None

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        step = [] if answers else [self._instructions(context)]
        if not answers and self.has_questionnaire:
            return step + [self._question(context.name, item) for item in kirby.ITEMS]
        choices = _choices(answers)
        offer = self.after(choices) if choices else Offer(self._start(context, answers))
        if isinstance(offer, Result):
            return None
        later = self.option(self.delayed_amount, self.delay_days)
        return [*step, self._trial(context.name, "titrator", len(choices) + 1, offer, later)]

    def _start(self, context: Context, answers: Sequence[Answer]) -> Decimal:
        if self.same_start_as:
            return Decimal(str(context.earlier[self.same_start_as]["start"]))
        if self.start_amount is not None:
            return self.start_amount
        return self.start_for(_questionnaire_scores(answers)["k"])

    def _instructions(self, context: Context) -> Trial:
        awards = (a for part in context.parts.values() for a in part.largest_awards(context.parts))
        announce = not self.same_start_as and any(award.kind == "lottery" for award in awards)
        text = f"{_(self.text)}\n\n{_(_LOTTERY_NOTE)}" if announce else _(self.text)
        return screens.pages([screens.page(_(self.title), text)], _("Start choosing"))

    def _question(self, name: str, item: kirby.Item) -> Trial:
        scale = Decimal(self.questionnaire_scale)
        later = self.option(item.delayed * scale, item.delay_days)
        return self._trial(name, "questionnaire", item.number, Offer(item.immediate * scale), later)

    def _trial(self, name: str, phase: str, number: int, offer: Offer, later: Reward) -> Trial:
        today = self.option(offer.amount, 0)
        key = {
            "instrument": name,
            "phase": phase,
            "trial": number,
            "immediate": today.amount,
            "delayed": later.amount,
            "delay_days": later.delay_days,
            "currency": self.currency,
            "confirmation": int(offer.confirmation),
        }
        return ChoiceShow(options=[today, later]).trial(key, TITRATION.name)

    def option(self, amount: Decimal, delay_days: int) -> Reward:
        shown = money(amount, self.currency, short=True)
        when = (
            ngettext("in {count} day", "in {count} days", delay_days) if delay_days else _("today")
        )
        return Reward(amount=as_number(amount), delay_days=delay_days, money=shown, when=when)

    def matched_pair(self, measures: Json) -> list[Reward]:
        """The amount today that a finished run arrived at, and the later amount."""
        today = self.option(Decimal(str(measures["amount"])), 0)
        return [today, self.option(self.delayed_amount, self.delay_days)]

    def score(self, trial: Trial, response: Json) -> list[Json]:
        if trial.table is None:
            return []
        given = ChoiceResponse(**response)
        return [{**trial.key, "choice": given.choice, "rt": rt_seconds(given.rt_ms)}]

    def measure_columns(self) -> Sequence[Column]:
        return (*(QUESTIONNAIRE_MEASURES if self.has_questionnaire else ()), *TITRATOR_MEASURES)

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        choices = _choices(answers)
        result = self.after(choices)
        assert isinstance(result, Result), "only a finished run is measured"
        return {
            **(_questionnaire_scores(answers) if self.has_questionnaire else {}),
            "start": as_number(choices[0].offer.amount),
            "trials": len(choices),
            "status": result.status,
            "indifference": None if result.indifference is None else as_number(result.indifference),
            "amount": as_number(result.amount),
            "unstable": int(result.status == "unstable"),
            "zero": int(result.status == "zero"),
        }

    def charts(self, answers: Sequence[Answer]) -> list[Chart]:
        result = self.after(_choices(answers))
        if not isinstance(result, Result) or result.indifference is None:
            return []
        later = self.option(self.delayed_amount, self.delay_days)
        again = ", again" if self.same_start_as else ""
        title = f"Amount today that matches {later.money} {later.when}{again}"
        series: dict[str, list[float | None]] = {"Amount": [float(result.indifference)]}
        return [Chart(title, self.currency, "People", series, "histogram")]

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        return 3 * self.has_questionnaire + self.stable_trials / 8

    def typical_trials(self) -> int:
        return len(kirby.ITEMS) * self.has_questionnaire + 2 * self.stable_trials

    def player(self, persona: Persona, random: Random) -> Player:
        def play(kind: str, show: Json) -> Json:
            if kind == "pages":
                return screens.simulated_reading(kind, show, random)
            return chooser.choose(persona, random, ChoiceShow(**show), self.questionnaire_scale)

        return play

    def prerequisites(self) -> Sequence[str]:
        return (self.same_start_as,) if self.same_start_as else ()

    def faults(self, outline: Outline) -> list[str]:
        if self.same_start_as is None:
            return []
        if problems := titration_faults(outline, "same_start_as", self.same_start_as):
            return problems
        first = titration_named(outline.parts, self.same_start_as)
        return [
            f'{setting} must be the same as in "{self.same_start_as}", whose start it shares.'
            for setting in ("currency", "delayed_amount", "delay_days", "step")
            if getattr(self, setting) != getattr(first, setting)
        ]


def titration_named(parts: Mapping[str, Part], name: str) -> Titration:
    part = parts[name]
    assert isinstance(part, Titration), "titration_faults has refused any other study"
    return part


def titration_faults(outline: Outline, setting: str, name: str) -> list[str]:
    """Why somebody could reach the outlined part without a result from the titration `name`."""
    source = outline.parts.get(name)
    if not isinstance(source, Titration):
        return [f'{setting} = "{name}" must name a part of type "titration".']
    if not source.only_when.items() <= outline.parts[outline.name].only_when.items():
        return [f'"{name}" has an only_when, so some people would get this part without it.']
    # Only the first wave is sure to have been finished: any follow-up can be missed.
    return [
        f'"{name}" must come before it in wave {number}'
        + (", or be in the first wave." if number > 1 else ".")
        for number, wave in enumerate(outline.waves, 1)
        if outline.name in wave
        and name not in wave[: wave.index(outline.name)]
        and (name in wave or name not in outline.waves[0])
    ]


def as_number(amount: Decimal) -> int | float:
    return int(amount) if amount == amount.to_integral_value() else float(amount)


def _choices(answers: Sequence[Answer]) -> list[Choice]:
    return [
        Choice(Offer(Decimal(str(row["immediate"])), bool(row["confirmation"])), row["choice"] == 1)
        for row in rows_in(TITRATION, answers, phase="titrator")
    ]


def _questionnaire_scores(answers: Sequence[Answer]) -> dict[str, float]:
    rows = rows_in(TITRATION, answers, phase="questionnaire")
    return kirby.score([row["choice"] == 1 for row in rows])
