"""Two studies' effects and practice effects, by the robot paper's Wald tests."""

import numpy as np
import pandas as pd

from cuewave.analysis.resampling import Resampler, Values, interval, p_of, ratio
from cuewave.analysis.robot_report.measures import MEASURES, by_session
from cuewave.errors import Refusal


def compare_studies(
    ours: pd.DataFrame, other: pd.DataFrame, resampler: Resampler
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Compare two tables of measures, as `ours` less `other`, over the sessions that both have.

    The effect is the mean of the sessions' means. The practice effect is the mean of the later
    sessions' means less the first's. Gives those tests, and the means behind them.
    """
    sessions = sorted(set(ours["session"]) & set(other["session"]))
    if not sessions:
        raise Refusal("The two studies share no session, so there is nothing to compare.")
    count = len(sessions)
    contrasts = {"effect": np.full(count, 1 / count)}
    if count > 1:
        contrasts["practice effect"] = np.array([-1, *[1 / (count - 1)] * (count - 1)])
    weights = np.array(list(contrasts.values())).T
    ours, other = (study[study["session"].isin(sessions)] for study in (ours, other))
    shared = pd.concat({"study": ours, "against": other}, names=["source"])
    values = shared.droplevel(1).set_index(["session", "subject"], append=True)[list(MEASURES)]
    long = values.rename_axis(columns="measure").stack()
    assert isinstance(long, pd.Series)
    tables = []
    for name in MEASURES:
        a, b = (by_session(study, name).to_numpy() for study in (ours, other))
        found = compare_measure(a, b, weights, resampler)
        tables.append(pd.DataFrame({"measure": name, "contrast": list(contrasts)} | found))
    return pd.concat(tables, ignore_index=True), resampler.means(long)


def compare_measure(
    a: Values, b: Values, weights: Values, resampler: Resampler
) -> dict[str, Values]:
    """Test the contrasts weights[session, contrast] on two studies' values[person, session]."""
    # Residuals are shuffled, not scores. A difference between the studies would otherwise pass for
    # variance between people, and make practice effects look more significant than they are.
    everyone = np.vstack([v - ratio(np.nansum(v, 0), (~np.isnan(v)).sum(0)) for v in (a, b)])

    def shuffled_f(count: int) -> Values:
        people = resampler.shuffle_slots(count, np.arange(len(everyone), dtype=float)[None])[:, 0]
        shuffled = resampler.rng.permuted(everyone[people.astype(int)], axis=2)
        return _wald(shuffled[:, : len(a)], shuffled[:, len(a) :], weights)["F"]

    found = {name: values[0] for name, values in _wald(a[None], b[None], weights).items()}
    lower, upper = interval((resampler.mean_draws(a) - resampler.mean_draws(b)) @ weights)
    p = p_of(found["F"], resampler.repeat(everyone.size, shuffled_f))
    return found | {"p": p, "lower": lower, "upper": upper}


def _wald(a: Values, b: Values, weights: Values) -> dict[str, Values]:
    """Least squares on study by session, for values[draw, person, session]."""
    both = (a, b)
    counts = np.array([np.einsum("dps->ds", ~np.isnan(v), dtype=float) for v in both])
    known = [np.where(np.isnan(values), 0, values) for values in both]
    sums = np.array([np.einsum("dps->ds", values) for values in known])
    means = ratio(sums, counts)
    squares = sum(np.einsum("dps,dps->d", values, values) for values in known)
    df = (counts - 1).sum(axis=(0, 2))
    residual = ratio(squares - (sums * means).sum(axis=(0, 2)), df)
    variance = residual[:, None] * (ratio(np.ones(1), counts).sum(axis=0) @ weights**2)
    ours, other = means @ weights
    return {
        "study": ours,
        "against": other,
        "difference": ours - other,
        "F": ratio((ours - other) ** 2, variance),
        "df": df.astype(int),
    }
