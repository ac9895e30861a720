"""What a task's `report`, `fit`, `recover` and `power` point at: an `Analysis`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from cuewave.analysis.companions import Sources
from cuewave.analysis.power.plan import Plan
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.trials import Trials


class SamplingOptions(TypedDict, total=False):
    """Those that were given, as arguments for `nuts.Budget`."""

    chains: int
    warmup: int
    max_draws: int
    target_accept: float


SAMPLING_OPTIONS = tuple(SamplingOptions.__annotations__)


@dataclass(frozen=True)
class Request:
    """What was asked for, by the names of the options. Those not given keep their defaults."""

    seed: int = 0
    progress: Progress = no_progress
    tables: Mapping[str, Sources] = field(default_factory=dict)
    """Those of the analysis's `tables` that have rows, for `companions.read_companion`."""
    against: Trials | None = None
    models: Sequence[str] = ()
    """As the analysis spells them, and then any files. Empty if none was named."""
    predictors: Sequence[str] = ()
    """For `read_predictors`, with `tables`, which then holds those about people too."""
    joint: bool = False
    outcomes: str | None = None
    """How a learning model codes them."""
    reliability: bool = False
    no_draws: bool = False
    log_likelihood: bool = False
    sampling: SamplingOptions = field(default_factory=SamplingOptions)
    fit: Path | None = None
    """For recovery and power, the folder of a fit that gives the true parameters."""
    session: int | None = None
    participants: int | None = None
    repeats: int = 1
    plan: Plan = field(default_factory=Plan)
    """For `power.analysis.estimate_power`."""


@dataclass(frozen=True)
class Analysis:
    run: Callable[[Trials, Request], Results]
    read: Callable[..., Trials] | None = None
    """Called as `trials.exported_trials` is, without the table. That is the default."""
    tables: Sequence[str] = ()
    """Other exported tables that a report reads, such as surveys."""
    options: Collection[str] = ()
    """Those that it takes of against, predictors, joint, reliability, no_draws, log_likelihood,
    outcomes, fit and SAMPLING_OPTIONS."""
    models: Sequence[str] = ()
    """The choices of --model, which "all" stands for."""
    other_models: Sequence[str] = ()
    """Further choices, which "all" leaves out."""
    model_files: bool = False
    """Whether --model may also name a Python file."""
    spelled: Callable[[Sequence[str]], Sequence[str]] = lambda names: names
    """Gets the names of models as they were typed, to respell or refuse them."""
    check: Callable[[Request], None] = lambda request: None
    """Refuses what can't be done, before any data are read."""
    needs_fit_extra: bool = False
    compare: Callable[..., Results] | None = None
    """For a fit: gets two folders that it wrote, and `model` and `seed` by name."""
