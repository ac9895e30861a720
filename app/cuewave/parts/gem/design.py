"""The gem task's settings. The defaults are the paper's."""

from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cuewave.parts.gem.shows import Action, Chest, Edge
from cuewave.parts.settings import Name, Section, Share

ACTIONS: tuple[Action, ...] = ("go", "no-go")
CHESTS: tuple[Chest, ...] = ("immediate", "delayed")
CONDITIONS = tuple(product(ACTIONS, CHESTS))
EDGES: tuple[Edge, ...] = ("orange", "blue")
Chance = Annotated[Share, Field(gt=0, le=1)]


class Design(Section):
    titration: Name = "titration"
    """The part that matches the two rewards. In a wave without it, the amount from the last wave
    that had it is carried forward."""
    edge_factor: Name = "immediate_edge"
    """The counterbalancing factor, with the levels orange and blue, that says which edge stands
    for the reward today."""
    gem_sets: Literal["in-order", "shuffled"] = "in-order"
    """Each run of the task takes an unseen set of four gems. With `in-order` everyone meets the
    same set first; `shuffled` keeps the sets from being confounded with the waves."""
    rate_gems: bool = True
    """Ask how attractive each gem is, before the instructions and again after the last trial."""
    trials_per_condition: int = Field(default=50, ge=1, le=250)
    """How many trials there are with each of the four gems."""
    blocks: int = Field(default=4, ge=1, le=50)
    """Blocks of equal length that the trials are divided into."""
    break_seconds: int = Field(default=20, ge=0, le=600)
    """The shortest rest between blocks."""
    max_repeats: int = Field(default=2, ge=1, le=250)
    """How often a gem may come up in a row."""
    fixation_ms: tuple[int, int] = (600, 800)
    """The shortest and longest time that the cross is shown."""
    cue_ms: int = Field(default=600, ge=200, le=10_000)
    """How long the gem is shown, which is also the time to respond."""
    feedback_ms: int = Field(default=1700, ge=300, le=10_000)
    """How long the chests are shown."""
    sham_probability: Share = Field(default=0.2, ge=0, lt=0.5)
    """The chance, on each trial, that the feedback contradicts the response's correctness."""
    practice_trials: int = Field(default=5, ge=0, le=50)
    """Trials in each practice loop. 0 leaves the practice out."""
    practice_accuracy: float = Field(default=0.8, ge=0, le=1)
    """The share of a loop that must be right."""
    practice_loops: int = Field(default=6, ge=1, le=20)
    """After this many failed loops the task starts anyway, and `practice_failed` is 1."""
    query_every: int = Field(default=25, ge=0, le=1000)
    """Ask which reward a gem pays after every so many trials. 0 never asks."""
    attention_checks: int = Field(default=4, ge=0, le=20)
    """How many targets appear between trials."""
    attention_gap_trials: int = Field(default=25, ge=1, le=1000)
    """The fewest trials between two targets."""
    target_ms: tuple[int, int] = (1000, 2000)
    """The shortest and longest time that a target is shown."""
    target_window_ms: int = Field(default=1500, ge=200, le=10_000)
    """The time to press once the target has gone."""
    lottery: bool = True
    """Draw one trial for each person, who may win its reward if their response was right."""
    lottery_chance: Chance | None = None
    """The chance of winning that reward, before speed raises it: 0.01 or "1%". A study with a
    lottery can't be launched without it."""
    lottery_speed_weight: float = Field(default=1, ge=0, le=10)
    """The chance is multiplied by 1 + weight × speed, where speed is the share of the time to
    respond that the average correct press left unused."""

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        for setting in ("fixation_ms", "target_ms"):
            least, most = getattr(self, setting)
            if not 100 <= least <= most <= 10_000:
                raise ValueError(f"{setting} must be [shortest, longest], from 100 to 10000")
        if self.trials % self.blocks:
            raise ValueError(f"{self.trials} trials can't be divided into {self.blocks} blocks")
        if not self.check_placements()[-1][1]:
            raise ValueError(
                f"{self.trials} trials have no room for {self.attention_checks} attention checks "
                f"{self.attention_gap_trials} trials apart, away from queries and breaks; lower "
                "attention_checks or attention_gap_trials"
            )
        return self

    @property
    def trials(self) -> int:
        return self.trials_per_condition * len(CONDITIONS)

    @property
    def block_trials(self) -> int:
        return self.trials // self.blocks

    @property
    def queries(self) -> int:
        return self.trials // self.query_every if self.query_every else 0

    @property
    def playing_minutes(self) -> float:
        trial_ms = sum(self.fixation_ms) / 2 + self.cue_ms + self.feedback_ms
        return (self.trials * trial_ms / 1000 + (self.blocks - 1) * self.break_seconds) / 60

    def query_after(self, trial: int) -> bool:
        return self.query_every > 0 and trial % self.query_every == 0

    def check_placements(self) -> list[list[int]]:
        """At [n][t], the number of ways to place n attention checks after trial t or later."""
        size = self.trials + self.attention_gap_trials + 1
        ways = [[1] * size]
        for _ in range(self.attention_checks):
            row = [0] * size
            for trial in range(self.trials, 0, -1):
                free = trial % self.block_trials and not self.query_after(trial)
                with_one_here = ways[-1][trial + self.attention_gap_trials] if free else 0
                row[trial] = row[trial + 1] + with_one_here
            ways.append(row)
        return ways
