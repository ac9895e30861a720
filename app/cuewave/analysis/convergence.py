"""Rank-normalised split R-hat and effective sample sizes (Vehtari et al. 2021).

These are ArviZ's numbers, for many quantities at once: it takes them one by one, which for a
hierarchical model is slower than the sampling.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import fft, special

MAX_R_HAT = 1.01
MIN_ESS = 400
_VALUES_AT_ONCE = 250_000

Values = NDArray[np.floating[Any]]


def diagnose(draws: Values, *, stop_at_failure: bool = False) -> pd.DataFrame:
    """`ess` (bulk), `ess_tail` and `r_hat` for each quantity of draws[chain, draw, quantity].

    With `stop_at_failure`, the table ends soon after the first quantity that has not converged.
    """
    step = max(1, _VALUES_AT_ONCE // (draws.shape[0] * draws.shape[1]))
    tables = []
    for first in range(0, draws.shape[2], step):
        with np.errstate(divide="ignore", invalid="ignore"):
            tables.append(_diagnose(np.moveaxis(draws[..., first : first + step], 2, 0)))
        if stop_at_failure and not is_converged(tables[-1]):
            break
    return pd.concat(tables, ignore_index=True)


def is_converged(diagnostics: pd.DataFrame) -> bool:
    """A chain that never moved has no R-hat, and so has not converged."""
    sizes = diagnostics[["ess", "ess_tail"]].to_numpy()
    return bool((diagnostics["r_hat"] <= MAX_R_HAT).all() and (sizes >= MIN_ESS).all())


def _diagnose(draws: Values) -> pd.DataFrame:
    quantities, _, length = draws.shape
    half = length // 2
    split = np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)
    ordered = np.sort(split.reshape(quantities, -1))
    low, median, high = np.quantile(ordered, [0.05, 0.5, 0.95], axis=1)[..., None, None]
    bulk = _normal_scores(split)
    tails = [_ess((split <= cut).astype(np.float32)) for cut in (low, high)]
    folded = _normal_scores(np.abs(split - median))
    return pd.DataFrame(
        {
            "ess": _ess(bulk),
            "ess_tail": np.minimum(*tails),
            "r_hat": np.maximum(_r_hat(bulk), _r_hat(folded)),
        }
    )


def _normal_scores(draws: Values) -> Values:
    flat = draws.reshape(len(draws), -1)
    size = flat.shape[1]
    order = np.argsort(flat) + size * np.arange(len(flat))[:, None]
    ordered = flat.ravel()[order]
    # Ties share their mean rank, which is a whole or half number: so scores come from a table.
    opens = np.ones(flat.shape, dtype=bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(opens)
    lengths = np.diff(starts, append=flat.size)
    table = special.ndtri((np.arange(2 * size - 1) / 2 + 5 / 8) / (size + 1 / 4))
    scores = np.empty(flat.size, dtype=np.float32)
    scores[order.ravel()] = np.repeat(table[2 * (starts % size) + lengths - 1], lengths)
    return scores.reshape(draws.shape)


def _r_hat(draws: Values) -> Values:
    length = draws.shape[2]
    within = draws.var(axis=2, ddof=1).mean(axis=1, dtype=np.float64)
    between = draws.mean(axis=2).var(axis=1, ddof=1, dtype=np.float64)
    return np.asarray(np.sqrt((length - 1) / length + between / within))


def _ess(draws: Values) -> Values:
    quantities, chains, length = draws.shape
    means = draws.mean(axis=2, keepdims=True)
    padded = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(draws - means, padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, padded)[:, :length].astype(np.float64) / length
    within = covariance[:, :1] * length / (length - 1)
    rho = 1 - (within - covariance) / (covariance[:, :1] + means.var(axis=1, ddof=1))
    rho[:, 0] = 1
    # Geyer's rule: sum pairs of autocorrelations while they are positive, never letting them rise.
    count = (length - 1) // 2
    pairs = rho[:, : 2 * count].reshape(quantities, count, 2).sum(axis=2)
    kept = np.logical_and.accumulate(pairs > 0, axis=1)
    kept[:, -1] = False
    following = rho[np.arange(quantities), 2 * kept.sum(axis=1)]
    time = 2 * (np.minimum.accumulate(pairs, axis=1) * kept).sum(axis=1) - 1
    total = chains * length
    return np.asarray(total / np.maximum(time + np.maximum(following, 0), 1 / np.log10(total)))
