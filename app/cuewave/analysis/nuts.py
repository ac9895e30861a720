"""NUTS for any log density: nutpie's chains, run on until they converge or the budget is spent."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.analysis.chain import (
    FULL_DEPTH,
    STATISTICS,
    Chain,
    Draws,
    Target,
    Tuning,
    Vector,
    return_freed_memory,
)
from cuewave.analysis.convergence import MAX_R_HAT, MIN_ESS, diagnose, is_converged
from cuewave.analysis.results import Progress, no_progress
from cuewave.errors import Refusal

__all__ = ["Budget", "Draws", "Posterior", "Sampling", "Target", "Vector", "sample"]

_LONGEST_LEG = 500
_GROWTH = 1.5
# A larger share of divergent transitions than the first starts the run again, at the next of these
# acceptance rates. A larger share than the second, at the end, means that it has not converged.
_RETRY_DIVERGENT, _MAX_DIVERGENT = 0.001, 0.01
_CAUTIOUS_ACCEPTS = (0.9, 0.98)


@dataclass(frozen=True)
class Budget:
    """How long to sample. Counts are for each chain, so load does not change the draws."""

    chains: int = 4
    warmup: int = 200
    draws: int = 500
    """Draws before the first check of convergence. Each failed check adds half as many again."""
    max_draws: int = 10_000
    target_accept: float | None = None
    """Unless set, the model's own, which is raised if transitions diverge."""

    def __post_init__(self) -> None:
        for name, least in (("chains", 2), ("warmup", 20), ("draws", 20), ("max_draws", 20)):
            if getattr(self, name) < least:
                raise Refusal(f"{name} must be at least {least}, not {getattr(self, name)}.")
        if self.target_accept is not None and not 0 < self.target_accept < 1:
            raise Refusal(f"target_accept must lie between 0 and 1, not {self.target_accept}.")

    def checks(self) -> Iterator[int]:
        length = self.draws
        while length < self.max_draws:
            yield length
            length = math.ceil(length * _GROWTH)
        yield self.max_draws


@dataclass(frozen=True)
class Sampling:
    """How a run went."""

    budget: Budget
    target_accept: float
    draws: int
    """Kept from each chain."""
    divergences: int
    gradients: int
    max_r_hat: float
    min_ess: float
    """The smallest effective sample size, bulk or tail."""
    converged: bool

    def verdict(self) -> str:
        """A sentence or two for the top of a report or the terminal."""
        figures = (
            f"{self.budget.chains} chains of {self.draws:,} draws: the largest R-hat is "
            f"{self.max_r_hat:.3f} (at most {MAX_R_HAT} is needed) and the smallest effective "
            f"sample size {np.floor(self.min_ess):,.0f} (at least {MIN_ESS}). "
            f"Divergent transitions: {self.divergences:,} (at most {_MAX_DIVERGENT:.0%})."
        )
        return f"Converged after {figures}" if self.converged else f"Not converged after {figures}"


@dataclass(frozen=True)
class Posterior:
    draws: Draws
    """The target's quantities, without warm-up."""
    diverging: NDArray[np.bool_]
    energy: Vector
    """Like `diverging`, by chain and draw."""
    diagnostics: pd.DataFrame
    """A row for each quantity: `ess` (bulk), `ess_tail`, `r_hat`."""
    sampling: Sampling


def sample(
    target: Target,
    budget: Budget | None = None,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
    stage: str = "Sampling",
    pilot: bool = False,
) -> Posterior:
    """Sample until every quantity has converged, or to `budget.max_draws`.

    Nobody reads a pilot's diagnostics, so they end at the first failure, which saves time.
    """
    budget = budget or Budget()
    accepts = [target.target_accept, *(a for a in _CAUTIOUS_ACCEPTS if a > target.target_accept)]
    if budget.target_accept is not None:
        accepts = [budget.target_accept]
    rng = np.random.default_rng(seed)
    for accept in accepts:
        chains = [Chain(target, each) for each in rng.spawn(budget.chains)]
        run = _Run(chains, budget, partial(progress, stage))
        tuning = run.warm_up(accept)
        for length in budget.checks():
            run.extend(length, tuning, target.warmup_depth if pilot else FULL_DEPTH)
            if accept != accepts[-1] and run.statistics["diverging"].mean() > _RETRY_DIVERGENT:
                break
            posterior = run.posterior(accept, stop_at_failure=pilot or length < budget.max_draws)
            if posterior.sampling.converged or length == budget.max_draws:
                return posterior
            del posterior  # so that its draws are freed when they are outgrown
    raise AssertionError("The last run always ends by returning.")


class _Run:
    """Chains side by side, and the one copy of their draws."""

    def __init__(
        self, chains: Sequence[Chain], budget: Budget, progress: Callable[[int, int], None]
    ) -> None:
        self._chains, self._budget, self._progress = chains, budget, progress
        self._draws: Draws = np.empty((len(chains), 0, 0), np.float32)
        self.statistics = np.empty((len(chains), 0), STATISTICS)

    def warm_up(self, accept: float) -> Tuning:
        start = partial(Chain.warm_up, steps=self._budget.warmup, accept=accept)
        self._leg(start, next(self._budget.checks()))
        return Tuning.pooled([chain.tuning() for chain in self._chains])

    def extend(self, length: int, tuning: Tuning, depth: int) -> None:
        for first in range(self.statistics.shape[1], length, _LONGEST_LEG):
            last = min(first + _LONGEST_LEG, length)
            self._leg(partial(Chain.go_on, draws=last - first, tuning=tuning, depth=depth), length)
            for index, chain in enumerate(self._chains):
                quantities, statistics = chain.drawn()
                if self._draws.shape[1] < length:
                    self._draws = _lengthened(self._draws, length, quantities.shape[1])
                    self.statistics = _lengthened(self.statistics, length)
                self._draws[index, first:last] = quantities
                self.statistics[index, first:last] = statistics

    def _leg(self, start: Callable[[Chain], None], next_check: int) -> None:
        def report() -> None:
            total = len(self._chains) * (self._budget.warmup + next_check)
            self._progress(sum(chain.done for chain in self._chains), total)

        with ExitStack() as running:
            for chain in self._chains:
                running.callback(chain.stop)
                start(chain)
            for chain in self._chains:
                chain.wait(report)
        return_freed_memory()
        report()

    def posterior(self, accept: float, *, stop_at_failure: bool) -> Posterior:
        diverging, energy = (self.statistics[name].copy() for name in ("diverging", "energy"))
        diagnostics = diagnose(self._draws, stop_at_failure=stop_at_failure)
        return_freed_memory()
        sampling = Sampling(
            budget=self._budget,
            target_accept=accept,
            draws=diverging.shape[1],
            divergences=int(diverging.sum()),
            gradients=sum(chain.gradients for chain in self._chains),
            max_r_hat=float(diagnostics["r_hat"].to_numpy().max()),
            min_ess=float(diagnostics[["ess", "ess_tail"]].to_numpy().min()),
            converged=is_converged(diagnostics) and bool(diverging.mean() <= _MAX_DIVERGENT),
        )
        return Posterior(self._draws, diverging, energy, diagnostics, sampling)


def _lengthened(values: NDArray[Any], *shape: int) -> NDArray[Any]:
    """For each chain, room of this shape. It takes no memory until it is filled."""
    longer = np.empty((len(values), *shape), values.dtype)
    if values.size:
        longer[:, : values.shape[1]] = values
    return longer
