"""NUTS for any log density: nutpie's chains, run on until they converge or the budget is spent."""

import ctypes
import math
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.analysis.convergence import MAX_R_HAT, MIN_ESS, diagnose, is_converged
from cuewave.analysis.results import Progress, no_progress
from cuewave.errors import Refusal

with warnings.catch_warnings():
    # ArviZ 0.x, which nutpie imports, announces its successor on import.
    warnings.simplefilter("ignore", FutureWarning)
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

Vector = NDArray[np.float64]
Draws = NDArray[np.float32]
"""Indexed by chain, draw and quantity."""

_GROWTH = 1.5
# A larger share of divergent transitions than the first starts the run again, at the next of these
# acceptance rates. A larger share than the second, at the end, means that it has not converged.
_RETRY_DIVERGENT, _MAX_DIVERGENT = 0.001, 0.01
_CAUTIOUS_ACCEPTS = (0.9, 0.98)


@dataclass(frozen=True)
class Budget:
    """How long to sample. Counts are for each chain, so load does not change the draws."""

    chains: int = 4
    warmup: int = 400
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
class Target:
    """A posterior on unconstrained space."""

    dimension: int
    log_density: Callable[[Vector], tuple[float, Vector]]
    """With its gradient. If either is not finite, that is a divergence. Chains run in parallel
    only while it releases the interpreter lock."""
    start: Callable[[np.random.Generator], Vector]
    """A random first position."""
    quantities: Callable[[Draws], NDArray[np.floating[Any]]] = lambda positions: positions
    """From positions (along the last axis) to what is reported, by which convergence is judged."""
    target_accept: float = 0.8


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
        with ExitStack() as running:
            chains = []
            for stream in rng.spawn(budget.chains):
                chains.append(_Chain(target, budget, accept, stream))
                running.callback(chains[-1].stop)
            for length in budget.checks():
                # nutpie stores a draw's statistics after handing it over, hence the one more.
                _advance(chains, budget.warmup + length + 1, progress, stage)
                posterior = _gather(chains, budget, accept, length, pilot)
                if accept != accepts[-1] and posterior.diverging.mean() > _RETRY_DIVERGENT:
                    break
                if posterior.sampling.converged or length == budget.max_draws:
                    return posterior
                del posterior  # before a larger one is made
    raise AssertionError("The last run always ends by returning.")


def _gather(
    chains: Sequence["_Chain"], budget: Budget, accept: float, length: int, pilot: bool
) -> Posterior:
    draws = np.stack([chain.quantities()[:length] for chain in chains])
    statistics = [chain.statistics(budget.warmup + length) for chain in chains]
    diverging, energy, steps = map(np.stack, zip(*statistics, strict=True))
    diverging, energy = diverging[:, budget.warmup :], energy[:, budget.warmup :]
    diagnostics = diagnose(draws, stop_at_failure=pilot or length < budget.max_draws)
    sampling = Sampling(
        budget=budget,
        target_accept=accept,
        draws=length,
        divergences=int(diverging.sum()),
        gradients=int(steps.sum()),
        max_r_hat=float(diagnostics["r_hat"].to_numpy().max()),
        min_ess=float(diagnostics[["ess", "ess_tail"]].to_numpy().min()),
        converged=is_converged(diagnostics) and bool(diverging.mean() <= _MAX_DIVERGENT),
    )
    return Posterior(draws, diverging, energy, diagnostics, sampling)


def _advance(chains: Sequence["_Chain"], goal: int, progress: Progress, stage: str) -> None:
    for chain in chains:
        chain.allow(goal)
    for chain in chains:
        while not chain.wait(seconds=0.1):
            progress(stage, sum(each.done for each in chains), goal * len(chains))
    progress(stage, goal * len(chains), goal * len(chains))


