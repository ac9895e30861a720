"""What the browser is told about the gem task's trials, and about its pictures."""

from typing import Literal

from cuewave.parts.money_choice import ChoiceResponse, Reward
from cuewave.parts.screens import Figure
from cuewave.parts.settings import Section
from cuewave.parts.timed import TimedResponse
from cuewave.parts.trials import Show

Action = Literal["go", "no-go"]
Edge = Literal["orange", "blue"]
Chest = Literal["immediate", "delayed"]


class GemReward(Reward):
    edge: Edge


class Stakes(Section):
    """What the picture of the two chests needs."""

    reward: Chest
    edge: Edge
    money: str
    later: str
    """The far chest's label, such as "in 120 days"."""


class GemShow(Show, Stakes):
    kind = "gem"
    response = TimedResponse
    gem: str
    rewarded: Action
    """The response that opens the chest. On a sham trial it is the wrong one."""
    fixation_ms: int
    cue_ms: int
    feedback_ms: int
    practice: bool = False


class TargetShow(Show):
    kind = "gem-target"
    response = TimedResponse
    target_ms: int
    window_ms: int
    """The time to press, from when the target disappears."""


class QueryShow(Show):
    kind = "gem-query"
    response = ChoiceResponse
    gem: str
    edge: Edge
    options: list[GemReward]
    answer: int
    """The index of the right option, which is shown afterwards as a reminder."""


class GemFigure(Figure):
    name: Literal["gem", "gem-actions"]
    gem: str


class TimelineFigure(Figure, Stakes):
    name: Literal["gem-timeline"]
    won: bool
    gem: str | None = None
