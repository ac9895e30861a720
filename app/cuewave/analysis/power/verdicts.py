"""What `fit --predictor` would say of one simulated study, from a full fit or a short run."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.power.simulator import ShortRun, Study
from cuewave.analysis.predictors.effects import effect_rows, with_verdicts

SHORT, FULL = "short", "full"
DRAWS = (100, 200, 400, 800, 1600, 3200, 6400)
"""A short run is looked at after each of these."""
_MARGIN = 3.5
"""Monte Carlo standard errors, by which the effect must be clear of each threshold. It is wide, as
the errors are themselves estimated from few draws."""
_ESS_TO_STOP = 40
# A verdict that is still in doubt after this much is in doubt in a full fit too.
_ENOUGH_DRAWS, _ENOUGH_ESS = 1600, 150


class Verdict(NamedTuple):
    mean: float
    sd: float
    lower: float
    upper: float
    p: float
    planned: int
    """1 if the interval lies above 0, -1 if below, and otherwise 0."""
    holm: int
    """The same, if the effect is also clear after Holm's correction."""
    effects: int
    """How many that correction counts."""
    method: str
    converged: int


@dataclass(frozen=True)
class Judge:
    parameter: str
    """Its first effect is the one tested."""
    other_effects: int = 0

    def in_full(self, study: Study, seed: int) -> Verdict:
        effects, converged = study.fitted(seed)
        row = list(effects["parameter"]).index(self.parameter)
        return self._verdict(effects, row, FULL, converged)

    def in_short(self, run: ShortRun) -> Verdict | None:
        """Draws until more would not change the verdict. None if the chain mixes too badly."""
        # ArviZ is slow to import, and a task with no short runs may do without it.
        from cuewave.analysis.convergence import diagnose

        draws = run.draw(DRAWS[0])
        row = list(run.parameters).index(self.parameter) * draws.shape[2]
        for length in DRAWS:
            if length > len(draws):
                draws = np.concatenate([draws, run.draw(length - len(draws))])
            halves = draws.reshape(2, length // 2, -1)
            if not halves[..., row].std(axis=1).min() > 0:
                continue
            ess = min(length, diagnose(halves[..., [row]])[["ess", "ess_tail"]].to_numpy().min())
            effects = effect_rows(halves)
            verdict = self._verdict(effects, row, SHORT)
            if length >= _ENOUGH_DRAWS and ess >= _ENOUGH_ESS:
                return verdict
            if ess >= _ESS_TO_STOP and self._is_settled(effects, row, ess, verdict):
                return verdict
        return None

    def _is_settled(self, effects: pd.DataFrame, row: int, ess: float, found: Verdict) -> bool:
        """Whether it is the same with every effect somewhat weaker, and somewhat stronger."""
        z = (effects["mean"] / effects["sd"]).to_numpy()
        error = np.sqrt((1 + z**2 / 2) / ess)
        for way in (-1, 1):
            moved = np.sign(z) * np.maximum(abs(z) + way * _MARGIN * error, 0)
            bounds = {"lower": moved + special.ndtri(0.025), "upper": moved + special.ndtri(0.975)}
            normal = pd.DataFrame(bounds | {"p": 2 * special.ndtr(-abs(moved))})
            if self._sides(normal, row) != (found.planned, found.holm):
                return False
        return True

    def _verdict(
        self, effects: pd.DataFrame, row: int, method: str, converged: bool = True
    ) -> Verdict:
        mean, sd, lower, upper, p = (
            float(effects[column].iloc[row]) for column in ("mean", "sd", "lower", "upper", "p")
        )
        sides, family = self._sides(effects, row), len(effects) + self.other_effects
        return Verdict(mean, sd, lower, upper, p, *sides, family, method, int(converged))

    def _sides(self, effects: pd.DataFrame, row: int) -> tuple[int, int]:
        family = effects[["lower", "upper", "p"]].reset_index(drop=True)
        family = family.reindex(range(len(family) + self.other_effects), fill_value=1.0)
        own = with_verdicts(family).iloc[row]
        side = int(math.copysign(own["lower"] * own["upper"] > 0, own["upper"]))
        return side, side * int(own["clear"])
