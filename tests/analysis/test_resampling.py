from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuewave.analysis.resampling import Resampler, median

VALUES = np.random.default_rng(1).normal(0.4, 1, 60)


@pytest.fixture
def resampler():
    return Resampler(np.random.default_rng(0))


def test_the_median_ignores_missing_values():
    values = np.where(np.arange(60) % 7, VALUES, np.nan).reshape(6, 10)
    assert median(values) == pytest.approx(np.nanmedian(values, axis=1))


def test_the_sign_flip_tests_match_every_flip_written_out(resampler):
    values = np.array([3, 1, 1, -1, 2, 2, 5, -2, 1, 4.0])
    flipped = values * np.array(list(product([-1, 1], repeat=10)))
    medians = abs(np.median(flipped, axis=1))
    found = resampler.median_test(values / 240 + 0.5, centre=0.5)
    assert found["p"] == pytest.approx((medians >= 1.5).mean(), abs=0.015)
    assert found["p_without_ties"] == pytest.approx((medians > 1.5).mean(), abs=0.015)
    exact = (abs(flipped.sum(axis=1)) >= values.sum()).mean()
    assert resampler.mean_test(values)["p"] == pytest.approx(exact, abs=0.015)


def test_no_effect_at_all_is_not_significant(resampler):
    assert resampler.median_test(np.zeros(30))["p"] == 1


def test_tests_between_sessions_hold_their_family_wise_error_rate():
    rng = np.random.default_rng(2)
    smallest = []
    for _ in range(300):
        values = rng.normal(size=(20, 1)) + rng.normal(size=(20, 4))
        values[rng.random(values.shape) < 0.1] = np.nan
        tests = Resampler(rng, 99).paired_tests(pd.DataFrame(values))
        smallest.append(min(test["p"] for test in tests))
    assert 0.02 < np.mean(np.array(smallest) <= 0.05) < 0.085


def test_intervals_match_scipys_bootstrap(resampler):
    theirs = stats.bootstrap([VALUES], np.mean, method="percentile", random_state=0)
    ours = resampler.mean_test(VALUES)
    assert (ours["lower"], ours["upper"]) == pytest.approx(theirs.confidence_interval, abs=0.02)


def test_spearman_with_ties_and_its_interval_match_scipy(resampler):
    x, y = VALUES.round(), (VALUES + np.roll(VALUES, 1)).round()

    def rho(a, b, axis):
        return stats.pearsonr(
            stats.rankdata(a, axis=axis), stats.rankdata(b, axis=axis), axis=axis
        )[0]

    theirs = stats.bootstrap([x, y], rho, paired=True, method="percentile", random_state=0)
    ours = resampler.correlation(np.append(x, np.nan), np.append(y, 1))
    assert ours["rho"] == pytest.approx(stats.spearmanr(x, y).statistic)
    assert (ours["lower"], ours["upper"]) == pytest.approx(theirs.confidence_interval, abs=0.02)


def test_one_bootstrap_of_people_serves_pairs_that_some_of_them_lack():
    x = np.column_stack([VALUES, np.where(np.arange(60) % 3, VALUES, np.nan)])
    y = x + np.roll(VALUES, 1)[:, None]
    first, second = (Resampler(np.random.default_rng(0), 5) for _ in range(2))
    for found, weights in zip(first.correlation_draws(x, y), second.weights(5, 60), strict=True):
        a, b = (pd.DataFrame(np.repeat(each, weights.astype(int), axis=0)) for each in (x, y))
        assert list(found) == pytest.approx(list(a.corrwith(b, method="spearman")))


def test_leaving_ties_out_would_give_too_many_false_positives():
    rng = np.random.default_rng(3)
    no_bias = (rng.binomial(120, 0.7, (400, 110)) - rng.binomial(120, 0.7, (400, 110))) / 120
    found = pd.DataFrame(Resampler(rng, 199).median_test(people) for people in no_bias)
    assert (found["p"] <= 0.05).mean() < 0.05
    assert (found["p_without_ties"] <= 0.05).mean() > 0.15
