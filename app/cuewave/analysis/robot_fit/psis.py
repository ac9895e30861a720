"""Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017), for many trials at once.

ArviZ's `psislw` gives the same numbers, but trial by trial, which takes many times as long.
"""

import math

import numpy as np
from scipy import special

from cuewave.analysis.robot_fit.compiling import Doubles, cached
from cuewave.analysis.robot_fit.interface import Values

# Weights that vary less than this many times over have no tail to smooth, or to warn of.
_EVEN_WEIGHTS = 1.5
# No factor of a Pareto likelihood is above 1e10, so the product of this many can't overflow.
_FACTORS = 30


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
    exponential = np.log(size / (size - 0.5 - np.arange(size)))
    quantiles = exponential * special.exprel(shape[:, None] * exponential)
    smoothed[uneven] = np.minimum(cutoff[uneven] + scale[:, None] * quantiles, tail[uneven, -1:])
    k[uneven] = shape
    weighted = draws - size + (smoothed / tail).sum(axis=1)
    return np.log(weighted / (body + smoothed.sum(axis=1))), k


def _fit_pareto(excess: Doubles) -> tuple[Doubles, Doubles]:
    """Zhang and Stephens's (2009) estimate for each sorted row, with k drawn gently to 0.5."""
    size = excess.shape[1]
    points = 30 + int(math.sqrt(size))
    largest = excess[:, -1:]
    x = excess / largest
    steps = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    grid = 1 + steps / (3 * x[:, int(size / 4 + 0.5) - 1, None])
    shapes = _shapes(grid, x)
    profile = size * (np.log(-grid / shapes) - shapes - 1)
    rate = (grid * special.softmax(profile, axis=1)).sum(axis=1)
    shape = _shapes(rate[:, None], x)[:, 0]
    return (size * shape + 5) / (size + 10), -shape / rate * largest[:, 0]


@cached
def _shapes(rates: Doubles, x: Doubles) -> Doubles:
    """The mean of log(1 - rate * x) for each of a row's rates. One log serves many factors."""
    total = np.zeros(rates.shape)
    product = np.empty(rates.shape[1])
    for row in range(len(x)):
        for first in range(0, x.shape[1], _FACTORS):
            product[:] = 1
            for each in x[row, first : first + _FACTORS]:
                for point in range(len(product)):
                    product[point] *= 1 - rates[row, point] * each
            for point in range(len(product)):
                total[row, point] += math.log(product[point])
    total /= x.shape[1]
    return total
