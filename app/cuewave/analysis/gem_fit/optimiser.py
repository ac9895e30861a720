"""Bounded BFGS on thousands of small problems at once.

SciPy's optimisers take one problem at a time, and spend far longer on each step than the
likelihood does.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cuewave.analysis.resampling import Values

Objective = Callable[[NDArray[np.int64], Values], tuple[Values, Values]]
"""From some problems' numbers and their positions, to their values and gradients."""

_MAX_STEPS = 400
_FLAT = 1e-5
_FIRST_CURVATURE = 10.0


def climb(objective: Objective, starts: Values, low: Values, high: Values) -> tuple[Values, Values]:
    """The local maximum above each start, and its value. Coordinates should be of order 1."""
    peaks, heights = starts.copy(), np.empty(len(starts))
    identity = np.eye(starts.shape[1])
    problems, x = np.arange(len(starts)), starts.copy()
    value, gradient = objective(problems, x)
    curvature = np.tile(_FIRST_CURVATURE * identity, (len(x), 1, 1))
    reach = np.full(len(x), 0.5)
    for _ in range(_MAX_STEPS):
        peaks[problems], heights[problems] = x, value
        free = ~(((x <= low) & (gradient < 0)) | ((x >= high) & (gradient > 0)))
        going = (np.abs(gradient * free).max(axis=1) > _FLAT) & (reach > 1e-7)
        if not going.any():
            break
        problems, x, value, gradient, curvature, reach, free = (
            each[going] for each in (problems, x, value, gradient, curvature, reach, free)
        )
        # Within its reach a step is Newton's; beyond, damping turns it towards the gradient.
        slope = gradient * free
        damping = 0.02 * np.abs(slope).max(axis=1) / reach
        system = curvature * (free[:, :, None] & free[:, None]) + damping[:, None, None] * identity
        step = np.linalg.solve(system, slope[..., None])[..., 0]
        step *= np.minimum(1, reach / np.abs(step).max(axis=1))[:, None]
        tried = np.clip(x + step, low, high)
        new_value, new_gradient = objective(problems, tried)
        curvature = _updated(curvature, tried - x, gradient - new_gradient)
        better = new_value > value
        reach = np.where(better, np.minimum(2 * reach, 1), np.abs(step).max(axis=1) / 3)
        x[better], value[better] = tried[better], new_value[better]
        gradient[better] = new_gradient[better]
    return peaks, heights


def _updated(curvature: Values, step: Values, change: Values) -> Values:
    """Powell's damped update, which stays positive definite where the surface is not concave."""
    expected = np.einsum("pij,pj->pi", curvature, step)
    along = np.einsum("pi,pi->p", step, expected) + 1e-100
    seen = np.einsum("pi,pi->p", step, change)
    trust = (0.8 * along / np.maximum(along - seen, 0.8 * along))[:, None]
    change = trust * change + (1 - trust) * expected
    added = change / np.sqrt(np.maximum(seen, 0.2 * along))[:, None]
    removed = expected / np.sqrt(along)[:, None]
    # A sliver on the diagonal outweighs the rounding error of the subtraction.
    sliver = 1e-12 * np.einsum("pii->p", curvature)[:, None, None] * np.eye(step.shape[1])
    update = added[:, :, None] * added[:, None] - removed[:, :, None] * removed[:, None]
    return np.asarray(curvature + update + sliver)
