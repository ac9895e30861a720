"""The models M1 to M7: which parameters each has, and the scale on which each is sampled.

Every parameter is normal across people on a latent scale, the one that the priors are stated on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from cuewave.errors import Refusal
from cuewave.parts.robot.learner import PHI_CUBIC, PHI_LINEAR, SCALES

Values = NDArray[np.floating]

KINDS = ("beta", "tau", "eta", "xi")
VALENCES = ("win", "lose")
XI_SHIFT = -2.0
# The latent values that stand in for a parameter that a model lacks: no bias, and no lapses.
ABSENT = {"tau": 0.0, "xi": -100.0}


@dataclass(frozen=True)
class Model:
    name: str
    parameters: tuple[str, ...]

    @property
    def sources(self) -> NDArray[np.int64]:
        """For each kind and valence, the index of the parameter that serves it, or -1."""
        index = {name: place for place, name in enumerate(self.parameters)}
        return np.array(
            [[index.get(f"{k}_{v}", index.get(k, -1)) for v in VALENCES] for k in KINDS],
            dtype=np.int64,
        )

    @property
    def effect_scales(self) -> NDArray[np.float64]:
        """What `sigma` is multiplied by to give the latent SD. The authors halve it for xi."""
        return np.array([SCALES["xi"] if name == "xi" else 1.0 for name in self.parameters])

    def by_kind(self, latent: Values, valence: int) -> NDArray[np.float32]:
        """From latent[parameter, ...] to the four values that the kernel takes, [kind, ...]."""
        rows = [
            latent[source] if source >= 0 else np.full(latent.shape[1:], ABSENT[kind])
            for kind, source in zip(KINDS, self.sources[:, valence], strict=True)
        ]
        return np.array(rows, dtype=np.float32)


_BETAS, _TAUS, _ETAS = ((f"{kind}_win", f"{kind}_lose") for kind in KINDS[:3])
MODELS = {
    model.name: model
    for model in (
        Model("M1", ("beta", "eta")),
        Model("M2", ("beta", "tau", "eta")),
        Model("M3", ("beta", *_TAUS, "eta")),
        Model("M4", (*_BETAS, *_TAUS, "eta")),
        Model("M5", ("beta", *_TAUS, *_ETAS)),
        Model("M6", (*_BETAS, *_TAUS, *_ETAS)),
        Model("M7", (*_BETAS, *_TAUS, *_ETAS, "xi")),
    )
}


def models_named(names: str | Sequence[str]) -> list[Model]:
    """The models, simplest first. `all` names all seven."""
    asked = {name.strip().upper() for name in ([names] if isinstance(names, str) else names)}
    unknown = sorted(asked - {*MODELS, "ALL"})
    if unknown or not asked:
        problem = f"There is no robot model {unknown[0]}" if unknown else "No model was named"
        raise Refusal(f"{problem}. Choose from M1 to M7, or all.")
    return [model for model in MODELS.values() if asked & {model.name, "ALL"}]


def kind_of(parameter: str) -> str:
    return parameter.partition("_")[0]


def natural(parameter: str, latent: Values) -> Values:
    """A parameter's value as it enters the equations."""
    x = np.asarray(latent, dtype=np.float64)
    kind = kind_of(parameter)
    if kind in ("beta", "tau"):
        return x * SCALES[kind]
    x = x + XI_SHIFT if kind == "xi" else x
    return np.asarray(special.expit(x * (PHI_CUBIC * x * x + PHI_LINEAR)))


def latent_of(parameter: str, value: float) -> float:
    """The inverse of `natural`."""
    return float(optimize.brentq(lambda x: natural(parameter, x) - value, -1e6, 1e6))
