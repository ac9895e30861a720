"""The models M1 to M7: which parameters each has, and the scale on which each is sampled."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cuewave.analysis.robot_fit import kernel
from cuewave.analysis.robot_fit.compiling import Singles
from cuewave.analysis.robot_fit.hierarchy_kernel import Layout
from cuewave.analysis.robot_fit.interface import Density, Model, Parameter, Values
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.parts.robot.learner import PHI_CUBIC, PHI_LINEAR, SCALES

KINDS = ("beta", "tau", "eta", "xi")
VALENCES = ("win", "lose")
XI_SHIFT = -2.0
# The latent values that stand in for a parameter that a model lacks: no bias, and no lapses.
ABSENT = {"tau": 0.0, "xi": -100.0}
# Each kind's symbol, meaning and role, and a typical latent mean. Far below zero in beta, eta is
# stuck at zero.
_KINDS = {
    "beta": ("β", "Outcome sensitivity", "how strongly learned values steer the choice", 0.5),
    "tau": ("τ", "Go bias", "the pull towards pressing, whatever has been learned", 0.0),
    "eta": ("η", "Learning rate", "how far one outcome moves a value", -0.5),
    "xi": ("ξ", "Lapse rate", "the share of choices made at random", 0.0),
}


class RobotModel(Model):
    def posterior(self, lanes: Lanes, layout: Layout) -> Density:
        return partial(kernel.log_posterior, *lanes.in_blocks(), self.sources, *layout)

    def replayed(
        self, lanes: Lanes, latent: Values, rng: np.random.Generator | None = None
    ) -> Iterator[Singles]:
        people = len(lanes.subjects)
        for lane, codes in enumerate(np.split(lanes.codes, lanes.starts[1:-1])):
            group, person = divmod(lane, people)
            out = np.empty((len(codes), latent.shape[2]), dtype=np.float32)
            luck = rng.random(out.shape, dtype=np.float32) if rng else out[:0]
            own = latent[group // 2 * people + person]
            kernel.replay(codes, self.by_kind(own, group % 2), luck, out)
            yield out

    @property
    def sources(self) -> NDArray[np.int64]:
        """For each kind and valence, the index of the parameter that serves it, or -1."""
        index = {name: place for place, name in enumerate(self.parameters)}
        return np.array(
            [[index.get(f"{k}_{v}", index.get(k, -1)) for v in VALENCES] for k in KINDS],
            dtype=np.int64,
        )

    def by_kind(self, latent: Values, valence: int) -> NDArray[np.float32]:
        """From latent[parameter, ...] to the four values that the kernel takes, [kind, ...]."""
        rows = [
            latent[source] if source >= 0 else np.full(latent.shape[1:], ABSENT[kind])
            for kind, source in zip(KINDS, self.sources[:, valence], strict=True)
        ]
        return np.array(rows, dtype=np.float32)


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


def _parameter(name: str) -> Parameter:
    kind, _, valence = name.partition("_")
    letter, meaning, role, start = _KINDS[kind]
    return Parameter(
        name,
        partial(natural, name),
        # The authors halve the SD of xi.
        sd_per_sigma=SCALES["xi"] if kind == "xi" else 1,
        start=start,
        symbol=f"{letter} {valence}".strip(),
        meaning=meaning,
        role=f"{letter} is {role}",
    )


_BETAS, _TAUS, _ETAS = ((f"{kind}_win", f"{kind}_lose") for kind in KINDS[:3])
MODELS: dict[str, Model] = {
    name: RobotModel(name, tuple(map(_parameter, parameters)))
    for name, parameters in {
        "M1": ("beta", "eta"),
        "M2": ("beta", "tau", "eta"),
        "M3": ("beta", *_TAUS, "eta"),
        "M4": (*_BETAS, *_TAUS, "eta"),
        "M5": ("beta", *_TAUS, *_ETAS),
        "M6": (*_BETAS, *_TAUS, *_ETAS),
        "M7": (*_BETAS, *_TAUS, *_ETAS, "xi"),
    }.items()
}
