"""The posterior of a model whose every term varies by person, with brms' default priors.

A position holds the fixed effects, the log SDs, the correlations (as the inverse tanh of
canonical partial correlations), shifts[predictor, term], a normal model's log residual SD, and a
value x[term, person]. People's effects are `fixed + predictors · shifts + L z`, with L the
covariance's Cholesky factor and z standard normal.

Sampling z itself mixes badly for terms that the data pin down, and sampling the effects mixes
badly for the rest. So z = shift + scale * x, where shift and scale are z's conditional mean and
SD under a rough normal stand-in for the person's likelihood. The Jacobian is included, so the
stand-in affects only speed.
"""

import math

import numpy as np
from numba import njit
from scipy.special import expit

from cuewave.analysis.resampling import Values


class MixedDensity:
    def __init__(
        self,
        design: Values,
        sums: Values,
        trials: Values,
        predictors: Values,
        squares: float | None,
    ) -> None:
        """From design[cell, term], whose first term is the intercept, the responses' sums and
        counts by [cell, person], and centred predictors[person, predictor].

        The model is logistic unless `squares`, the sum of the squared responses, is given.
        """
        # brms puts the intercept's prior at the terms' means over trials.
        centre = trials.sum(axis=1) @ design / trials.sum()
        normal = [] if squares is None else [squares]
        stand_in = _stand_in(design, sums.T, trials.T, squares)
        arrays = (design, sums, trials, centre, predictors.T, normal, *stand_in)
        self._data = tuple(np.array(array, dtype=float, order="C") for array in arrays)
        self._terms, self._people = design.shape[1], sums.shape[1]
        first_shift = 2 * self._terms + math.comb(self._terms, 2)
        self.shifts = slice(first_shift, first_shift + predictors.shape[1] * self._terms)
        self._group_size = self.shifts.stop + len(normal)
        self.dimension: int = self._group_size + self._terms * self._people

    def start(self, rng: np.random.Generator) -> Values:
        position = rng.uniform(-1, 1, self.dimension)
        position[2 * self._terms : self._group_size] /= 3
        return position

    def near_posterior(self, rng: np.random.Generator) -> Values:
        """A first position that needs little warm-up, for a run whose chains are not compared."""
        guess, precision = self._data[-2:]
        weights = precision / (1 + precision)
        mean = np.average(guess, axis=1, weights=weights)
        excess = np.average((guess - mean[:, None]) ** 2 - 1 / precision, 1, weights**2)
        position = np.zeros(self.dimension)
        position[: 2 * self._terms] = [*mean, *np.log(np.maximum(excess, 0.01)) / 2]
        position[self._group_size :] = rng.standard_normal(self._terms * self._people)
        return position

    def __call__(self, position: Values) -> tuple[float, Values]:
        value, gradient, _, _ = self._evaluate(position)
        return value, gradient

    def quantities(self, position: Values) -> Values:
        """Fixed effects, SDs, correlations (the lower triangle), shifts, any residual SD, and
        effects[term, person]."""
        _, _, factor, effects = self._evaluate(position.astype(float))
        covariance = factor @ factor.T
        sds = np.sqrt(np.diag(covariance))
        correlations = (covariance / np.outer(sds, sds))[np.tril_indices(len(sds), -1)]
        residual = np.exp(position[self.shifts.stop : self._group_size])
        group = position[: len(sds)], sds, correlations, position[self.shifts], residual
        return np.concatenate([*group, effects.ravel()])

    def _evaluate(self, position: Values) -> tuple[float, Values, Values, Values]:
        gradient, factor = np.zeros(len(position)), np.zeros((2, self._terms, self._terms))
        work = np.zeros((6, self._terms, self._people))
        value = _log_density(position, self._data, gradient, factor, work)
        return value, gradient, factor[0], work[0]


