import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from cuewave.analysis.gem_fit import bias_direction, fit_gem, recover_gem, summaries
from cuewave.analysis.gem_fit.estimate import estimate
from cuewave.analysis.gem_fit.kernel import Runs
from cuewave.analysis.gem_fit.models import BOUNDS, MODELS
from cuewave.analysis.trials import gem_trials
from cuewave.errors import Refusal
from cuewave.parts.gem.trial_file import GEM_CONDITIONS
from tests.analysis import gem_players as plain


def biased(rng):
    return {"alpha": 0.2, "tau": 6, "xi": 0.05, "b": 0.05, "pi": rng.normal(0.25, 0.12)}


TABLE = plain.played(16, draw=biased)


@pytest.fixture(scope="module")
def tables():
    return fit_gem(gem_trials(TABLE)).tables


@pytest.mark.parametrize("model", ["M0", "M3", "M5"])
def test_modes_are_as_high_as_differential_evolution_finds(tables, model):
    names, trials = MODELS[model].parameters, plain.as_tuples(TABLE[:200])
    ours = tables["subjects"].query("model == @model").iloc[0]
    theirs = optimize.differential_evolution(
        lambda x: -plain.log_posterior(trials, dict(zip(names, x.tolist(), strict=True))),
        [BOUNDS[name] for name in names],
        popsize=8,
        seed=0,
    )
    own = ours[list(names)].to_dict()
    assert plain.log_posterior(trials, own) >= -theirs.fun - 1e-6
    assert ours["aic"] == pytest.approx(2 * len(names) - 2 * plain.log_likelihood(trials, own))


def test_no_model_fits_worse_than_one_it_contains(tables):
    wide = tables["subjects"].pivot(index="subject", columns="model", values="log_posterior")
    for simpler, richer in ("01", "12", "23", "24", "35", "45"):
        assert (wide[f"M{richer}"] >= wide[f"M{simpler}"] - 1e-9).all()


def test_a_persons_estimates_do_not_depend_on_what_else_is_fitted(tables):
    alone = estimate(Runs.of(gem_trials(TABLE[-200:]).frame), [MODELS["M3"]]).iloc[0]
    together = tables["subjects"].query("model == 'M3'").iloc[-1]
    assert alone["pi"] == pytest.approx(together["pi"], abs=1e-6)


def test_the_generating_model_wins_and_its_bias_is_found(tables):
    assert tables["comparison"].set_index("model")["frequency"].idxmax() == "M3"
    pi = tables["group"].query("model == 'M3' and parameter == 'pi'").iloc[0]
    assert 0.1 < pi["lower"] < 0.25 < pi["upper"]
    values = tables["subjects"].query("model == 'M3'")["pi"]
    assert (pi["lower"], pi["upper"]) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_only_a_model_with_the_bias_predicts_the_reward_effect(tables):
    effect = tables["predicted-rates"].query("condition == 'immediate less delayed'")
    effect, rates = effect.set_index("model"), TABLE.groupby("reward")["choice"].mean()
    assert effect["observed"]["M3"] == pytest.approx(rates["immediate"] - rates["delayed"])
    covers = effect["observed"].between(effect["lower"], effect["upper"])
    assert (covers["M2"], covers["M3"]) == (False, True)


def test_the_bias_tests_give_rs_statistics():
    # R's wilcox.test gives V = 40 and a one-sided p of 0.01953, and its t.test t = 3.0354.
    x = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
    y = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
    found = summaries.bias_tests(pd.DataFrame({"model": "M3", "session": 1, "pi": x - y})).iloc[0]
    assert (found["V"], found["V_p"]) == pytest.approx((40, 2 * 0.01953), abs=1e-4)
    assert (found["t"], found["df"]) == pytest.approx((3.0354, 8), abs=1e-4)


def test_a_tie_in_aic_goes_to_the_simpler_model():
    fits = pd.DataFrame({"subject": "a", "session": 1, "model": ["M3", "M2"], "aic": [9, 9 + 1e-9]})
    assert summaries.winners(fits).tolist() == ["M2"]


