"""One chain of NUTS, which nutpie runs in legs, each in a thread of its own.

nutpie can't extend a finished run and, on Python 3.11, holds four times the size of its draws until
a run ends. So a chain is many short runs. The first is the warm-up, and each of the others goes on
from the last draw with a fixed step size and metric.
"""

import ctypes
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

with warnings.catch_warnings():
    # ArviZ 0.x, which nutpie imports, announces its successor on import.
    warnings.simplefilter("ignore", FutureWarning)
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

Vector = NDArray[np.float64]
Draws = NDArray[np.float32]
"""Indexed by chain, draw and quantity."""

FULL_DEPTH = 10
"""The most doublings of a path, as in Stan."""
STATISTICS = np.dtype([("diverging", bool), ("energy", float)])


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
    warmup_depth: int = FULL_DEPTH
    """Paths are longest before the sampler is tuned, when they are of least use. A target that is
    known to mix with short ones can limit them there, and in a pilot."""


@dataclass(frozen=True)
class Tuning:
    step: float
    variances: Vector
    """The metric's inverse."""

    @classmethod
    def pooled(cls, each: Sequence["Tuning"]) -> "Tuning":
        """Four short warm-ups together tune as well as a long one."""
        variances = np.exp(np.mean([np.log(one.variances) for one in each], axis=0))
        return cls(float(np.median([one.step for one in each])), variances)


def return_freed_memory() -> None:
    """glibc holds on to what each thread has freed, and every leg has new threads."""
    with suppress(AttributeError):  # other C libraries have no such call
        ctypes.CDLL(None).malloc_trim(0)


class _ThreadState(threading.local):
    """Python makes a state for a thread of nutpie's at each callback, and frees it afterwards. That
    maps and unmaps memory, which adds about half the time of M7's gradient. A further claim keeps
    the state until the leg's last draw. A leg that fails or is cancelled may leave one behind."""

    _claim: int | None = None

    def keep(self, wanted: bool) -> None:
        if wanted and self._claim is None:
            self._claim = ctypes.pythonapi.PyGILState_Ensure()
        elif not wanted and self._claim is not None:
            ctypes.pythonapi.PyGILState_Release(self._claim)
            self._claim = None


class Chain:
    """A leg starts with `warm_up` or `go_on`, and ends with `wait` or `stop`."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.done = self.gradients = 0
        """Both count the warm-up too."""
        self._target, self._rng = target, rng
        self._positions: list[Draws] = []
        self._hint: Vector | None = None
        self._error: Exception | None = None
        self._thread_state = _ThreadState()
        self._sampler: Any = None

    def warm_up(self, steps: int, accept: float) -> None:
        self._start(
            lambda: self._target.start(self._rng),
            tune=steps,
            draws=0,
            target_accept=accept,
            maxdepth=self._target.warmup_depth,
            store_mass_matrix=True,
        )

    def go_on(self, draws: int, tuning: Tuning, depth: int) -> None:
        # nutpie's metric can't be set. But it starts as the inverse of a first gradient, which is
        # used for nothing else, and one step of tuning, the least allowed, leaves it so.
        self._hint, last = 1 / tuning.variances, self._last
        self.done -= 1
        step = str(tuning.step)
        self._start(lambda: last, tune=1, draws=draws, maxdepth=depth, step_size_adapt_method=step)

    def wait(self, waiting: Callable[[], None]) -> None:
        """Until the leg ends, `waiting` is called often."""
        trace = None
        while trace is None:
            try:
                trace = self._sampler.wait(timeout=0.1)
            except TimeoutError:
                waiting()
            except RuntimeError as error:
                raise self._error or error from None
        self._sampler = None
        _, (self._table,) = trace.get_arrow_trace()
        self.gradients += int(np.sum(self._table.column("n_steps")))

    def tuning(self) -> Tuning:
        """After the warm-up."""
        step, variances = (self._table.column(c)[-1] for c in ("step_size_bar", "mass_matrix_inv"))
        return Tuning(step.as_py(), np.array(variances.as_py()))

    def drawn(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """After a later leg, its quantities and `STATISTICS`, without the step of tuning."""
        positions, self._positions = np.array([self._positions[1:]]), []
        columns = [np.asarray(self._table.column(name))[1:] for name in STATISTICS.names or ()]
        return self._target.quantities(positions)[0], np.rec.fromarrays(columns, STATISTICS)

    def stop(self) -> None:
        self._goal = 0
        if self._sampler:
            # A chain that has failed can't be cancelled, and its failure is already on its way up.
            with suppress(RuntimeError, ValueError):
                self._sampler.cancel()
            self._sampler = None

    def _start(self, first: Callable[[], Vector], **settings: Any) -> None:
        self._positions = []
        self._goal = self.done + settings["tune"] + settings["draws"]
        model = from_pyfunc(
            self._target.dimension,
            make_logp_fn=lambda: self._evaluate,
            make_expand_fn=lambda *_seeds: self._record,
            expanded_dtypes=[],
            expanded_shapes=[],
            expanded_names=[],
            make_initial_point_fn=lambda _seed: first(),
        )
        self._sampler = nutpie.sample(
            model,
            chains=1,
            seed=int(self._rng.integers(2**63)),
            blocking=False,
            progress_bar=False,
            return_raw_trace=True,
            **settings,
        )

    def _record(self, position: Vector) -> dict[str, Vector]:
        """Keeps the draw here, in single precision, and gives nutpie nothing more to store."""
        self._last = position
        self._positions.append(position.astype(np.float32))
        self.done += 1
        self._thread_state.keep(self.done < self._goal)
        return {}

    def _evaluate(self, position: Vector) -> tuple[float, Vector]:
        try:
            density, gradient = self._target.log_density(position)
        except Exception as error:  # nutpie would pass on only its text, so `wait` raises it
            self._error = error
            raise
        if self._hint is not None:
            gradient, self._hint = self._hint, None
        return density, gradient
