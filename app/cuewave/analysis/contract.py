"""What a task's `report`, `fit` and `recover` point at: an `Analysis`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypedDict

from cuewave.analysis.companions import Sources
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.trials import Trials
from cuewave.core.csvfile import Source


class SamplingOptions(TypedDict, total=False):
    """Those that were given, as arguments for `nuts.Budget`."""

    chains: int
    warmup: int
    max_draws: int
    target_accept: float


SAMPLING_OPTIONS = tuple(SamplingOptions.__annotations__)


@dataclass(frozen=True)
class Request:
    """What was asked for. Whatever an analysis does not take keeps its default."""

    seed: int = 0
    progress: Progress = no_progress
    tables: Mapping[str, Sources] = field(default_factory=dict)
    """Those of the analysis's `tables` that have rows, for `companions.read_companion`."""
    against: Trials | None = None
    models: Sequence[str] = ()
    """As the analysis spells them. Empty if none was named."""
    reliability: bool = False
    save_draws: bool = True
    sampling: SamplingOptions = field(default_factory=SamplingOptions)
    truth: Path | None = None
    """In a recovery, the folder of a fit that gives the true parameters."""
    session: int | None = None
    people: int | None = None
    repeats: int = 1


class Reader(Protocol):
    def __call__(
        self,
        *sources: Source,
        exclude: Collection[str] | None = ...,
        include: Collection[str] = ...,
    ) -> Trials: ...


@dataclass(frozen=True)
class Analysis:
    run: Callable[[Trials, Request], Results]
    read: Reader | None = None
    """By default, the trials are read as they are exported, by the task's declared columns."""
    tables: Sequence[str] = ()
    """Other exported tables that a report reads, such as surveys."""
    options: Collection[str] = ()
    """Those that it takes of "against", "reliability" and SAMPLING_OPTIONS. Others are refused."""
    models: Sequence[str] = ()
    """The choices of --model, which "all" stands for."""
    other_models: Sequence[str] = ()
    """Further choices, which "all" leaves out."""
    check: Callable[[Request], None] | None = None
    """Refuses what can't be done, before any data are read."""
