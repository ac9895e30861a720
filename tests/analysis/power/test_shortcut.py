import numpy as np
import pytest

from cuewave.analysis.gem_fit import power as gem
from cuewave.analysis.nuts import Budget
from cuewave.analysis.power.chain import Chain
from cuewave.analysis.power.plan import Plan
from cuewave.analysis.power.simulator import ShortRun
from cuewave.analysis.power.studies import Place, Studies
from cuewave.analysis.power.verdicts import Judge
from cuewave.analysis.robot_fit import power as robot
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.trials import gem_trials, robot_trials
from tests.analysis.gem_players import played
from tests.analysis.robot_players import study_of

BUDGET = Budget(chains=2, warmup=150, draws=400, max_draws=400, target_accept=0.8)


def test_the_chain_draws_from_a_skewed_density_on_unequal_scales():
    # Logs of Gamma(3) variables, whose mean and variance are 3.
    scales = np.array([0.01, 1, 5])

    def density(x):
        return np.sum(3 * x / scales - np.exp(x / scales)), (3 - np.exp(x / scales)) / scales

    chain = Chain(density, scales.copy(), np.random.default_rng(0))
    chain.warm_up(20, 20)
    draws = chain.draws(2500, lambda x: np.exp(x / scales))
    assert draws.mean(axis=0) == pytest.approx([3] * 3, abs=0.15)
    assert draws.var(axis=0) == pytest.approx([3] * 3, abs=0.5)


def judged(draws):
    taken = []

    def draw(count):
        taken.append(count)
        return draws[sum(taken) - count : sum(taken), :, None]

    return Judge("a").in_short(ShortRun("abcdefghij", draw)), sum(taken)


@pytest.mark.parametrize(("z", "verdict"), [(0.3, (0, 0)), (-2.35, (-1, 0)), (5, (1, 1))])
def test_a_run_is_longer_only_near_a_threshold(z, verdict):
    found, draws = judged(np.random.default_rng(1).normal([z, *[0] * 9], 1, (1600, 10)))
    assert (found.planned, found.holm) == verdict
    assert (draws > 100) == (z == -2.35)


def test_a_chain_that_wanders_or_sticks_gives_no_verdict():
    assert judged(np.random.default_rng(0).normal(size=(6400, 10)).cumsum(axis=0))[0] is None
    assert judged(np.ones((6400, 10)))[0] is None


def robots():
    return robot.Learners(robot_trials(study_of(3, rounds=30)), MODELS["M3"], budget=BUDGET)


def gems():
    return gem.Learners(gem_trials(played(3)), budget=BUDGET)


@pytest.mark.parametrize("learners", [robots, gems])
def test_a_short_run_has_the_posterior_of_a_full_fit(learners):
    studies = Studies(learners(), Plan(difference=2), 0)
    study, rng = studies.simulated(Place(30, 2, 1))
    full, _ = study.fitted(0)
    run = study.short_run(rng)
    short = run.draw(400)[..., 0]
    assert list(run.parameters) == list(full["parameter"])
    assert (abs(short.mean(axis=0) - full["mean"]) / full["sd"]).max() < 0.35
    assert short.std(axis=0) == pytest.approx(full["sd"], rel=0.25)
    assert studies.verdict(Place(30, 2, 1)).planned == 1


def test_a_difference_is_in_sds_of_the_true_pavlovian_bias():
    learners = robot.Learners(robot_trials(study_of(1, rounds=1)), MODELS["M7"])
    study, _ = Studies(learners, Plan(difference=1), 0).simulated(Place(2000, 1, 1))
    bias, second = 5 * (study.latent[:, 2] - study.latent[:, 3]), study.coding.matrix[:, 0] > 0
    # From the published sigmas of the two go biases, and their correlation.
    sd = 5 * np.sqrt(0.195**2 + 0.123**2 - 2 * 0.46 * 0.195 * 0.123)
    assert bias[second].std() == pytest.approx(sd, rel=0.06)
    assert bias[second].mean() - bias[~second].mean() == pytest.approx(sd, rel=0.12)
