"""What the browser is told about a robot, and about the pictures in the instructions."""

from typing import Literal

from cuewave.parts.screens import Figure
from cuewave.parts.settings import Section
from cuewave.parts.timed import TimedResponse
from cuewave.parts.trials import Show

Light = Literal["blue", "red", "yellow", "neutral"]
Valence = Literal["win", "lose"]


class Timing(Section):
    """The length of each phase, in ms. A press ends the window early."""

    belt: int
    still: int
    fade: int
    window: int
    feedback: int

    @property
    def total(self) -> int:
        return sum(vars(self).values())


class RobotShow(Show):
    kind = "robot"
    response = TimedResponse
    symbol: str
    """On the robot's chest: a set and a letter, as in "abstract01-A", "set4-X" or "practice-D"."""
    light: Light
    domain: Valence | None = None
    """Adds a star or a warning triangle to the light."""
    go_points: int
    nogo_points: int
    timing: Timing
    caption: str | None = None
    first: bool = False
    """The scanner starts empty, with no earlier robot to ride away."""


class SceneFigure(Figure):
    name: Literal["robot-scene"]
    light: Light | None
    domain: Valence | None
    symbol: str | None
    points: int | None


class LineupFigure(Figure):
    name: Literal["robot-lineup"]
    symbols: list[str]
