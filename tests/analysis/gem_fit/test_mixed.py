import arviz
import numpy as np
import pytest
from scipy import special, stats

from cuewave.analysis.gem_fit.mixed import count
from cuewave.analysis.gem_fit.mixed_report import fit_mixed
from cuewave.analysis.posterior import summarise
from cuewave.analysis.trials import gem_trials
from cuewave.errors import Refusal
from tests.analysis.gem_players import CORRELATION, EFFECTS, SDS, from_mixed_model

TABLE = from_mixed_model(40, EFFECTS, SDS, CORRELATION)
FEW = TABLE[:570]


def jacobian(function, position):
    steps = 1e-5 * np.eye(len(position))
    return np.array([function(position + s) - function(position - s) for s in steps]) / 2e-5


def plain_log_density(quantities):
    """The model as the paper and brms state it, trial by trial. LKJ(1) is a constant."""
    fixed, sds, lower, effects = np.split(quantities, [8, 16, 44])
    effects = effects.reshape(8, -1).T
    correlation = np.zeros((8, 8))
    correlation[np.tril_indices(8, -1)] = lower
    covariance = (correlation + correlation.T + np.eye(8)) * np.outer(sds, sds)
    a = np.where(FEW["action"] == "go", 1, -1)
    r = np.where(FEW["reward"] == "immediate", 1, -1)
    b = FEW["block"] - FEW["block"].mean()
    x = np.column_stack([a * a, a, r, b, a * r, a * b, r * b, a * r * b])
    log_odds = (x * effects[FEW["subject"].factorize()[0]]).sum(axis=1)
    return (
        special.log_expit((2 * FEW["choice"] - 1) * log_odds).sum()
        + stats.multivariate_normal(fixed, covariance).logpdf(effects).sum()
        + stats.t(3, 0, 2.5).logpdf([x.mean(axis=0) @ fixed, *sds]).sum()
    )


def test_the_density_is_the_plain_models_after_the_change_of_variables():
    density, gaps = count(gem_trials(FEW).scored).density, []
    for seed in range(3):
        position = density.start(np.random.default_rng(seed))
        _, stretch = np.linalg.slogdet(jacobian(density.quantities, position))
        gaps.append(
            density(position)[0] - plain_log_density(density.quantities(position)) - stretch
        )
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize("spread", [1, 4])
def test_the_gradient_matches_finite_differences(spread):
    density = count(gem_trials(FEW).scored).density
    position = spread * density.start(np.random.default_rng(0))
    expected = jacobian(lambda x: density(x)[0], position)
    assert density(position)[1] == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_it_converges_on_known_effects_and_saves_draws_for_arviz(tmp_path):
    results = fit_mixed(gem_trials(TABLE))
    assert results.converged
    group = results.tables["group"].set_index("parameter")
    truth = np.concatenate([EFFECTS, SDS, CORRELATION[np.tril_indices(8, -1)]])
    assert (abs(group["mean"] - truth) < 3.3 * group["sd"]).all()
    assert group["lower"]["action:block"] > 0
    assert group["lower"]["cor_action__action:block"] > 0
    within = results.tables["contrasts"].set_index("parameter")["mean"]["block within no-go"]
    assert within == pytest.approx(group["mean"]["block"] - group["mean"]["action:block"], abs=1e-5)

    results.save(tmp_path)
    posterior = arviz.from_netcdf(tmp_path / "draws-mixed-session-1.nc").posterior
    assert posterior["b"].sel(term="reward").mean() == pytest.approx(
        group["mean"]["reward"], abs=1e-5
    )


def test_the_hdi_is_arvizs():
    draws = np.random.default_rng(0).gamma(2, size=2000)
    found = summarise(draws.reshape(1, -1), narrowest=True).iloc[0]
    assert (found["lower"], found["upper"]) == pytest.approx(tuple(arviz.hdi(draws, 0.95)))


def test_a_single_block_has_no_block_terms():
    design = count(gem_trials(FEW.assign(block=1)).scored).design
    assert list(design) == ["intercept", "action", "reward", "action:reward"]


@pytest.mark.parametrize(
    ("table", "message"),
    [(TABLE[:400], "needs 3 people"), (FEW[FEW["stimulus"] != "a"], "all four conditions")],
)
def test_data_that_cant_identify_it_are_refused(table, message):
    with pytest.raises(Refusal, match=message):
        count(gem_trials(table).scored)
