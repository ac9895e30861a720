"""Whether chains have converged: rank-normalised R-hat and effective sample sizes (ESS).

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). ArviZ gives the
same numbers, but one quantity at a time, which takes about as long as drawing them.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import fft, special

MAX_R_HAT = 1.01
MIN_ESS = 400
_TAILS = np.array([0.05, 0.95])
_VALUES_AT_ONCE = 2**17

Values = NDArray[np.floating[Any]]


def diagnose(draws: Values, *, stop_at_failure: bool = False) -> pd.DataFrame:
    """`ess` (bulk), `ess_tail` and `r_hat` for each quantity of draws[chain, draw, quantity].

    With `stop_at_failure`, the table ends at the first quantity that has not converged.
    """
    chains, length, quantities = draws.shape
    step = max(1, _VALUES_AT_ONCE // (chains * length))
    scores = _normal_scores(2 * chains * (length // 2))
    rows: list[Values] = [np.empty((0, 3))]
    for first in range(0, quantities, step):
        some = np.ascontiguousarray(np.moveaxis(draws[..., first : first + step], 2, 0))
        with np.errstate(divide="ignore", invalid="ignore"):
            rows.append(_diagnosed(some, scores))
        if stop_at_failure and not (passed := _passes(*rows[-1].T)).all():
            rows[-1] = rows[-1][: passed.argmin() + 1]
            break
    return pd.DataFrame(np.concatenate(rows), columns=["ess", "ess_tail", "r_hat"])


def is_converged(diagnostics: pd.DataFrame) -> bool:
    return bool(_passes(*diagnostics[["ess", "ess_tail", "r_hat"]].to_numpy().T).all())


def _passes(ess: Values, ess_tail: Values, r_hat: Values) -> NDArray[np.bool_]:
    """A chain that never moved has no R-hat, and so has not converged."""
    return (r_hat <= MAX_R_HAT) & (ess >= MIN_ESS) & (ess_tail >= MIN_ESS)


def _diagnosed(draws: Values, scores: Values) -> Values:
    """Here and below, arrays are [quantity, chain, draw], and each half of a chain is a chain."""
    half = draws.shape[2] // 2
    halves = np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)
    ordered = np.sort(draws.reshape(len(draws), -1))
    # No draw lies between a quantile and the draw below it, so either marks the same tail.
    ends = ordered[:, (_TAILS * (ordered.shape[1] - 1)).astype(int)]
    tails = [_ess((halves <= end[:, None, None]).astype(np.float32)) for end in ends.T]
    middle = np.sort(halves.reshape(len(draws), -1))[:, halves[0].size // 2 - 1 :][:, :2]
    median = middle.mean(axis=1, dtype=np.float64)[:, None, None]
    bulk, folded = _by_rank(halves, scores), _by_rank(np.abs(halves - median), scores)
    found = np.column_stack([_ess(bulk), np.minimum(*tails), np.fmax(_r_hat(bulk), _r_hat(folded))])
    found[np.isnan(ordered[:, -1])] = np.nan
    return found


def _normal_scores(count: int) -> Values:
    """Blom's, for ranks from 1 to `count` in steps of a half."""
    ranks = np.arange(2, 2 * count + 1) / 2
    return np.asarray(special.ndtri((ranks - 3 / 8) / (count + 1 / 4)), dtype=np.float32)


def _by_rank(draws: Values, scores: Values) -> Values:
    """Each draw's normal score among its quantity's. Equal draws share their mean rank."""
    count = draws[0].size
    order = np.argsort(draws.reshape(-1, count)) + np.arange(0, draws.size, count)[:, None]
    ordered, ranked = draws.take(order), np.tile(scores[::2], len(draws))
    as_next = np.zeros(order.shape, dtype=bool)
    as_next[:, :-1] = ordered[:, 1:] == ordered[:, :-1]
    first, last = np.flatnonzero(np.diff(as_next.ravel(), prepend=False)).reshape(-1, 2).T
    tied = np.flatnonzero(as_next)
    ranked[last] = scores[first % count + last % count]
    ranked[tied] = np.repeat(ranked[last], last - first)
    result = np.empty_like(ranked)
    result[order.ravel()] = ranked
    return result.reshape(draws.shape)


def _r_hat(draws: Values) -> Values:
    within = draws.var(axis=2, ddof=1).mean(axis=1, dtype=np.float64)
    between = draws.mean(axis=2).var(axis=1, ddof=1)
    return np.asarray(np.sqrt(1 - 1 / draws.shape[2] + between / within))


def _ess(draws: Values) -> Values:
    """Sums autocorrelations in pairs, while the pairs stay above zero (Geyer 1992)."""
    count, chains, length = draws.shape
    means, padded = draws.mean(axis=2), fft.next_fast_len(2 * length, real=True)
    waves = fft.rfft(draws - means[..., None], padded).view(np.float32)
    squares = np.einsum("qcf,qcf->qf", waves, waves)
    lags = 2 * max(1, (length - 1) // 2)
    covariance = fft.irfft(squares[:, ::2] + squares[:, 1::2], padded)[:, :lags] / (chains * length)
    variance = covariance[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    correlation = 1 - (covariance[:, :1] * length / (length - 1) - covariance) / variance
    correlation[:, 0] = 1
    pairs = correlation[:, ::2] + correlation[:, 1::2]
    pairs[:, -1] = 0
    kept = np.maximum(np.minimum.accumulate(pairs, axis=1), 0)
    following = correlation[np.arange(count), 2 * np.count_nonzero(kept > 0, axis=1)]
    time = 2 * kept.sum(axis=1, dtype=np.float64) - 1 + np.maximum(following, 0)
    time = np.where(variance[:, 0] > 0, np.maximum(time, 1 / np.log10(chains * length)), 1)
    return np.asarray(chains * length / time)
