"""What a task gives a power analysis: studies of simulated people, and their fits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.resampling import Values
from cuewave.analysis.trials import Trials

SCHEDULES = 100
"""Simulated people play the schedules of this many of the design's people, in turn."""


@dataclass(frozen=True)
class About:
    """What the report says of a simulator."""

    task: str
    """Such as "Robot task"."""
    model: str
    """The one that is fitted, as `--model` names it."""
    parameter: str
    """Its `parameter` in effects.csv that is tested. A higher true value must raise it."""
    name: str
    """What the predictor shifts, for a sentence: "the Pavlovian bias"."""
    people: str
    """Sentences on where simulated people's values come from, and on the size of one SD."""
    exclusion: float = 0
    """The share of finishers to expect to exclude."""
    exclusion_source: str = ""
    """Such as "as in the paper"."""
    why_cautious: str = ""
    """Sentences for when false positives are clearly under 5%."""
    warnings: Sequence[str] = ()
    libraries: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """Texts to keep with the results, by name."""


@dataclass(frozen=True)
class ShortRun:
    """A chain that has warmed up."""

    parameters: Sequence[str]
    draw: Callable[[int], Values]
    """That many further draws of the effects, as [draw, parameter, the predictor's term]."""


class Study(ABC):
    """One simulated sample."""

    @abstractmethod
    def fitted(self, seed: int) -> tuple[pd.DataFrame, bool]:
        """The rows of effects.csv as `fit` would find them, and whether the fit converged.

        They need `parameter`, `level`, `mean`, `sd`, `lower`, `upper` and `p`.
        """

    def short_run(self, rng: np.random.Generator) -> ShortRun | None:
        """Without one, every study is fitted in full."""
        return None


class Simulator(ABC):
    """It is pickled, and sent to other processes."""

    about: About
    schedules: pd.DataFrame
    settings: str
    """All else that decides what it gives. Kept studies are used only while this is the same."""

    @abstractmethod
    def study(self, coding: Coding, shifts: Values, rng: np.random.Generator) -> Study:
        """Of `coding.subjects`, each of whose true value is raised by their shift.

        Shifts are in SDs of that value between people who are not shifted.
        """


def schedules_of(design: Trials, session: int | None = None) -> pd.DataFrame:
    """Of the session named, or else the first."""
    frame = design.only_session(min(design.sessions) if session is None else session).frame
    people = frame["subject"].unique()
    evenly = np.linspace(0, len(people) - 1, min(len(people), SCHEDULES)).astype(int)
    return frame[frame["subject"].isin(people[evenly])].reset_index(drop=True)