def _stand_in(
    design: Values, sums: Values, trials: Values, squares: float | None
) -> tuple[Values, Values]:
    """The stand-in likelihood's mean and precision, by term and person.

    A few rounds of expectation maximisation, on each person's normal approximation.
    """
    terms = design.shape[1]
    effects, mean, variance = np.zeros((len(sums), terms)), np.zeros(terms), np.ones(terms)
    for _ in range(20):
        fitted = effects @ design.T
        if squares is None:
            chance = expit(fitted)
            weight, error = trials * chance * (1 - chance), sums - trials * chance
        else:
            noise = max(
                (squares - (fitted * (2 * sums - trials * fitted)).sum()) / trials.sum(), 0.1
            )
            weight, error = trials / noise, (sums - trials * fitted) / noise
        information = (design.T * weight[:, None]) @ design
        spread = np.linalg.inv(information + np.diag(1 / variance))
        pull = error @ design - (effects - mean) / variance
        effects = effects + np.clip(np.einsum("pij,pj->pi", spread, pull), -1, 1)
        own_variance = np.einsum("pii->pi", spread)
        precision = np.maximum(1 / own_variance - 1 / variance, 1e-3)
        guess = mean + (effects - mean) * (1 + 1 / (variance * precision))
        mean = effects.mean(axis=0)
        variance = effects.var(axis=0) + own_variance.mean(axis=0)
    return guess.T, precision.T


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
def _log_density(
    position: Values, data: tuple[Values, ...], gradient: Values, factors: Values, work: Values
) -> float:
    design, sums, trials, centre, predictors, squares, guess, precision = data
    terms, people = guess.shape
    first_x = len(position) - terms * people
    first_shift = first_x - len(squares) - terms * len(predictors)
    factor, by_factor = factors[0], factors[1]
    effects, by_effects, z, by_z, scale, gap = work[0], work[1], work[2], work[3], work[4], work[5]

    # Student-t(3, 0, 2.5) on the centred intercept and on each SD; the slopes are flat.
    intercept = 0.0
    for k in range(terms):
        intercept += centre[k] * position[k]
    total = -2 * math.log1p(intercept**2 / 18.75)
    at = 2 * terms
    for k in range(terms):
        gradient[k] = -4 * intercept / (18.75 + intercept**2) * centre[k]
        left = math.exp(position[terms + k])
        total += position[terms + k] - 2 * math.log1p(left**2 / 18.75)
        gradient[terms + k] = 1 - 4 * left**2 / (18.75 + left**2)
        for j in range(k):
            # Under LKJ(1) the partial correlations are independent, with beta distributions.
            partial, cosh = math.tanh(position[at]), math.cosh(position[at])
            total -= (terms - j) * math.log(cosh)
            gradient[at] = -(terms - j) * partial
            factor[k, j], left = left * partial, left / cosh
            at += 1
        factor[k, k] = left

    for k in range(terms):
        for i in range(people):
            effects[k, i] = position[k]
        for p in range(len(predictors)):
            for i in range(people):
                effects[k, i] += position[first_shift + p * terms + k] * predictors[p, i]
        for j in range(k):
            for i in range(people):
                effects[k, i] += factor[k, j] * z[j, i]
        own, x = factor[k, k], position[first_x + k * people :]
        for i in range(people):
            s = 1 / math.sqrt(1 + own * own * precision[k, i])
            scale[k, i], gap[k, i] = s, guess[k, i] - effects[k, i]
            z[k, i] = s * (x[i] + own * precision[k, i] * gap[k, i] * s)
            effects[k, i] += own * z[k, i]
            total += math.log(s) - z[k, i] ** 2 / 2

    row, normal = np.empty(people), len(squares) > 0
    residual = math.exp(2 * position[first_x - 1]) if normal else 1.0
    misfit = squares.sum()
    for cell in range(len(design)):
        row[:] = 0.0
        for k in range(terms):
            for i in range(people):
                row[i] += design[cell, k] * effects[k, i]
        if normal:
            for i in range(people):
                misfit -= row[i] * (2 * sums[cell, i] - trials[cell, i] * row[i])
                row[i] = (sums[cell, i] - trials[cell, i] * row[i]) / residual
        else:
            for i in range(people):
                odds = math.exp(-abs(row[i]))
                total += sums[cell, i] * row[i] - trials[cell, i] * (
                    max(row[i], 0) + math.log(1 + odds)
                )
                row[i] = sums[cell, i] - trials[cell, i] * (1 if row[i] > 0 else odds) / (1 + odds)
        for k in range(terms):
            for i in range(people):
                by_effects[k, i] += design[cell, k] * row[i]
    if normal:
        # The residual SD has the other SDs' prior.
        power = 1 - trials.sum()
        total += power * position[first_x - 1] - misfit / residual / 2
        total -= 2 * math.log1p(residual / 18.75)
        gradient[first_x - 1] = power + misfit / residual - 4 * residual / (18.75 + residual)

    # The same steps backwards, carrying derivatives.
    for k in range(terms - 1, -1, -1):
        own, by_x = factor[k, k], gradient[first_x + k * people :]
        by_own = by_fixed = 0.0
        for i in range(people):
            s, by = scale[k, i], by_z[k, i] + own * by_effects[k, i] - z[k, i]
            gain = precision[k, i] * s * s
            by_x[i] = by * s
            by_own += by_effects[k, i] * z[k, i] - own * gain
            by_own += by * gain * (gap[k, i] * s * s - own * z[k, i])
            row[i] = by_effects[k, i] - by * own * gain
            by_fixed += row[i]
        by_factor[k, k] = by_own
        gradient[k] += by_fixed
        for p in range(len(predictors)):
            by_shift = 0.0
            for i in range(people):
                by_shift += row[i] * predictors[p, i]
            gradient[first_shift + p * terms + k] = by_shift
        for j in range(k):
            by_entry = 0.0
            for i in range(people):
                by_entry += row[i] * z[j, i]
                by_z[j, i] += row[i] * factor[k, j]
            by_factor[k, j] = by_entry
        later, squares = by_own * own, own * own
        for j in range(k - 1, -1, -1):
            at -= 1
            gradient[at] += by_factor[k, j] * math.sqrt(squares) / math.cosh(position[at])
            gradient[at] -= math.tanh(position[at]) * later
            later += by_factor[k, j] * factor[k, j]
            squares += factor[k, j] ** 2
        gradient[terms + k] += later
    return total
