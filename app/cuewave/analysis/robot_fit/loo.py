"""Leave-one-trial-out cross-validation by Pareto-smoothed importance sampling (PSIS-LOO).

The method is that of Vehtari, Gelman and Gabry (2017). Trials are taken a few at a time, so the
matrix of draws by trials is never held whole.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.robot_fit import kernel
from cuewave.analysis.robot_fit.hierarchy import Fit
from cuewave.analysis.robot_fit.models import MODELS, Values

MAX_DRAWS = 4000
HIGH_K = 0.7
CLEAR_DIFFERENCE = 4
"""The standard errors of their difference by which one model is clearly better than another."""
_TRIALS_AT_ONCE = 64
# Weights that vary less than this many times over have no tail to smooth, or to warn of.
_EVEN_WEIGHTS = 1.5


def pointwise(fit: Fit) -> pd.DataFrame:
    """For each counted trial: `elpd`, `pareto_k`, and the posterior mean `chance` of its choice."""
    lanes, people = fit.lanes, fit.people(MAX_DRAWS)
    no_luck = np.empty((0, 0), dtype=np.float32)
    parts = []
    for person, valence, span in lanes.each():
        codes = lanes.codes[span]
        chances = np.empty((len(codes), people.shape[2]), dtype=np.float32)
        kernel.replay(codes, fit.model.by_kind(people[person], valence), no_luck, chances)
        for first in range(0, len(codes), _TRIALS_AT_ONCE):
            some = chances[first : first + _TRIALS_AT_ONCE]
            parts.append(np.column_stack([*psis(some), some.mean(axis=1)]))
    table = pd.DataFrame(np.concatenate(parts), columns=["elpd", "pareto_k", "chance"])
    return table[lanes.counted].reset_index(drop=True)


def psis(chances: Values) -> tuple[Values, Values]:
    """From the likelihood (not its log) by trial and draw, each trial's elpd and Pareto k."""
    draws = chances.shape[1]
    size = math.ceil(min(draws / 5, 3 * math.sqrt(draws)))
    # A draw's importance weight is the inverse of its likelihood, so the tail is the least likely.
    split = np.partition(chances, size, axis=1)
    body = np.reciprocal(split[:, size:]).sum(axis=1).astype(np.float64)
    cutoff = 1 / split[:, size, None].astype(np.float64)
    tail = np.sort(1 / split[:, :size].astype(np.float64))

    smoothed, k = tail.copy(), np.full(len(tail), np.nan)
    uneven = tail[:, -1] * split[:, size:].max(axis=1) > _EVEN_WEIGHTS
    # Draws can tie with the cutoff, where the fit needs an excess above zero.
    excess = np.maximum(tail[uneven] - cutoff[uneven], 1e-9 * tail[uneven, -1:])
    shape, scale = _fit_pareto(excess)
    quantiles = special.boxcox(size / (size - 0.5 - np.arange(size)), shape[:, None])
    smoothed[uneven] = np.minimum(cutoff[uneven] + scale[:, None] * quantiles, tail[uneven, -1:])
    k[uneven] = shape
    weighted = draws - size + (smoothed / tail).sum(axis=1)
    return np.log(weighted / (body + smoothed.sum(axis=1))), k


def _fit_pareto(excess: Values) -> tuple[Values, Values]:
    """Zhang and Stephens's (2009) estimate for each sorted row, with k drawn gently to 0.5."""
    size = excess.shape[1]
    points = 30 + int(math.sqrt(size))
    largest = excess[:, -1:]
    x = excess / largest
    steps = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    grid = 1 + steps / (3 * x[:, int(size / 4 + 0.5) - 1, None])
    terms = -grid.astype(np.float32)[:, :, None] * x.astype(np.float32)[:, None, :]
    shapes = np.log1p(terms, out=terms).mean(axis=2).astype(np.float64)
    profile = size * (np.log(-grid / shapes) - shapes - 1)
    rate = (grid * special.softmax(profile, axis=1)).sum(axis=1)
    shape = np.log1p(-rate[:, None] * x).mean(axis=1)
    return (size * shape + 5) / (size + 10), -shape / rate * largest[:, 0]


def compare(trials_by_model: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Models' `pointwise` tables for the same trials, as deviances: lower is better."""
    best = max(trials_by_model.values(), key=lambda trials: trials["elpd"].sum())
    rows = []
    for name, trials in trials_by_model.items():
        deviance = -2 * trials["elpd"].to_numpy()
        difference = deviance + 2 * best["elpd"].to_numpy()
        in_sample = -2 * np.log(trials["chance"]).sum()
        root = math.sqrt(len(trials))
        rows.append(
            {
                "model": name,
                "parameters": len(MODELS[name].parameters),
                "loo_deviance": deviance.sum(),
                "se": root * deviance.std(),
                "difference": difference.sum(),
                "difference_se": root * difference.std(),
                "elpd_loo": -deviance.sum() / 2,
                "p_loo": (deviance.sum() - in_sample) / 2,
                "in_sample_deviance": in_sample,
                "accuracy": (trials["chance"] > 0.5).mean(),
                "mean_chance": trials["chance"].mean(),
                "trials": len(trials),
                "high_k": int((trials["pareto_k"] > HIGH_K).sum()),
            }
        )
    return pd.DataFrame(rows)


def best_of(comparison: pd.DataFrame) -> str:
    return str(comparison.sort_values("loo_deviance")["model"].iloc[0])


def rivals_in(comparison: pd.DataFrame) -> list[str]:
    """The best model and those not clearly worse, simplest first."""
    close = comparison["difference"] <= CLEAR_DIFFERENCE * comparison["difference_se"]
    return list(comparison[close].sort_values(["parameters", "loo_deviance"])["model"])