class _ThreadState(threading.local):
    """Python makes a state for a thread of nutpie's at each callback, and frees it afterwards. That
    maps and unmaps memory, which takes longer than a gradient. A further claim keeps the state."""

    _claim: int | None = None

    def keep(self, wanted: bool) -> None:
        if wanted and self._claim is None:
            self._claim = ctypes.pythonapi.PyGILState_Ensure()
        elif not wanted and self._claim is not None:
            ctypes.pythonapi.PyGILState_Release(self._claim)
            self._claim = None


class _Chain:
    """One chain in a thread of nutpie's, which runs as far as it is allowed and then waits.

    nutpie can't extend a finished run, so the chain is started on the whole budget and held inside
    the callback that receives each draw. It keeps its tuning, and no draw is wasted.
    """

    def __init__(
        self, target: Target, budget: Budget, accept: float, rng: np.random.Generator
    ) -> None:
        self.done = 0
        self._target = target
        self._warmup = budget.warmup
        self._allowed: float = 0
        self._changed = threading.Condition()
        self._positions: list[Draws] = []
        self._quantities: list[Draws] = []
        self._error: Exception | None = None
        self._thread_state = _ThreadState()
        model = from_pyfunc(
            target.dimension,
            make_logp_fn=lambda: self._evaluate,
            make_expand_fn=lambda *_seeds: self._record,
            expanded_dtypes=[],
            expanded_shapes=[],
            expanded_names=[],
            make_initial_point_fn=lambda _seed: target.start(rng),
        )
        self._sampler = nutpie.sample(
            model,
            chains=1,
            tune=budget.warmup,
            draws=budget.max_draws + 2,
            target_accept=accept,
            seed=int(rng.integers(2**63)),
            blocking=False,
            progress_bar=False,
            return_raw_trace=True,
        )

    def allow(self, iterations: float) -> None:
        with self._changed:
            self._allowed = iterations
            self._changed.notify_all()

    def wait(self, seconds: float) -> bool:
        """Whether the chain has run as far as it is allowed."""
        with self._changed:
            if self._changed.wait_for(lambda: self.done >= self._allowed, seconds):
                return True
        if self._error:
            raise self._error
        try:
            self._sampler.wait(timeout=0.001)  # raises whatever ended the thread early
        except TimeoutError:
            return False
        raise RuntimeError("The sampler stopped early.")

    def quantities(self) -> Draws:
        fresh, self._positions = np.stack(self._positions), []
        self._quantities.append(self._target.quantities(fresh[None])[0].astype(np.float32))
        self._quantities = [np.concatenate(self._quantities)]
        return self._quantities[0]

    def statistics(self, iterations: int) -> list[NDArray[Any]]:
        """Divergences, energies and steps, copied so that the large table need not be kept."""
        _, (table,) = self._sampler.inspect().get_arrow_trace()
        names = ("diverging", "energy", "n_steps")
        return [np.asarray(table.column(name))[:iterations].copy() for name in names]

    def stop(self) -> None:
        self.allow(math.inf)
        # A chain that has failed can't be cancelled, and its failure is already on its way up.
        with suppress(RuntimeError, ValueError):
            self._sampler.cancel()
        # The callbacks refer back to this chain, so its draws would stay until a full collection.
        self._positions, self._quantities = [], []
        del self._sampler

    def _record(self, position: Vector) -> dict[str, Vector]:
        """Keeps the draw here, in single precision, and gives nutpie nothing to store."""
        with self._changed:
            self._changed.wait_for(lambda: self.done < self._allowed)
            self._thread_state.keep(self._allowed < math.inf)
            if self.done >= self._warmup:
                self._positions.append(position.astype(np.float32))
            self.done += 1
            if self.done >= self._allowed:
                self._changed.notify_all()
        return {}

    def _evaluate(self, position: Vector) -> tuple[float, Vector]:
        try:
            return self._target.log_density(position)
        except Exception as error:  # nutpie would pass on only its text, so `wait` raises it
            self._error = error
            raise
