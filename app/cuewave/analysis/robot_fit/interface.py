"""What a model gives the hierarchy: its parameters, and the likelihood of people's choices.

Every parameter is normal across people on a latent scale, the one that the priors are stated on.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from cuewave.analysis.robot_fit.compiling import Doubles, Singles
from cuewave.analysis.robot_fit.hierarchy_kernel import Layout, after_likelihood, before_likelihood
from cuewave.analysis.robot_fit.lanes import Lanes

Values = NDArray[np.floating]
Density = Callable[[Doubles], tuple[float, Doubles]]
"""A log density, with its gradient in the shape of what it was given."""
PAVLOVIAN_BIAS = "pavlovian_bias"


@dataclass(frozen=True)
class Parameter:
    """A person's value is natural(mu + their predictors' effects + sd_per_sigma * sigma * z)."""

    name: str
    natural: Callable[[Values], Values]
    """From the latent scale to that of the equations. It must be increasing."""
    mean: tuple[float, float] = (0, 1)
    """The location and scale of mu's normal prior. An effect's has this scale too, around 0."""
    sigma: tuple[float, float] = (3, 1)
    """The degrees of freedom and scale of sigma's half-t prior: 1 is Cauchy, and inf normal."""
    sd_per_sigma: float = 1
    start: float | None = None
    """A typical mu, near which chains start. Unless given, the prior's location."""
    symbol: str = ""
    meaning: str = ""
    """For reports, such as "Learning rate"."""
    role: str = ""
    """A clause for reports, such as "η is how far one outcome moves a value"."""


@dataclass(frozen=True)
class Model(ABC):
    name: str
    declared: tuple[Parameter, ...]

    def likelihood(self, lanes: Lanes) -> Density:
        """Of the counted trials, from latent[parameter, unit]. Chains call it from threads."""
        raise NotImplementedError("A model gives either its likelihood or its whole posterior.")

    @abstractmethod
    def replayed(
        self, lanes: Lanes, latent: Values, rng: np.random.Generator | None = None
    ) -> Iterator[Singles]:
        """[trial, draw] under latent[unit, parameter, draw], in pieces that follow `lanes.trials`.

        That is the chance of the recorded choice or, with `rng`, the learner's own choice.
        """

    def posterior(self, lanes: Lanes, layout: Layout) -> Density:
        return partial(_posterior, self.likelihood(lanes), layout)

    @property
    def files(self) -> dict[str, str]:
        """For a model that is not built in, its text, by the name under which results keep it."""
        return {}

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.declared)

    @property
    def contrasts(self) -> dict[str, tuple[str, str]]:
        """Results that are one parameter less another: win less lose, wherever there are both."""
        kinds = [name.removesuffix("_win") for name in self.parameters if name.endswith("_win")]
        return {
            PAVLOVIAN_BIAS if kind == "tau" else f"{kind}_difference": pair
            for kind in kinds
            for pair in [(f"{kind}_win", f"{kind}_lose")]
            if pair[1] in self.parameters
        }

    @property
    def reported(self) -> tuple[str, ...]:
        return (*self.parameters, *self.contrasts)

    @property
    def effect_scales(self) -> Doubles:
        return np.array([parameter.sd_per_sigma for parameter in self.declared], dtype=float)

    def value(self, name: str, latent: Callable[[int], Values]) -> Values:
        """A parameter or contrast on its own scale. `latent` takes a parameter's index."""
        if name in self.contrasts:
            win, lose = self.contrasts[name]
            return self.value(win, latent) - self.value(lose, latent)
        index = self.parameters.index(name)
        return np.asarray(self.declared[index].natural(np.asarray(latent(index), np.float64)))

    def symbol(self, name: str) -> str:
        if name in self.contrasts:
            return " − ".join(map(self.symbol, self.contrasts[name]))
        return self.declared[self.parameters.index(name)].symbol or name

    def meaning(self, name: str) -> str:
        if name in self.contrasts:
            win = self.contrasts[name][0]
            return "Pavlovian bias" if name == PAVLOVIAN_BIAS else self.meaning(win)
        return self.declared[self.parameters.index(name)].meaning

    def short(self, name: str) -> str:
        """For a panel or an axis."""
        return "Pavlovian bias" if name == PAVLOVIAN_BIAS else self.symbol(name)

    def label(self, name: str) -> str:
        """For a table, such as "Go bias (τ win)"."""
        meaning, symbol = self.meaning(name), self.symbol(name)
        return f"{meaning} ({symbol})" if meaning else symbol


def latent_of(natural: Callable[[Any], Any], value: float) -> float:
    """The inverse of a parameter's `natural`. ValueError if `value` is outside its range."""
    with np.errstate(over="ignore"):
        return float(optimize.bisect(lambda x: np.sign(natural(x) - value), -1e9, 1e9))


def _posterior(likelihood: Density, layout: Layout, position: Doubles) -> tuple[float, Doubles]:
    total, state, latent = before_likelihood(*layout, position)
    value, slopes = likelihood(latent)
    slopes = np.array(slopes, dtype=np.float64, order="C")
    return after_likelihood(*layout, position, total + float(value), state, slopes)
