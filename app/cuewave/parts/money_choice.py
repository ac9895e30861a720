"""Choosing between two rewards, side by side."""

from pydantic import Field

from cuewave.parts.settings import Section
from cuewave.parts.timed import OutcomeResponse
from cuewave.parts.trials import Show


class Reward(Section):
    """An amount and its wait, as numbers and as shown: "€28", "in 120 days"."""

    amount: int | float
    delay_days: int
    money: str
    when: str


class ChoiceResponse(OutcomeResponse):
    choice: int = Field(ge=0, le=1)
    """0 for the amount today, 1 for the later one."""
    rt_ms: float = Field(ge=0)


class ChoiceShow(Show):
    kind = "money-choice"
    response = ChoiceResponse
    options: list[Reward]
    """The reward today, then the later one."""
