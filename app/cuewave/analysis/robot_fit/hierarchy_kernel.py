"""Compiled: the hierarchy's part of any model's log posterior, and of its gradient."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from cuewave.analysis.robot_fit.compiling import Doubles, cached, pasted

# Planes of the hierarchy's working memory, each [effect, person]: the value; its standard score;
# the share of the group's SD that remains; the likelihood's slope; and the values by occasion.
_VALUE, _SCORE, _SPREAD, _PULL, _MIXED, PLANES = range(6)


class Layout(NamedTuple):
    """The hierarchy, as the arrays that the functions here take. See `hierarchy` for the terms."""

    priors: Doubles
    """[effect, 5]: the SD for a sigma of 1; the mean's location, and the factor of its squared
    distance in the log prior; and those in sigma's half-t prior, (1 + sigma² / width)^power."""
    centring: Doubles
    mixing: Doubles
    """[occasion, component]"""
    predictors: Doubles
    """[term, person]"""


@numba.njit(forceinline=True, fastmath={"contract"})
def _add_product(total: float, a: float, b: float) -> float:
    """Never reordered. A change in the density's last digit would change a seed's draws."""
    return total + a * b


@pasted
def place_people(
    priors: Doubles, centring: Doubles, predictors: Doubles, position: Doubles, state: Doubles
) -> float:
    """Fills in `state`, and gives the log Jacobian."""
    effects, people = centring.shape[1:]
    terms, first = len(predictors), effects * (2 + people)
    value, score, spread, pull = state[_VALUE], state[_SCORE], state[_SPREAD], state[_PULL]
    total = 0.0
    for e in range(effects):
        mean, sd = position[e], priors[e, 0] * math.exp(position[effects + e])
        z = position[2 * effects + e * people :]
        for i in range(people):
            spread[e, i] = 1 / math.sqrt(1 + centring[0, e, i] * sd * sd)
        for i in range(people):
            drawn = sd * spread[e, i] * (centring[1, e, i] - centring[0, e, i] * mean)
            score[e, i] = spread[e, i] * (drawn + z[i])
        for i in range(people):
            value[e, i] = mean + sd * score[e, i]
            pull[e, i] = 0.0
        for k in range(terms):
            slope = position[first + e * terms + k]
            for i in range(people):
                shift = slope * predictors[k, i] * spread[e, i] ** 2
                score[e, i] -= shift * sd * centring[0, e, i]
                value[e, i] += shift
        for start in range(0, people, 32):
            product = 1.0
            for spread_i in spread[e, start : start + 32]:
                product *= spread_i
            total += math.log(product)
    return total


@pasted
def add_priors(
    priors: Doubles, predictors: Doubles, position: Doubles, total: float, state: Doubles
) -> tuple[float, Doubles]:
    """The whole log posterior, and its gradient."""
    gradient = np.empty(len(position))
    effects, people = state.shape[1:]
    terms, first = len(predictors), effects * (2 + people)
    score, spread, pull = state[_SCORE], state[_SPREAD], state[_PULL]
    for e in range(effects):
        mean, sigma = position[e] - priors[e, 1], math.exp(position[effects + e])
        sd, factor = priors[e, 0] * sigma, priors[e, 2]
        power, width = priors[e, 3], priors[e, 4]
        # Sigma's prior has the Jacobian of its log.
        total = _add_product(total + position[effects + e], factor, mean**2)
        total = _add_product(total, power, math.log1p(sigma**2 / width))
        by_mean, by_log_sd = 2 * factor * mean, 1 + 2 * power * sigma**2 / (width + sigma**2)
        z, by_z = position[2 * effects + e * people :], gradient[2 * effects + e * people :]
        for i in range(people):
            w, root = score[e, i], spread[e, i]
            pooled = 1 - root * root
            by_score = sd * pull[e, i] - w
            total -= 0.5 * w * w
            by_mean += pull[e, i] - by_score * pooled / sd
            score_by_log_sd = (w - root * z[i]) * (1 - 2 * pooled) - pooled * root * z[i]
            by_log_sd += sd * w * pull[e, i] + by_score * score_by_log_sd - pooled
            by_z[i] = by_score * root
        gradient[e], gradient[effects + e] = by_mean, by_log_sd
        for k in range(terms):
            slope, per_sd = position[first + e * terms + k], 1 / sd
            total += factor * slope**2
            by_slope = 2 * factor * slope
            for i in range(people):
                kept = spread[e, i] ** 2
                by_shift = kept * pull[e, i] + (1 - kept) * score[e, i] * per_sd
                by_slope += predictors[k, i] * by_shift
            gradient[first + e * terms + k] = by_slope
    return total, gradient


@pasted
def mix(mixing: Doubles, state: Doubles) -> int:
    """Gives the plane of `state` whose rows are the parameters, occasion after occasion."""
    occasions, parameters = len(mixing), state.shape[1] // len(mixing)
    if occasions == 1:
        return _VALUE
    for row in range(state.shape[1]):
        occasion, p = divmod(row, parameters)
        for i in range(state.shape[2]):
            state[_MIXED, row, i] = state[_VALUE, p, i]
        for component in range(1, occasions):
            weight, e = mixing[occasion, component], component * parameters + p
            for i in range(state.shape[2]):
                state[_MIXED, row, i] += weight * state[_VALUE, e, i]
    return _MIXED


@pasted
def unmix(mixing: Doubles, occasion: int, p: int, slopes: Any, state: Doubles) -> None:
    """Adds the slopes by one parameter on one occasion to those by its components."""
    for component in range(len(mixing)):
        weight, e = mixing[occasion, component], component * (state.shape[1] // len(mixing)) + p
        for i in range(state.shape[2]):
            state[_PULL, e, i] += weight * slopes[i]


@cached
def before_likelihood(
    priors: Doubles, centring: Doubles, mixing: Doubles, predictors: Doubles, position: Doubles
) -> tuple[float, Doubles, Doubles]:
    """For any model: what `after_likelihood` needs back, and latent[parameter, unit]."""
    effects, people = centring.shape[1:]
    state = np.empty((PLANES, effects, people))
    total = place_people(priors, centring, predictors, position, state)
    plane, parameters = mix(mixing, state), effects // len(mixing)
    latent = np.empty((parameters, len(mixing) * people))
    for row in range(effects):
        for i in range(people):
            latent[row % parameters, row // parameters * people + i] = state[plane, row, i]
    return total, state, latent


@cached
def after_likelihood(
    priors: Doubles,
    _centring: Doubles,
    mixing: Doubles,
    predictors: Doubles,
    position: Doubles,
    total: float,
    state: Doubles,
    slopes: Doubles,
) -> tuple[float, Doubles]:
    """`total` now holds the log likelihood too, and `slopes` is its gradient."""
    for occasion in range(len(mixing)):
        for p in range(len(slopes)):
            unmix(mixing, occasion, p, slopes[p, occasion * state.shape[2] :], state)
    return add_priors(priors, predictors, position, total, state)
