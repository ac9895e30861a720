"""Power between and beyond the sample sizes that were simulated.

A test's statistic grows with the root of the sample size. So power is close to a straight line
when its normal quantile is drawn against that root.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from cuewave.analysis.resampling import Values

# With less power than this, the largest sample says too little to go beyond it.
_LEAST_TO_EXTEND = 0.2


@dataclass(frozen=True)
class Curve:
    sizes: Values
    power: Values
    repeats: int

    def at(self, people: Values) -> Values:
        quantiles = np.interp(np.sqrt(people), np.sqrt(self.sizes), self._quantiles)
        return np.asarray(special.ndtr(quantiles))

    def reaching(self, target: float) -> int | None:
        """The fewest people from whom on it is at `target`. None if the largest size is not."""
        if self.power[-1] < target:
            return None
        if not len(short := np.flatnonzero(self.power < target)):
            return int(self.sizes[0])
        pair = slice(short[-1], short[-1] + 2)
        root = np.interp(special.ndtri(target), self._quantiles[pair], np.sqrt(self.sizes[pair]))
        return math.ceil(round(float(root) ** 2, 6))

    def beyond(self, target: float, level: float) -> int | None:
        """A guess from the largest size, for a two-sided test at `level`, to two digits."""
        if self.power[-1] < _LEAST_TO_EXTEND:
            return None
        critical = -special.ndtri(level / 2)
        growth = (special.ndtri(target) + critical) / (self._quantiles[-1] + critical)
        people = self.sizes[-1] * growth**2
        unit = int(10 ** (math.floor(math.log10(people)) - 1))
        return int(math.ceil(people / unit) * unit)

    @property
    def _quantiles(self) -> Values:
        least = 0.25 / self.repeats
        return np.asarray(special.ndtri(self.power.clip(least, 1 - least)))
