"""What a researcher can set for the robot task."""

from collections.abc import Iterator
from decimal import Decimal
from math import ceil, floor
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cuewave.core.money import Amount
from cuewave.parts.base import Part
from cuewave.parts.robot.shows import Timing
from cuewave.parts.robot.symbols import SET_SIZE, SETS, Symbols
from cuewave.parts.settings import Share

TYPES = 4
# A block is sent whole, and counts towards the download before the first trial.
MOST_IN_A_BLOCK = 480
MOST_IN_A_RUN = 2400
_Showings = Annotated[
    list[Annotated[int, Field(ge=2, le=200)]],
    Field(min_length=1, max_length=12),
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
]


class RobotSettings(Part):
    variant: Literal["modified", "standard"] = "modified"
    """Modified: four robots are in play, and new ones keep taking their places. Standard: all of
    a block's robots are in play throughout."""
    symbols: Symbols = "pictures"
    """What the robots wear: unfamiliar shapes, as in the presets, or pictures of things."""
    blocks: int = Field(2, ge=1, le=12)
    """How many blocks are played, each with new robots. The paper has 2."""
    robots_per_block: int | None = Field(None, ge=TYPES, le=48)
    """How many robots a block has, as a multiple of 4. Unless set, 12 in the modified task and 4 in
    the standard."""
    showings: _Showings | None = None
    """How often each robot is shown. The modified task can take several numbers, and gives each to
    every trial type. Unless set, `[8, 10, 12]` in the modified task and `30` in the standard."""
    sham_share: Share = Field(0.2, ge=0, lt=0.5)
    """The share of trials whose feedback misleads: a chance on each trial in the modified task,
    and an exact share of each robot's showings in the standard."""
    rounds: int | None = Field(None, ge=1)
    """Cuts each block short after this many rounds, for demos and pilots. A round shows each robot
    in play once, and the paper's blocks have 30."""
    window_ms: int | None = Field(None, ge=200, le=10_000)
    """How many milliseconds people have to respond. Unless set, 1300 in the modified task and 1500
    in the standard."""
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
    def standard(self) -> bool:
        return self.variant == "standard"

    @property
    def robots(self) -> int:
        """In one block."""
        return self.robots_per_block or (4 if self.standard else 12)

    @property
    def showing_counts(self) -> tuple[int, ...]:
        return tuple(sorted(self.showings or ([30] if self.standard else [8, 10, 12])))

    @property
    def in_play(self) -> int:
        """The robots in one round."""
        return self.robots if self.standard else TYPES

    @property
    def whole_rounds(self) -> int:
        """In a block that is not cut short."""
        counts = self.showing_counts
        return sum(counts) * self.robots // len(counts) // self.in_play

    @property
    def block_length(self) -> int:
        return self.in_play * (self.rounds or self.whole_rounds)

    @property
    def trials(self) -> int:
        return self.blocks * self.block_length

    @property
    def breaks(self) -> list[int]:
        """The trials of a block that a break follows, at about the paper's intervals."""
        rounds = self.whole_rounds
        stretches = floor(rounds * self.in_play / (60 if self.standard else 120) + 0.5)
        ends = (self.in_play * (rounds * n // stretches) for n in range(1, stretches))
        return [end for end in ends if end < self.block_length]

    @property
    def shams_per_robot(self) -> int:
        """In the standard task."""
        return round(self.sham_share * self.showing_counts[0])

    @property
    def symbols_needed(self) -> int:
        """A lone block is either of a pair, if one set holds both."""
        is_one_of_a_pair = self.blocks == 1 and 2 * self.robots <= SET_SIZE
        return self.robots * (2 if is_one_of_a_pair else self.blocks)

    @property
    def timing(self) -> Timing:
        window, feedback = (1500, 1000) if self.standard else (1300, 1200)
        window, feedback = self.window_ms or window, self.feedback_ms or feedback
        return Timing(belt=1000, still=350, fade=150, window=window, feedback=feedback)

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        for reason in self._why_not_scheduled():
            raise ValueError(reason)
        return self

    def _why_not_scheduled(self) -> Iterator[str]:
        """Each check counts on those before it."""
        if self.robots % TYPES:
            yield (
                "`robots_per_block` must be a multiple of 4, so that each trial type has as many "
                f"robots, but it is {self.robots}"
            )
        yield from self._standard_faults() if self.standard else self._modified_faults()
        if self.rounds and self.rounds > self.whole_rounds:
            yield (
                f"`rounds` cuts a block short, and these blocks have {self.whole_rounds} rounds. "
                "For longer ones, leave it out and raise `showings` or `robots_per_block`"
            )
        if (length := self.whole_rounds * self.in_play) > MOST_IN_A_BLOCK:
            yield (
                f"a block can have {MOST_IN_A_BLOCK:,} trials, and these have {length:,}. Lower "
                "`showings` or `robots_per_block`, and have more `blocks`"
            )
        if self.trials > MOST_IN_A_RUN:
            yield (
                f"a session can have {MOST_IN_A_RUN:,} robot trials, which take over two hours, "
                f"and this has {self.trials:,}. Lower `blocks`, `showings` or `robots_per_block`"
            )
        if self.symbols_needed > (available := SET_SIZE * len(SETS[self.symbols])):
            yield (
                f"a session has {self.symbols_needed} robots, and there are only {available} "
                'pictures. Set `symbols = "abstract"`, or have fewer robots'
            )

    def _standard_faults(self) -> Iterator[str]:
        showings, *others = self.showing_counts
        if others:
            yield "the standard task shows every robot equally often, so `showings` is one number"
        nearest = round(self.shams_per_robot / showings, 3)
        if self.sham_share and not 0 < nearest == round(self.sham_share, 3) < 0.5:
            exact = self.sham_share * showings
            near = (n for n in (floor(exact), ceil(exact)) if 2 * n < showings)
            yield (
                "the standard task misleads on a whole number of each robot's showings, and "
                f"{self.sham_share:g} of {showings} is {exact:g}. Change `showings`, or set "
                f"`sham_share` to {' or '.join(f'{round(n / showings, 3):g}' for n in near)}"
            )

    def _modified_faults(self) -> Iterator[str]:
        if self.robots == TYPES:
            yield (
                "in the modified task new robots take over from the first four, so "
                "`robots_per_block` must be 8 or more"
            )
        if self.robots % (pairings := TYPES * len(self.showing_counts)):
            yield (
                "each of the 4 trial types gets each number in `showings` equally often, so with "
                f"{list(self.showing_counts)} `robots_per_block` must be a multiple of {pairings}, "
                f"but it is {self.robots}. Change it, or give `showings` one number or "
                f"{self.robots // TYPES}"
            )
