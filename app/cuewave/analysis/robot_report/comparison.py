"""Two studies' effects and practice effects, by Wald tests of means or of medians."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.resampling import Resampler, Values, interval, median, p_of, ratio
from cuewave.analysis.robot_report.measures import MEASURES, by_session
from cuewave.errors import Refusal

STUDIES = ("study", "against")
# With fewer people, the bootstrap of a median has too few values to pick from.
_FEWEST_FOR_MEDIANS = 10
_IQR_OF_NORMAL = 1.34
# Hall and Sheather's (1988) bandwidth at the median is this over the cube root of the sample size.
_BANDWIDTH = (special.ndtri(0.975) ** 2 * 1.5 / (2 * np.pi)) ** (1 / 3)


def session_contrasts(ours: Collection[int], other: Collection[int]) -> pd.DataFrame:
    """Weights for the sessions that both studies have, with a column for each contrast.

    The effect is the mean over sessions. The practice effect is the later ones' less the first.
    """
    sessions = sorted(set(ours) & set(other))
    if not sessions:
        raise Refusal("The two studies share no session, so there is nothing to compare.")
    weights = pd.DataFrame({"effect": 1 / len(sessions)}, index=sessions)
    if later := len(sessions) - 1:
        weights["practice effect"] = [-1, *[1 / later] * later]
    return weights


def compare_studies(
    ours: pd.DataFrame, other: pd.DataFrame, resampler: Resampler, *, medians: bool = False
) -> pd.DataFrame:
    """Compare two tables of measures, as `ours` less `other`, over the sessions that both have."""
    weights = session_contrasts(ours["session"], other["session"])
    compare = compare_medians if medians else compare_measure
    tables = []
    for name in MEASURES:
        a, b = (
            by_session(study[study["session"].isin(weights.index)], name).to_numpy()
            for study in (ours, other)
        )
        found = compare(a, b, weights.to_numpy(), resampler)
        tables.append(pd.DataFrame({"measure": name, "contrast": weights.columns} | found))
    return pd.concat(tables, ignore_index=True)


def study_means(ours: pd.DataFrame, other: pd.DataFrame, resampler: Resampler) -> pd.DataFrame:
    """With intervals, in the sessions that both have."""
    both = pd.concat([ours, other], keys=STUDIES, names=["source"])
    shared = both[both["session"].isin(session_contrasts(ours["session"], other["session"]).index)]
    values = shared.droplevel(1).set_index(["session", "subject"], append=True)[list(MEASURES)]
    long = values.rename_axis(columns="measure").stack()
    assert isinstance(long, pd.Series)
    return resampler.means(long)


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


def compare_medians(
    a: Values, b: Values, weights: Values, resampler: Resampler
) -> dict[str, Values]:
    """As `compare_measure`, by median regression, whose solution is each session's median.

    p is the bootstrap's. Shuffling people finds false differences between the medians of studies
    that differ in spread.
    """
    ours, other = median(a.T), median(b.T)
    counts = np.array([np.count_nonzero(~np.isnan(values), axis=0) for values in (a, b)])
    difference, untested = (ours - other) @ weights, np.full(weights.shape[1], np.nan)
    found = {"study": ours @ weights, "against": other @ weights, "difference": difference}
    found |= {"F": untested, "df": np.full(len(difference), (counts - 1).sum())}
    if counts.min() < _FEWEST_FOR_MEDIANS:
        return found | dict.fromkeys(["p", "lower", "upper"], untested)
    density = _density_at_zero(np.vstack([a - ours, b - other]), np.vstack([a, b]))
    f = (2 * density * difference) ** 2 / ((1 / counts).sum(axis=0) @ weights**2)
    # Rounding keeps differences that are 0 in exact arithmetic from counting as either side.
    draws = ((resampler.median_draws(a) - resampler.median_draws(b)) @ weights).round(9)
    beyond = len(draws) - np.maximum((draws > 0).sum(axis=0), (draws < 0).sum(axis=0))
    lower, upper = interval(draws)
    p = np.minimum(2 * (1 + beyond) / (1 + len(draws)), 1)
    return found | {"F": f, "p": p, "lower": lower, "upper": upper}


def _density_at_zero(residuals: Values, scores: Values) -> float:
    """By Epanechnikov's kernel, with the width that the authors' statsmodels takes. Undefined if
    the middle half of the residuals are equal."""
    known = residuals[~np.isnan(residuals)]
    low, high = np.quantile(known, [0.25, 0.75])
    spread = min(np.nanstd(scores), (high - low) / _IQR_OF_NORMAL).round(9)
    if not spread:
        return np.nan
    width = 2 * spread * special.ndtri(0.5 + _BANDWIDTH / np.cbrt(len(known)))
    return float(np.mean(0.75 * np.fmax(1 - (known / width) ** 2, 0)) / width)
