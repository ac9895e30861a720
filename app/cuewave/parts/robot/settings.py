"""What a researcher can set for the robot task."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from cuewave.core.money import Amount
from cuewave.parts.base import Part
from cuewave.parts.robot.schedule import ROUNDS
from cuewave.parts.robot.shows import Timing


class RobotSettings(Part):
    variant: Literal["modified", "standard"] = "modified"
    """Modified: 24 robots, seen 8, 10 or 12 times. Standard: 8 robots, seen 30 times."""
    blocks: int = Field(2, ge=1, le=2)
    """Fewer than 2 is for demos and pilots."""
    rounds: int = Field(ROUNDS, ge=1, le=ROUNDS)
    """Rounds of four trials in a block. Fewer than 30 cuts the block short."""
    window_ms: int | None = Field(None, ge=200, le=10_000)
    """The response window. Unless set, 1300 in the modified task and 1500 in the standard."""
    feedback_ms: int | None = Field(None, ge=100, le=10_000)
    """How long points are shown. Unless set, 1200 in the modified task and 1000 in the standard."""
    practice: bool = True
    """Whether people practise first."""
    practice_cap: int = Field(60, ge=16, le=400)
    """The modified task's practice ends after this many trials, criterion met or not."""
    quiz_attempts: int = Field(3, ge=0, le=10)
    """Tries at the quiz before the person moves on regardless. 0 leaves the quiz out."""
    bonus: Amount = Decimal("1.50")
    """The bonus for a perfect session. It is paid in proportion to the right, valid trials."""

    @property
    def block_length(self) -> int:
        return 4 * self.rounds

    @property
    def timing(self) -> Timing:
        window, feedback = (1500, 1000) if self.variant == "standard" else (1300, 1200)
        window, feedback = self.window_ms or window, self.feedback_ms or feedback
        return Timing(belt=1000, still=350, fade=150, window=window, feedback=feedback)
