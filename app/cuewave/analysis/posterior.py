"""From a sampler's draws to the numbers that a table gives."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def summarise(draws: NDArray[np.floating], *, narrowest: bool = False) -> pd.DataFrame:
    """`mean`, `sd`, `lower` and `upper` for each quantity of draws[chain, draw, ...].

    The 95% interval is the central one or, if `narrowest`, that of highest density.
    """
    pooled = np.sort(draws.reshape(draws.shape[0] * draws.shape[1], -1).T.astype(np.float64, "C"))
    if narrowest:
        span, rows = int(0.95 * pooled.shape[1]), np.arange(len(pooled))
        first = np.argmin(pooled[:, span:] - pooled[:, :-span], axis=1)
        lower, upper = pooled[rows, first], pooled[rows, first + span]
    else:
        lower, upper = np.quantile(pooled, [0.025, 0.975], axis=1)
    moments = {"mean": pooled.mean(axis=1), "sd": pooled.std(axis=1, ddof=1)}
    return pd.DataFrame(moments | {"lower": lower, "upper": upper})
