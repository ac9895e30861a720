"""The rows of effects.csv, and which of them stand after allowing for their number."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from cuewave.analysis.posterior import summarise
from cuewave.analysis.readings import clear_of_chance

SESSION = "session"
"""The predictor of a change since the first session. `group:session` is that in group's effect."""


def effect_rows(draws: NDArray[np.floating]) -> pd.DataFrame:
    """For each quantity of draws[chain, draw, quantity].

    `p` is twice the posterior's share on the far side of zero. Draws can't measure a small share,
    so it is at least what a normal posterior would give.
    """
    table = summarise(draws)
    above = (draws > 0).mean(axis=(0, 1))
    normal = special.ndtr(-(table["mean"] / table["sd"]).abs())
    return table.assign(p_above_zero=above, p=2 * np.fmax(np.minimum(above, 1 - above), normal))


def with_verdicts(effects: pd.DataFrame) -> pd.DataFrame:
    """Adds `clear`, by Holm's procedure over all these rows: give it one model's, of all days."""
    stands = clear_of_chance(effects["p"]) & (effects["lower"] * effects["upper"] > 0)
    return effects.assign(clear=stands.astype(int))
