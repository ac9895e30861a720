"""The difference between two studies' reliabilities, from their saved fits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.readings import clear_of_chance
from cuewave.analysis.resampling import Resampler, Values, interval, ratio
from cuewave.analysis.robot_fit.reliability import MEAN
from cuewave.analysis.robot_fit.saved import SavedFit

_KEYS = ["kind", "parameter"]
_BOUNDED = ["correlation", "correlation_lower", "correlation_upper"]


def compare_reliability(both: Sequence[SavedFit], model: str, resampler: Resampler) -> pd.DataFrame:
    """The first less the second, for each pair of halves that both have, and for their mean."""
    ours, other = (fit.reliability(model) for fit in both)
    if ours is None or other is None:
        return pd.DataFrame()
    shared = ours[0][[*_KEYS, "sessions"]].merge(other[0][[*_KEYS, "sessions"]])
    tables = []
    for _, pairs in shared.groupby(_KEYS, sort=False):
        labels = list(pairs["sessions"])
        # The pairs share people. Averaging their bounds allows for the most that they could share.
        averaging = np.eye(len(labels))
        if len(labels) > 1:
            labels, averaging = [*labels, MEAN], np.vstack([averaging, averaging.mean(axis=0)])
        a, b = (averaging @ pairs.merge(t)[["rho", *_BOUNDED]].to_numpy() for t, _ in (ours, other))
        first, second = (_rho_draws(people, pairs, resampler) for _, people in (ours, other))
        lower, upper = interval((first - second) @ averaging.T)
        rho = {"study": a[:, 0], "against": b[:, 0], "difference": a[:, 0] - b[:, 0]}
        found = {"rho": rho | {"lower": lower, "upper": upper}}
        found["correlation"] = _difference(a[:, 1:], b[:, 1:])
        which = {**pairs[_KEYS].iloc[0], "sessions": labels}
        tables += [pd.DataFrame(which | {"measure": name} | each) for name, each in found.items()]
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables, ignore_index=True)
    tested = overall(table).query("measure == 'correlation'")
    clear = pd.concat(clear_of_chance(p) for _, p in tested.groupby("kind")["p"])
    return table.assign(clear=clear.astype("Int64"))


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the mean over pairs, or of the only pair."""
    return table.drop_duplicates([*_KEYS, "measure"], keep="last")


def _rho_draws(people: pd.DataFrame, pairs: pd.DataFrame, resampler: Resampler) -> Values:
    own = people.merge(pairs)
    first, second = (
        own.pivot(index="subject", columns="sessions", values=half)[pairs["sessions"]].to_numpy()
        for half in ("first", "second")
    )
    return resampler.correlation_draws(first, second)


def _difference(a: Values, b: Values) -> dict[str, Values]:
    """Zou's (2007) interval, from rows of an estimate and its bounds. It keeps their skew."""
    difference = a[:, 0] - b[:, 0]
    below = np.hypot(a[:, 0] - a[:, 1], b[:, 2] - b[:, 0])
    above = np.hypot(a[:, 2] - a[:, 0], b[:, 0] - b[:, 1])
    z = special.ndtri(0.975) * ratio(difference, np.where(difference > 0, below, above))
    return {
        "study": a[:, 0],
        "against": b[:, 0],
        "difference": difference,
        "lower": difference - below,
        "upper": difference + above,
        "p": 2 * special.ndtr(-np.abs(z)),
    }
