"""The gem paper's learning models, M0 to M5. Each is M5 with some parameters tied or zero."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuewave.analysis.page import number
from cuewave.analysis.resampling import Values
from cuewave.errors import Refusal
from cuewave.parts.gem.learner import NO_REWARD, Outcomes

MIXED, MIXED_ACCURACY, MIXED_RT = MIXED_MODELS = ("mixed", "mixed-accuracy", "mixed-rt")
FULL = ("alpha0", "alpha1", "tau", "xi", "b", "pi")
BOUNDS = {
    "alpha": (0.0, 1.0),
    "alpha0": (0.0, 1.0),
    "alpha1": (0.0, 1.0),
    "tau": (1e-6, 50.0),
    "xi": (0.0, 1.0),
    "b": (-3.0, 3.0),
    "pi": (-3.0, 3.0),
}
LABELS = {
    "alpha": "α, learning rate",
    "alpha0": "α₀, congruent learning rate",
    "alpha1": "α₁, other learning rate",
    "tau": "τ, inverse temperature",
    "xi": "ξ, noise",
    "b": "b, go bias",
    "pi": "π, cue-response bias",
}


@dataclass(frozen=True)
class Model:
    name: str
    parameters: tuple[str, ...]
    meaning: str

    @property
    def to_full(self) -> Values:
        """The matrix that takes a row of this model's parameters to a row of M5's."""
        return np.array(
            [[full.startswith(own) for full in FULL] for own in self.parameters], dtype=float
        )

    def full(self, people: pd.DataFrame) -> Values:
        return np.asarray(people[list(self.parameters)].to_numpy(float) @ self.to_full)


MODELS = {
    model.name: model
    for model in (
        Model("M0", ("alpha", "tau"), "learning alone"),
        Model("M1", ("alpha", "tau", "xi"), "M0 with noise"),
        Model("M2", ("alpha", "tau", "xi", "b"), "M1 with a go bias"),
        Model("M3", ("alpha", "tau", "xi", "b", "pi"), "M2 with a cue-response bias"),
        Model("M4", ("alpha0", "alpha1", "tau", "xi", "b"), "M2 with a learning bias"),
        Model("M5", FULL, "M2 with both biases"),
    )
}


def outcomes_named(name: str) -> Outcomes:
    for outcomes in NO_REWARD:
        if outcomes == name:
            return outcomes
    raise Refusal(f"Outcomes can be {' or '.join(NO_REWARD)}, not {name!r}.")


def outcomes_in_words(outcomes: Outcomes) -> str:
    return (
        f"Outcomes are {outcomes}: a reward is worth 1, and winning nothing "
        f"{number(NO_REWARD[outcomes], '.0f')}. Compare estimates only with others coded alike."
    )


def models_named(names: Iterable[str]) -> list[Model]:
    """In order from the simplest."""
    wanted = {name.upper() for name in names}
    if not wanted or wanted - MODELS.keys():
        unknown = ", ".join(sorted(wanted - MODELS.keys())) or "without a name"
        raise Refusal(f"The gem task has no learning model {unknown}. Choose from M0 to M5.")
    return [model for name, model in MODELS.items() if name in wanted]
