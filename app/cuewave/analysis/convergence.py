"""Whether chains have converged, by ArviZ's rank-normalised R-hat and effective sample sizes."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

with warnings.catch_warnings():
    # ArviZ 0.x announces its successor on import.
    warnings.simplefilter("ignore", FutureWarning)
    import arviz

MAX_R_HAT = 1.01
MIN_ESS = 400


def diagnose(draws: NDArray[np.floating[Any]], *, stop_at_failure: bool = False) -> pd.DataFrame:
    """`ess` (bulk), `ess_tail` and `r_hat` for each quantity of draws[chain, draw, quantity].

    With `stop_at_failure`, the table ends at the first quantity that has not converged.
    """
    rows = []
    for quantity in np.moveaxis(draws, 2, 0):
        chains = quantity.astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            tail = arviz.ess(chains, method="tail", prob=(0.05, 0.95))
            rows.append((arviz.ess(chains), tail, arviz.rhat(chains)))
        if stop_at_failure and not _passes(*rows[-1]):
            break
    return pd.DataFrame(rows, columns=["ess", "ess_tail", "r_hat"], dtype=float)


def is_converged(diagnostics: pd.DataFrame) -> bool:
    return all(map(_passes, diagnostics["ess"], diagnostics["ess_tail"], diagnostics["r_hat"]))


def _passes(ess: float, ess_tail: float, r_hat: float) -> bool:
    """A chain that never moved has no R-hat, and so has not converged."""
    return r_hat <= MAX_R_HAT and ess >= MIN_ESS and ess_tail >= MIN_ESS
