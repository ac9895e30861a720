import arviz
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from cuewave.analysis.gem_fit.mixed import count
from cuewave.analysis.gem_fit.mixed_report import fit_mixed
from cuewave.analysis.nuts import Budget
from cuewave.analysis.posterior import summarise
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.trials import gem_trials
from cuewave.errors import Refusal
from tests.analysis.gem_players import (
    CORRELATION,
    EFFECTS,
    SDS,
    TIME_EFFECTS,
    from_mixed_model,
    with_times,
)

TABLE = from_mixed_model(40, EFFECTS, SDS, CORRELATION)
FEW = TABLE[:570]
BRIEF = Budget(chains=2, warmup=100, draws=100, max_draws=100, target_accept=0.8)
SCORES = Coding.of(pd.DataFrame({"score": [1.0, 5.0, 3.0]}, FEW["subject"].unique()))
KINDS = {
    "choices": (FEW, None, False),
    "a predictor": (FEW, SCORES, False),
    "times": (with_times(FEW).dropna(), SCORES, True),
}


def density_of(table, coding, timed):
    return count(gem_trials(table).scored, coding, timed=timed).density


def jacobian(function, position):
    steps = 1e-5 * np.eye(len(position))
    return np.array([function(position + s) - function(position - s) for s in steps]) / 2e-5


def plain_log_density(quantities, table, coding, timed):
    """The model as the paper and brms state it, trial by trial. LKJ(1) is a constant."""
    origin, scale = 0, 2.5
    if timed:
        ms = 1000 * table["rt"]
        origin, scale = ms.median(), stats.median_abs_deviation(ms, scale="normal")
    ends = np.cumsum([8, 8, 28, 8 * bool(coding), timed])
    lower = quantities[16:44]
    fixed, sds, _, shifts, sigma, effects = np.split(quantities * scale / 2.5, ends)
    effects = effects.reshape(8, -1).T
    means = fixed + (np.outer([-1, 1, 0], shifts) if coding else 0)
    correlation = np.zeros((8, 8))
    correlation[np.tril_indices(8, -1)] = lower
    covariance = (correlation + correlation.T + np.eye(8)) * np.outer(sds, sds)
    a = np.where(table["action"] == "go", 1, -1)
    r = np.where(table["reward"] == "immediate", 1, -1)
    b = table["block"] - table["block"].mean()
    x = np.column_stack([a * a, a, r, b, a * r, a * b, r * b, a * r * b])
    linear = origin + (x * effects[table["subject"].factorize()[0]]).sum(axis=1)
    if timed:
        likelihood = stats.norm(linear, sigma).logpdf(ms)
    else:
        likelihood = special.log_expit((2 * table["choice"] - 1) * linear)
    return (
        likelihood.sum()
        + stats.multivariate_normal(cov=covariance).logpdf(effects - means).sum()
        + stats.t(3, 0, scale).logpdf([x.mean(axis=0) @ fixed, *sds, *sigma]).sum()
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_density_is_the_plain_models_after_the_change_of_variables(kind):
    density, gaps = density_of(*KINDS[kind]), []
    for seed in range(3):
        position = density.start(np.random.default_rng(seed))
        _, stretch = np.linalg.slogdet(jacobian(density.quantities, position))
        plain = plain_log_density(density.quantities(position), *KINDS[kind])
        gaps.append(density(position)[0] - plain - stretch)
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize(
    ("kind", "spread"), [("choices", 1), ("choices", 4), ("a predictor", 1), ("times", 1)]
)
def test_the_gradient_matches_finite_differences(kind, spread):
    density = density_of(*KINDS[kind])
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


def test_a_predictors_effect_is_found_on_its_own_term_and_people_without_it_are_named(tmp_path):
    score = np.random.default_rng(0).normal(size=20)
    table = from_mixed_model(20, EFFECTS, SDS / 3, CORRELATION, 0, np.outer(score, np.eye(8)[2]))
    people = pd.DataFrame({"subject": table["subject"].unique(), "score": 10 * score})
    people = people.assign(group=["control", "patient"] * 10)[:0:-1]
    results = fit_mixed(
        gem_trials(table), predictors=["group", "score"], people=people, budget=BRIEF
    )
    effects = results.tables["effects"].set_index(["predictor", "parameter"])
    truth = score[1:].std(ddof=1) * (np.arange(16) == 10)
    assert (abs(effects["mean"] - truth) < 3.3 * effects["sd"]).all()
    assert list(effects.index[effects["clear"] == 1]) == [("score", "reward")]
    assert "Left out for having no score: 1 person (p000)." in results.html()
    results.save(tmp_path)
    drawn = arviz.from_netcdf(tmp_path / "draws-mixed-session-1.nc").posterior["effect"]
    assert drawn.sel(predictor="score", term="reward").mean() == pytest.approx(
        effects["mean"]["score", "reward"], abs=1e-5
    )


@pytest.mark.parametrize(("slope", "words"), [(1, "leaned more"), (0, "That is inconclusive")])
def test_accuracy_moderates_the_bias_only_where_skill_shifts_it(slope, words):
    shifts = np.outer(np.linspace(-1, 1, 14), [0, 1.3, 0.8 * slope, 0, 0, 0, 0, 0])
    table = from_mixed_model(14, EFFECTS, SDS / 4, CORRELATION, 0, shifts)
    html = fit_mixed(gem_trials(table), model="mixed-accuracy", budget=BRIEF).html()
    assert words in html.partition("the reward effect changes by")[2].partition("Accuracy comes")[0]


def test_the_model_of_times_finds_known_effects_in_ms():
    results = fit_mixed(gem_trials(with_times(TABLE[:4000])), model="mixed-rt", budget=BRIEF)
    group = results.tables["group"].set_index("parameter")
    assert (abs(group["mean"][:8] - TIME_EFFECTS) < 3.3 * group["sd"][:8]).all()
    assert group["mean"]["sigma"] == pytest.approx(50, abs=2)
    assert results.tables["subjects"]["intercept"].mean() == pytest.approx(420, abs=25)
    predicted = results.tables["predicted-times"]
    assert predicted["observed"].between(predicted["lower"], predicted["upper"]).sum() >= 14
    assert "So people sped up." in results.html()


def test_the_model_of_times_needs_times_in_every_condition():
    with pytest.raises(Refusal, match="3 people with response times"):
        fit_mixed(gem_trials(FEW), model="mixed-rt")
    faultless = with_times(FEW.assign(choice=(FEW["action"] == "go").astype(int)))
    with pytest.raises(Refusal, match="response times from all four conditions"):
        fit_mixed(gem_trials(faultless), model="mixed-rt")
