"""Bootstrap intervals and permutation tests over people, many draws at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Values = NDArray[np.float64]
DRAWS = 5000
_VALUES_AT_ONCE = 500_000
# Differences of proportions that are equal in exact arithmetic differ in their last bits.
_TIE = 1e-9
_MAD_OF_NORMAL = 0.6745
_UNTESTED = dict.fromkeys(["effect_size", "p", "p_without_ties"], np.nan)


def median(values: Values) -> Values:
    """Along the last axis, ignoring NaN. Sorting is far quicker than `np.nanmedian`."""
    ordered = np.sort(values)
    count = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, -1) for at in ((count - 1) // 2, count // 2))
    return (low + high)[..., 0] / 2


def ratio(top: Values, bottom: Values) -> Values:
    """NaN where there is nothing to divide by."""
    return top / np.where(bottom == 0, np.nan, bottom)


def interval(draws: Values) -> Values:
    """The central 95% along the first axis, of the draws that are defined."""
    defined = ~np.isnan(draws).all(axis=0)
    bounds = np.nanquantile(np.where(defined, draws, 0), [0.025, 0.975], axis=0)
    return np.where(defined, bounds, np.nan)


def p_of(observed: Values | float, null: Values, *, ties: bool = True) -> Values:
    """Two-sided, from null values along the first axis. Undefined ones count against the effect."""
    smaller = np.abs(null) < np.abs(observed) + (-_TIE if ties else _TIE)
    p = (1 + np.count_nonzero(~smaller, axis=0)) / (1 + len(null))
    return np.where(np.isnan(observed), np.nan, p)


@dataclass(frozen=True)
class Resampler:
    rng: np.random.Generator
    draws: int = DRAWS

    def repeat(self, size: int, statistic: Callable[[int], Values]) -> Values:
        """Gather `statistic(count)` in batches that suit draws of `size` values each."""
        step = max(1, _VALUES_AT_ONCE // max(1, size))
        counts = [min(step, self.draws - done) for done in range(0, self.draws, step)]
        return np.concatenate([statistic(count) for count in counts])

    def weights(self, count: int, people: int) -> Values:
        """How often each person is picked, in each of `count` bootstrap draws."""
        picks = self.rng.integers(people, size=(count, people)) + people * np.arange(count)[:, None]
        return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)

    def shuffle_slots(self, count: int, values: Values) -> Values:
        """`count` copies of values[person, slot], each person's shuffled among the slots."""
        return self.rng.permuted(np.broadcast_to(values, (count, *values.shape)), axis=2)

    def mean_draws(self, values: Values) -> Values:
        """Bootstrap draws of the column means of values[person, column], ignoring NaN."""
        known, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)

        def means(count: int) -> Values:
            weights = self.weights(count, len(values))
            return ratio(weights @ filled, weights @ known)

        return self.repeat(len(values), means)

    def median_draws(self, values: Values) -> Values:
        """The same for medians."""
        return self.repeat(
            values.size, lambda count: median(self.rng.choice(values, (count, len(values))).mT)
        )

    def means(self, values: "pd.Series[float]") -> pd.DataFrame:
        """Means over the index level `subject`, with intervals, by the other levels."""
        wide = values.unstack("subject")
        assert isinstance(wide, pd.DataFrame)
        lower, upper = interval(self.mean_draws(wide.to_numpy(float).T))
        table = pd.DataFrame({"n": wide.count(axis=1), "mean": wide.mean(axis=1)})
        table = table.assign(lower=lower, upper=upper)
        table.loc[table["n"] < 2, ["lower", "upper"]] = np.nan
        return table.reset_index()

    def median(self, values: Values) -> dict[str, float]:
        """The median of those known, with its interval."""
        known = values[~np.isnan(values)]
        n = len(known)
        if n < 2:
            return {"n": n, "median": known[0] if n else np.nan, "lower": np.nan, "upper": np.nan}
        lower, upper = interval(self.median_draws(known[:, None]))[:, 0]
        return {"n": n, "median": float(median(known)), "lower": lower, "upper": upper}

    def median_test(self, values: Values, centre: float = 0) -> dict[str, float]:
        """Test the median against `centre` by flipping each person's sign."""
        known = values[~np.isnan(values)] - centre
        n = len(known)
        if not n:
            return self.median(values) | _UNTESTED
        null = self.repeat(n, lambda k: median(known * self.rng.choice([-1, 1], (k, n))))
        return self.median(values) | _test(known, null)

    def mean_test(self, values: Values) -> dict[str, float]:
        """The mean of those known, with its interval, tested against 0 by flipping signs."""
        known = values[~np.isnan(values)]
        n = len(known)
        found = {"n": n, "mean": known.mean() if n else np.nan}
        if n < 2:
            return found | dict.fromkeys(["lower", "upper", "p"], np.nan)
        lower, upper = interval(self.mean_draws(known[:, None]))[:, 0]
        null = self.repeat(n, lambda count: self.rng.choice([-1, 1], (count, n)) @ known / n)
        return found | {"lower": lower, "upper": upper, "p": float(p_of(found["mean"], null))}

    def paired_tests(self, wide: pd.DataFrame) -> list[dict[str, str | float]]:
        """Median differences between each pair of columns, corrected over the pairs.

        Each row is a person, whose values (missing ones too) are shuffled among the columns.
        """
        values = wide.to_numpy(float)
        pairs = list(combinations(range(values.shape[1]), 2))
        if not pairs:
            return []
        first, second = np.array(pairs).T

        def medians(count: int) -> Values:
            shuffled = self.shuffle_slots(count, values).transpose(0, 2, 1)
            return median(shuffled[:, second] - shuffled[:, first])

        largest = np.fmax.reduce(np.abs(self.repeat(len(values) * len(pairs), medians)), axis=1)
        changes = (values[:, second] - values[:, first]).T
        return [
            {"first": wide.columns[a], "second": wide.columns[b]}
            | self.median(change)
            | _test(change[~np.isnan(change)], largest)
            for (a, b), change in zip(pairs, changes, strict=True)
        ]

    def correlation(self, first: Values, second: Values) -> dict[str, float]:
        """Spearman's rho among people with both values, with its interval."""
        both = ~np.isnan(first + second)
        x, y, n = first[both], second[both], int(both.sum())
        if n < 3:
            return {"n": n, "rho": np.nan, "lower": np.nan, "upper": np.nan}
        lower, upper = interval(self.repeat(n, lambda k: _spearman(x, y, self.weights(k, n))))
        return {"n": n, "rho": _spearman(x, y, np.ones((1, n)))[0], "lower": lower, "upper": upper}

    def correlation_draws(self, first: Values, second: Values) -> Values:
        """Bootstrap draws of Spearman's rho between first[person, pair] and second[person, pair],
        ignoring NaN. A draw picks the same people for every pair."""

        def correlations(count: int) -> Values:
            weights = self.weights(count, len(first))
            pairs = zip(first.T, second.T, ~np.isnan(first + second).T, strict=True)
            return np.column_stack([_spearman(x[at], y[at], weights[:, at]) for x, y, at in pairs])

        return self.repeat(first.size, correlations)


def _test(values: Values, null: Values) -> dict[str, float]:
    if len(values) < 2:
        return _UNTESTED
    middle = float(median(values))
    spread = float(median(np.abs(values - middle))) / _MAD_OF_NORMAL
    return {
        "effect_size": abs(middle) / spread if spread > _TIE else np.nan,
        "p": float(p_of(middle, null)),
        "p_without_ties": float(p_of(middle, null, ties=False)),
    }


def _spearman(x: Values, y: Values, weights: Values) -> Values:
    """Rho in each draw, where a draw holds each person `weights` times."""
    a, b = _centred_ranks(x, weights), _centred_ranks(y, weights)
    aa, ab, bb = (np.einsum("dp,dp,dp->d", weights, u, v) for u, v in ((a, a), (a, b), (b, b)))
    return ratio(ab, np.sqrt(aa * bb))


def _centred_ranks(values: Values, weights: Values) -> Values:
    _, group, sizes = np.unique(values.round(9), return_inverse=True, return_counts=True)
    tied = np.add.reduceat(weights[:, np.argsort(group)], np.cumsum(sizes) - sizes, axis=1)
    so_far = np.cumsum(tied, axis=1)
    return np.asarray((so_far - tied / 2 - so_far[:, -1:] / 2)[:, group])
