"""What a power analysis is asked: the effect, the sample sizes, and who is lost on the way."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cuewave.analysis.page import listed
from cuewave.core.money import Total
from cuewave.errors import Refusal

GROUP, SCORE = "group", "score"
MIN_PEOPLE, MAX_PEOPLE, MAX_SIZES, MAX_REPEATS = 10, 2000, 12, 10_000
_MEDIUM = {GROUP: 0.5, SCORE: 0.3}
_LARGEST = {GROUP: 5, SCORE: 0.95}


@dataclass(frozen=True)
class Prices:
    """The most that one person is paid, before the platform's fees."""

    kept: Total
    excluded: Total
    dropped_out: Total
    screened_out: Total


@dataclass(frozen=True)
class Plan:
    sizes: Sequence[int] = (50, 100, 200)
    """People in the analysis, over all groups."""
    repeats: int = 200
    """Studies for each size with the effect, and as many without."""
    difference: float | None = None
    """Cohen's d between two groups' true values."""
    correlation: float | None = None
    """Pearson's r of people's true values with a score. Without either, the effect is a medium
    one: a difference if there are `groups`, and otherwise a correlation."""
    parameter: str | None = None
    """Unless given, the Pavlovian bias."""
    other_effects: int = 0
    """Further rows of the planned fit's effects.csv, which Holm's correction counts."""
    target: float = 0.8
    exclusion: float | None = None
    """The share of finishers who are excluded. Unless given, that of the task's paper."""
    drop_out: float = 0.1
    """The share of starters who don't finish the session that is analysed."""
    groups: Mapping[str, int] = field(default_factory=dict)
    """Those that the study screens people into, with their relative sizes."""
    eligible: Mapping[str, float] = field(default_factory=dict)
    """For some of `groups`, the share of those screened who fit it."""
    prices: Prices | None = None
    full: bool = False
    """Fit every study as `fit` would, and take no shortcut."""
    workers: int | None = None
    """Unless given, one for each core."""
    folder: Path | None = None
    """Where finished studies are kept, so that a later run can go on from them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "sizes", tuple(sorted(set(self.sizes))))
        if self.difference is not None and self.correlation is not None:
            raise Refusal("Give either --difference or --correlation. A run has one effect.")
        option, largest = "difference" if self.predictor == GROUP else "correlation", _LARGEST
        _check(option, self.size, -largest[self.predictor], largest[self.predictor])
        if self.size == 0:
            raise Refusal(
                f"--{option} can't be 0. Studies with no effect are always simulated too."
            )
        if not 1 <= len(self.sizes) <= MAX_SIZES:
            raise Refusal(f"Give 1 to {MAX_SIZES} sample sizes, not {len(self.sizes):,}.")
        for people in self.sizes:
            _check("participants", people, MIN_PEOPLE, MAX_PEOPLE)
        _check("repeats", self.repeats, 1, MAX_REPEATS)
        _check("other-effects", self.other_effects, 0, 10_000)
        _check("workers", 1 if self.workers is None else self.workers, 1, 1024)
        _check("target", self.target, 0.5, 0.99)
        _check("exclusion", self.exclusion or 0, 0, 0.95)
        _check("drop-out", self.drop_out, 0, 0.95)
        for name, share in self.eligible.items():
            if name not in self.groups:
                raise Refusal(f"There is no group {name}. The groups are: {listed(self.groups)}.")
            _check("eligible", share, 0.001, 1)

    @property
    def predictor(self) -> str:
        if self.difference is None and self.correlation is None:
            return GROUP if len(self.groups) > 1 else SCORE
        return SCORE if self.difference is None else GROUP

    @property
    def size(self) -> float:
        given = (each for each in (self.difference, self.correlation) if each is not None)
        return next(given, _MEDIUM[self.predictor])

    @property
    def compared(self) -> Mapping[str, int]:
        """The groups of a difference: the study's, or else two of the same size."""
        return self.groups if len(self.groups) > 1 else {"A": 1, "B": 1}


def shared_out(people: int, weights: Mapping[str, int]) -> dict[str, int]:
    """Whole numbers that add up to `people`. The largest remainders get those left over."""
    exact = {name: people * weight / sum(weights.values()) for name, weight in weights.items()}
    whole = {name: math.floor(each) for name, each in exact.items()}
    for name in sorted(exact, key=lambda n: whole[n] - exact[n])[: people - sum(whole.values())]:
        whole[name] += 1
    return whole


def _check(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        hint = f" For {value:g}%, write {value / 100:g}." * (most <= 1 < value < 100)
        raise Refusal(f"--{option} must be from {least:,} to {most:,}, not {value:,}.{hint}")
