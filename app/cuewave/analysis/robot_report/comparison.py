"""Two studies' effects and practice effects, by Wald tests of means or of medians."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.resampling import Resampler, Values, interval, median, p_of, quantile, ratio
from cuewave.analysis.robot_report.measures import MEASURES, by_session
from cuewave.errors import Refusal

STUDIES = ("study", "against")
_IQR_OF_NORMAL = 1.34
# Hall and Sheather's (1988) bandwidth at the median is this over the cube root of the sample size.
_BANDWIDTH = (special.ndtri(0.975) ** 2 * 1.5 / (2 * np.pi)) ** (1 / 3)


@dataclass(frozen=True)
class Regression:
    """On study by session. Its solution is each cell's centre, so shuffles need no fitting."""

    centres: Callable[[Values], Values]
    """Over the people of values[..., person, session]."""
    bootstrap: Callable[[Resampler, Values], Values]
    """Draws of the centres."""
    variance: Callable[[Values, Values, Values], Values]
    """A centre's variance times its cell's size, from residuals[draw, value], scores and df."""


def _means(values: Values) -> Values:
    known = ~np.isnan(values)
    sums, counts = (
        np.einsum("...ps->...s", each, dtype=float) for each in (np.where(known, values, 0), known)
    )
    return ratio(sums, counts)


def _variance_of_means(residuals: Values, _scores: Values, df: Values) -> Values:
    return ratio(np.nansum(residuals**2, axis=1), df)


def _variance_of_medians(residuals: Values, scores: Values, _df: Values) -> Values:
    """From the residuals' density at 0, by Epanechnikov's kernel with the width that the authors'
    statsmodels takes. It is undefined for under eight values, or if their middle half are equal."""
    count = np.count_nonzero(~np.isnan(scores), axis=1).clip(1)
    centred = scores - np.nansum(scores, axis=1, keepdims=True) / count[:, None]
    sd = np.sqrt(np.nansum(centred**2, axis=1) / count)
    low, high = quantile(residuals, 0.25, 0.75)
    spread = np.minimum(sd, (high - low) / _IQR_OF_NORMAL).round(9)
    width = 2 * spread * special.ndtri(0.5 + _BANDWIDTH / np.cbrt(count))
    kernel = 0.75 * np.fmax(1 - ratio(residuals, width[:, None]) ** 2, 0)
    return ratio(count * width, 2 * kernel.sum(axis=1)) ** 2


OF_MEANS = Regression(_means, Resampler.mean_draws, _variance_of_means)
OF_MEDIANS = Regression(
    lambda values: median(values.mT), Resampler.median_draws, _variance_of_medians
)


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
    ours: pd.DataFrame, other: pd.DataFrame, resampler: Resampler, by: Regression = OF_MEANS
) -> pd.DataFrame:
    """Compare two tables of measures, as `ours` less `other`, over the sessions that both have."""
    weights = session_contrasts(ours["session"], other["session"])
    tables = []
    for name in MEASURES:
        a, b = (
            by_session(study[study["session"].isin(weights.index)], name).to_numpy()
            for study in (ours, other)
        )
        found = compare_measure(a, b, weights.to_numpy(), resampler, by)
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
    a: Values, b: Values, weights: Values, resampler: Resampler, by: Regression = OF_MEANS
) -> dict[str, Values]:
    """Test the contrasts weights[session, contrast] on two studies' values[person, session]."""
    # Residuals are shuffled, not scores. A difference between the studies would otherwise pass for
    # variance between people, and make practice effects look more significant than they are.
    everyone = np.vstack([values - by.centres(values) for values in (a, b)])

    def shuffled_f(count: int) -> Values:
        people = resampler.shuffle_slots(count, np.arange(len(everyone), dtype=float)[None])[:, 0]
        shuffled = resampler.rng.permuted(everyone[people.astype(int)], axis=2)
        return _wald(shuffled[:, : len(a)], shuffled[:, len(a) :], weights, by)["F"]

    found = {name: values[0] for name, values in _wald(a[None], b[None], weights, by).items()}
    lower, upper = interval((by.bootstrap(resampler, a) - by.bootstrap(resampler, b)) @ weights)
    p = p_of(found["F"], resampler.repeat(everyone.size, shuffled_f))
    return found | {"p": p, "lower": lower, "upper": upper}


def _wald(a: Values, b: Values, weights: Values, by: Regression) -> dict[str, Values]:
    """For values[draw, person, session]."""
    counts = np.array([np.einsum("dps->ds", ~np.isnan(values), dtype=float) for values in (a, b)])
    centres = np.array([by.centres(a), by.centres(b)])
    scores = np.hstack([a, b]).reshape(len(a), -1)
    residuals = np.hstack([a - centres[0, :, None], b - centres[1, :, None]]).reshape(len(a), -1)
    df = (counts - 1).sum(axis=(0, 2))
    cells = ratio(np.ones(1), counts).sum(axis=0) @ weights**2
    ours, other = centres @ weights
    return {
        "study": ours,
        "against": other,
        "difference": ours - other,
        "F": ratio((ours - other) ** 2, by.variance(residuals, scores, df)[:, None] * cells),
        "df": df.astype(int),
    }
