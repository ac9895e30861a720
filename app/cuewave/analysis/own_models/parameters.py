"""How a model file declares a parameter: its range, and its priors."""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from cuewave.analysis.own_models.mistakes import Mistake

# hBayesDM's Phi_approx, as in the built-in models.
_PHI_CUBIC, _PHI_LINEAR = 0.07056, 1.5976


def is_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _check_positive(what: str, value: float) -> None:
    if not is_number(value) or value <= 0:
        raise Mistake(f"{what} must be a number above 0, not {value!r}.")


@dataclass(frozen=True)
class Normal:
    mean: float
    sd: float

    def __post_init__(self) -> None:
        if not is_number(self.mean):
            raise Mistake(f"A prior's mean must be a number, not {self.mean!r}.")
        _check_positive("A prior's SD", self.sd)


@dataclass(frozen=True)
class HalfT:
    degrees: float
    scale: float

    def __post_init__(self) -> None:
        if self.degrees != math.inf:
            _check_positive("A prior's degrees of freedom", self.degrees)
        _check_positive("A prior's scale", self.scale)


class HalfNormal(HalfT):
    def __init__(self, scale: float) -> None:
        super().__init__(math.inf, scale)


class HalfCauchy(HalfT):
    def __init__(self, scale: float) -> None:
        super().__init__(1, scale)


@dataclass(frozen=True)
class Parameter:
    """People are normal on a latent scale, which `natural` takes to the range."""

    lower: float = -math.inf
    upper: float = math.inf
    _: KW_ONLY
    mean: Normal = Normal(0, 1)
    """The prior of the group's latent mean."""
    spread: HalfT = HalfT(3, 1)
    """The prior of the latent SD between people."""
    typical: float | None = None
    """On its own scale: where chains start, and what recovery simulates unless given a fit."""
    meaning: str = ""

    def __post_init__(self) -> None:
        for end, default in (("lower", -math.inf), ("upper", math.inf)):
            if getattr(self, end) is None:
                object.__setattr__(self, end, default)
        ends = self.lower, self.upper
        if not all(isinstance(end, Real) for end in ends) or not self.lower < self.upper:
            raise Mistake(
                "A range is two numbers, the lower first, as in Parameter(0, 1). "
                f"This one is from {self.lower!r} to {self.upper!r}."
            )
        if not isinstance(self.mean, Normal):
            raise Mistake("The prior of a mean is written as in mean=Normal(0, 1).")
        if not isinstance(self.spread, HalfT):
            raise Mistake(
                "The prior of a spread is written as in spread=HalfNormal(0.2), "
                "spread=HalfCauchy(1) or spread=HalfT(3, 1)."
            )
        typical = self.typical
        if typical is not None and not (is_number(typical) and self.lower < typical < self.upper):
            raise Mistake(
                f"The typical value must lie inside the range, {self.lower:g} to {self.upper:g}. "
                f"It is {typical!r}."
            )
        if not isinstance(self.meaning, str):
            raise Mistake('A meaning is text, as in meaning="Learning rate".')

    def natural(self, latent: Any, exp: Any = np.exp, logistic: Any = special.expit) -> Any:
        """`exp` and `logistic` are those of the library that `latent` is from."""
        if math.isfinite(self.lower) and math.isfinite(self.upper):
            share = logistic(latent * (_PHI_CUBIC * latent * latent + _PHI_LINEAR))
            return self.lower + (self.upper - self.lower) * share
        if math.isfinite(self.lower):
            return self.lower + exp(latent)
        return self.upper - exp(-latent) if math.isfinite(self.upper) else latent
