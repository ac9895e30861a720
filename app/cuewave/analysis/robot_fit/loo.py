"""Compares models by leave-one-trial-out cross-validation (PSIS-LOO).

Trials are taken a few at a time, so the matrix of draws by trials is never held whole.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from cuewave.analysis.robot_fit.hierarchy import Fit
from cuewave.analysis.robot_fit.interface import Model
from cuewave.analysis.robot_fit.psis import psis

MAX_DRAWS = 4000
HIGH_K = 0.7
CLEAR_DIFFERENCE = 4
"""The standard errors of their difference by which one model is clearly better than another."""
_TRIALS_AT_ONCE = 64
_ROUNDING = 1e-6  # of a chance in single precision


def pointwise(fit: Fit) -> pd.DataFrame:
    """For each counted trial: `elpd`, `pareto_k`, and the posterior mean `chance` of its choice."""
    parts = []
    for chances in fit.model.replayed(fit.lanes, fit.people(MAX_DRAWS)):
        for first in range(0, len(chances), _TRIALS_AT_ONCE):
            some = chances[first : first + _TRIALS_AT_ONCE]
            parts.append(np.column_stack([*psis(some), some.mean(axis=1)]))
    table = pd.DataFrame(np.concatenate(parts), columns=["elpd", "pareto_k", "chance"])
    return table[fit.lanes.counted].reset_index(drop=True)


def compare(trials_by_model: Mapping[Model, pd.DataFrame]) -> pd.DataFrame:
    """Models' `pointwise` tables for the same trials, as deviances: lower is better."""
    best = max(trials_by_model.values(), key=lambda trials: trials["elpd"].sum())
    rows = []
    for model, trials in trials_by_model.items():
        deviance = -2 * trials["elpd"].to_numpy()
        difference = deviance + 2 * best["elpd"].to_numpy()
        in_sample = -2 * np.log(trials["chance"]).sum()
        root = math.sqrt(len(trials))
        rows.append(
            {
                "model": model.name,
                "parameters": len(model.parameters),
                "loo_deviance": deviance.sum(),
                "se": root * deviance.std(),
                "difference": difference.sum(),
                "difference_se": root * difference.std(),
                "elpd_loo": -deviance.sum() / 2,
                "p_loo": (deviance.sum() - in_sample) / 2,
                "in_sample_deviance": in_sample,
                "accuracy": _accuracy(trials["chance"]),
                "mean_chance": trials["chance"].mean(),
                "trials": len(trials),
                "high_k": int((trials["pareto_k"] > HIGH_K).sum()),
            }
        )
    return pd.DataFrame(rows)


def _accuracy(chances: "pd.Series[float]") -> float:
    """A model with no go bias gives even odds until it learns, which counts as half right."""
    even = np.isclose(chances, 0.5, rtol=0, atol=_ROUNDING)
    return float(np.where(even, 0.5, chances > 0.5).mean())


def best_of(comparison: pd.DataFrame) -> str:
    return str(comparison.sort_values("loo_deviance")["model"].iloc[0])


def rivals_in(comparison: pd.DataFrame) -> list[str]:
    """The best model and those not clearly worse, simplest first."""
    close = comparison["difference"] <= CLEAR_DIFFERENCE * comparison["difference_se"]
    return list(comparison[close].sort_values(["parameters", "loo_deviance"])["model"])
