"""The lottery's rule, and the words that describe it.

The trial and the ticket are drawn from the seed when the task is issued, and stored with that
trial. The result then follows from the responses alone, so nobody can draw twice.
"""

from collections.abc import Sequence
from statistics import fmean

from cuewave.core.formats import percent
from cuewave.core.language import _, ngettext
from cuewave.parts.base import Answer, Json
from cuewave.parts.columns import Column
from cuewave.parts.gem.cast import Cast
from cuewave.parts.gem.design import Design
from cuewave.parts.gem.scoring import GEM_TRIALS
from cuewave.parts.timed import rows_in

MEASURES = (
    Column("lottery_trial", "The trial that was drawn"),
    Column("lottery_chance", "The chance of winning its reward; 0 if the response was wrong"),
    Column("lottery_ticket", "A random number from 0 to 1, which wins if it is below the chance"),
    Column("lottery_prize", "What was won, in the titration's currency"),
    Column("lottery_delay_days", "The wait for the drawn trial's reward", "days"),
)

_REHEARSAL_CHANCE = 0.01
"""Stands in until the researcher sets a chance, which a launch requires."""


def _chance(design: Design, speed: float) -> float:
    base = design.lottery_chance or _REHEARSAL_CHANCE
    return min(1.0, base * (1 + design.lottery_speed_weight * speed))


def result(design: Design, answers: Sequence[Answer]) -> Json | None:
    """None without a lottery, or if the person stopped before the drawn trial."""
    drawn = next((answer for answer in answers if "ticket" in answer.trial.key), None)
    if drawn is None:
        return None
    hits_s = [row["rt"] for row in rows_in(GEM_TRIALS, answers, choice=1, accuracy=1)]
    speed = max(0.0, 1 - fmean(hits_s) * 1000 / design.cue_ms) if hits_s else 0.0
    row, ticket = drawn.rows[0], drawn.trial.key["ticket"]
    chance = _chance(design, speed) if row["accuracy"] else 0.0
    return {
        "lottery_trial": row["trial"],
        "lottery_chance": chance,
        "lottery_ticket": ticket,
        "lottery_prize": row["amount"] if ticket < chance else 0,
        "lottery_delay_days": row["delay_days"],
    }


def description(design: Design, cast: Cast, pay_currency: str) -> str:
    drawn = ngettext(
        "One of your {count} round is drawn at random.",
        "One of your {count} rounds is drawn at random.",
        design.trials,
    )
    prize = _(
        "If your response was right, whatever the chests showed, you may win that round's reward "
        "**for real**."
    )
    least, most = percent(_chance(design, 0)), percent(_chance(design, 1))
    odds = _("The chance is **{percent}**.", percent=least)
    if most != least:
        odds = _(
            "The chance is at least **{least}**. The faster your correct presses, the higher it "
            "is, up to {most}.",
            least=least,
            most=most,
        )
    only = _("No other round is paid out.")
    due = ngettext(
        "A prize for today is a bonus for this visit; a later one is due in {count} day.",
        "A prize for today is a bonus for this visit; a later one is due in {count} days.",
        cast.rewards["delayed"].delay_days,
    )
    return f"{drawn} {prize} {odds}\n\n{only} {due}{paid_in(cast, pay_currency)}"


def paid_in(cast: Cast, pay_currency: str) -> str:
    if pay_currency == cast.currency:
        return ""
    return " " + _("It is converted, and paid in {currency}.", currency=pay_currency)