@pytest.mark.filterwarnings("error")
def test_one_person_with_a_few_trials_is_fitted():
    html = fit_gem(gem_trials(TABLE[:3]), models=["M3"]).html()
    assert not re.search(r"\b(nan|inf)\b", html)


def test_recovery_from_a_fit_replays_each_persons_estimates(tables):
    found = recover_gem(gem_trials(TABLE), truth=tables["subjects"], models=["M0", "M3"]).tables
    pi = found["recovered"].query("parameter == 'pi'")
    assert pi["true"].tolist() == pytest.approx(tables["subjects"]["pi"].dropna()[:16].tolist())
    assert found["recovery"].set_index("parameter")["r"]["pi"] > 0.7
    shares = found["model-recovery"].query("generating == winner")["share"]
    assert (shares > 0.7).all()


def test_recovery_refuses_a_model_that_the_fit_lacks(tables):
    with pytest.raises(Refusal, match=r"The fit has no M3\. It has M0"):
        recover_gem(gem_trials(TABLE), truth=tables["subjects"][:16], models=["M3"])


def test_a_signed_fit_is_signed_throughout_and_so_is_its_recovery(tables):
    trials = gem_trials(TABLE[:600])
    fits = fit_gem(trials, models=["M0"], outcomes="signed").tables["subjects"]
    own = fits.iloc[0][["alpha", "tau"]].to_dict() | {"nothing": -1}
    expected = plain.log_likelihood(plain.as_tuples(TABLE[:200]), own)
    assert fits["log_likelihood"][0] == pytest.approx(expected)

    inherited = recover_gem(trials, truth=fits).tables
    unmarked = recover_gem(trials, truth=fits.drop(columns="outcomes")).tables
    assert set(inherited["recovery"]["outcomes"]) == {"signed"}
    assert set(unmarked["recovery"]["outcomes"]) == {"binary"}
    assert not inherited["recovered"].equals(unmarked["recovered"])
    with pytest.raises(Refusal, match="The fit has signed outcomes"):
        recover_gem(trials, truth=fits, outcomes="binary")


def test_best_models_are_counted_within_each_direction(tables):
    best = tables["subjects"].sort_values("aic").drop_duplicates("subject").set_index("subject")
    people = tables["bias-directions"].set_index("subject")
    expected = pd.crosstab(people["direction"], best["model"]).stack()
    found = tables["best-by-bias"].set_index(["direction", "model"])["best_for"]
    assert found[found > 0].to_dict() == expected[expected > 0].to_dict()
    assert people["direction"].value_counts().idxmax() == "immediate"


def test_a_direction_needs_an_interval_that_leaves_out_zero():
    goes = {"a": [50, 40, 10, 0], "b": [45, 44, 6, 5], "c": [40, 50, 0, 10], "d": [50, 0, 50]}
    scored = pd.DataFrame(
        {"subject": subject, "session": 1, "condition": condition, "choice": int(trial < count)}
        for subject, counts in goes.items()
        for condition, count in zip(GEM_CONDITIONS, counts, strict=False)
        for trial in range(50)
    )
    found = bias_direction.directions(scored)
    assert found["direction"].tolist() == ["immediate", "neither", "delayed", "unknown"]
    # By hand: 10 / 51, less and plus 1.96 times 0.04118.
    assert found.iloc[0, :3].tolist() == pytest.approx([0.2, 0.1154, 0.2768], abs=2e-4)


def test_a_gap_between_shares_has_newcombes_interval():
    # His worked example, 56 of 70 against 48 of 80. R's fisher.test gives the p.
    found = bias_direction.gap(pd.Series(np.arange(70) < 56), pd.Series(np.arange(80) < 48))
    assert (found["lower"], found["upper"]) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert found["p"] == pytest.approx(0.01252, abs=1e-5)
