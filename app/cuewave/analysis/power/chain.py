"""One short chain of Hamiltonian Monte Carlo, for a posterior that is wanted only roughly.

`nuts` spends most of a short run on warming up, and on building trees. Here the scales come from
the density's curvature and a path has a set length, so a few dozen transitions are warm-up enough.
Metropolis' rule keeps the posterior exact, however poor the tuning is.
"""

import math
from collections.abc import Callable

import numpy as np

from cuewave.analysis.resampling import Values

_ACCEPT = 0.8
# In units of the scales. Each path is from half to one and a half times as long.
_PATH = 2.4
_MOST_STEPS = 128
_PROBE, _PROBES, _ROUNDS = 0.02, 8, 4


class Chain:
    def __init__(
        self,
        log_density: Callable[[Values], tuple[float, Values]],
        start: Values,
        rng: np.random.Generator,
        moving: slice = slice(None),
    ) -> None:
        """Coordinates outside `moving` stay where they start."""
        self._log_density, self._rng = log_density, rng
        self.position = start
        self._value, self._gradient = log_density(start)
        self._scales = np.zeros(len(start))
        self._scales[moving] = 0.3
        self._step = 0.25
        self._balance()

    def warm_up(self, *windows: int) -> Values:
        """Tunes the step throughout, and the scales between windows. Gives the last's positions."""
        for later, length in zip(range(len(windows))[::-1], windows, strict=True):
            positions, gradients = np.empty((2, length, len(self.position)))
            for done in range(length):
                self._step *= math.exp((self._move() - _ACCEPT) * 2 / (done + 3))
                positions[done], gradients[done] = self.position, self._gradient
            if later:
                # For a normal posterior this is each SD, however few the draws.
                with np.errstate(divide="ignore", invalid="ignore"):
                    scales = np.sqrt(positions.std(axis=0) / gradients.std(axis=0))
                self._scales = np.where(
                    np.isfinite(scales),
                    scales.clip(self._scales / 3, self._scales * 3),
                    self._scales,
                )
        return positions

    def draws(self, count: int, kept: Callable[[Values], Values]) -> Values:
        """What `kept` takes from each of that many further positions."""
        found = []
        for _ in range(count):
            self._move()
            found.append(kept(self.position).copy())
        return np.array(found)

    def _balance(self) -> None:
        """Scales by which the density curves about equally along every coordinate."""
        for _ in range(_ROUNDS):
            nudges = _PROBE * self._scales * self._rng.choice([-1, 1], (_PROBES, len(self._scales)))
            slopes = np.array([self._log_density(self.position + each)[1] for each in nudges])
            bends = (slopes - self._gradient) * self._scales / _PROBE
            curvature = np.nan_to_num(np.sqrt(np.mean(bends**2, axis=0)), nan=1)
            self._scales /= np.sqrt(curvature.clip(0.3, 1e4))

    def _move(self) -> float:
        """One transition. Gives the chance that it had of being accepted."""
        rng = self._rng
        # An occasional small step gets the chain out of a narrow place.
        step = self._step * (rng.uniform(0.8, 1.1) if rng.random() < 0.9 else 0.4)
        steps = min(_MOST_STEPS, math.ceil(rng.uniform(0.5, 1.5) * _PATH / self._step))
        strides, momentum = step * self._scales, rng.standard_normal(len(self._scales))
        before = self._value - np.square(momentum).sum() / 2
        position, gradient = self.position.copy(), self._gradient
        with np.errstate(all="ignore"):
            momentum += strides * gradient / 2
            for _ in range(steps):
                position += strides * momentum
                value, gradient = self._log_density(position)
                if not math.isfinite(value):
                    return 0
                momentum += strides * gradient
            momentum -= strides * gradient / 2
            gain = value - np.square(momentum).sum() / 2 - before
        chance = math.exp(min(gain, 0)) if math.isfinite(gain) else 0
        if rng.random() < chance:
            self.position, self._value, self._gradient = position, value, gradient
        return chance
