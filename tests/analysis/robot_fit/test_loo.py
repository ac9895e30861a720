import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from cuewave.analysis.robot_fit import loo
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.psis import psis


def arviz_loo(log_likelihood):
    """From [trial, draw], through whichever ArviZ is installed."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz

        if hasattr(arviz, "psislw"):
            log_weights, k = arviz.psislw(-log_likelihood, reff=1)
        else:
            from arviz_stats.base import array_stats

            log_weights, k = array_stats.psislw(log_likelihood, r_eff=1)
    return special.logsumexp(log_weights + log_likelihood, axis=1), k


def test_elpd_and_k_are_those_of_arviz():
    rng = np.random.default_rng(0)
    logits = rng.normal(rng.uniform(-3, 1, (40, 1)), rng.uniform(0.3, 2.5, (40, 1)), (40, 2500))
    chances = special.expit(logits).astype(np.float32)
    elpd, k = psis(chances)
    their_elpd, their_k = arviz_loo(np.log(chances.astype(float)))
    assert their_k.max() > loo.HIGH_K
    assert elpd == pytest.approx(their_elpd, abs=1e-4)
    assert k == pytest.approx(their_k, abs=1e-3)


def test_it_agrees_with_exact_leave_one_out_for_a_coin():
    heads, tosses = 14, 20
    bias = stats.beta.ppf((np.arange(4000) + 0.5) / 4000, 1 + heads, 1 + tosses - heads)
    elpd, _ = psis(np.array([bias, 1 - bias], dtype=np.float32))
    exact = np.array([heads, tosses - heads]) / (tosses + 1)
    assert elpd == pytest.approx(np.log(exact), abs=2e-3)


def test_trials_that_every_draw_agrees_on_keep_their_probability():
    elpd, k = psis(np.repeat(np.float32([[1], [0.25]]), 500, axis=1))
    assert elpd == pytest.approx(np.log([1, 0.25]), abs=1e-6)
    assert np.isnan(k).all()


def test_one_wild_draw_among_ties_is_flagged():
    chances = np.ones((1, 500), np.float32)
    chances[0, 0] = 1e-20
    elpd, k = psis(chances)
    assert np.isfinite(elpd[0])
    assert k[0] > loo.HIGH_K


def test_models_are_compared_trial_by_trial_as_deviances():
    def trials(*elpd):
        return pd.DataFrame({"elpd": elpd, "chance": 0.6, "pareto_k": [0.1, 0.9, np.nan, 0.2]})

    table = loo.compare(
        {
            MODELS["M1"]: trials(-3, -4, -3, -4),
            MODELS["M2"]: trials(-2, -2, -1, -2),
            MODELS["M3"]: trials(-1, -2, -1, -2),
        }
    )
    assert list(table["loo_deviance"]) == [28, 14, 12]
    assert list(table["difference"]) == [16, 2, 0]
    assert list(table["difference_se"]) == pytest.approx([0, np.sqrt(3), 0])
    assert list(table["high_k"]) == [1, 1, 1]
    assert (loo.best_of(table), loo.rivals_in(table)) == ("M3", ["M2", "M3"])


def test_even_odds_count_as_half_right():
    chances = [0.9, 0.501, 0.6, 0.499, 0.5, 0.5, 0.5 - 6e-8, 0.5 + 6e-8]
    trials = pd.DataFrame({"elpd": np.log(chances), "chance": chances, "pareto_k": 0.1})
    assert loo.compare({MODELS["M1"]: trials})["accuracy"][0] == (3 + 4 / 2) / 8
