import threading

import numpy as np
import pytest

from cuewave.analysis.nuts import Budget, Target, sample
from cuewave.analysis.posterior import summarise
from cuewave.errors import Refusal

MEAN = np.array([1.0, -30.0])
SD = np.array([0.1, 5.0])


def normal(position):
    z = (position - MEAN) / SD
    return -0.5 * z @ z, -z / SD


def target(density=normal, **others):
    return Target(2, density, lambda rng: rng.normal(size=2), **others)


def test_samples_on_until_it_has_converged_on_the_known_posterior():
    posterior = sample(target(), Budget(warmup=100, draws=20))
    table = summarise(posterior.draws)
    assert posterior.sampling.converged
    assert 20 < posterior.sampling.draws < 2000
    assert posterior.draws.shape == (4, posterior.sampling.draws, 2)
    assert np.all(np.abs(table["mean"] - MEAN) < 0.15 * SD)
    assert table["sd"].to_numpy() == pytest.approx(SD, rel=0.1)
    assert np.all(np.abs(table["upper"] - (MEAN + 1.96 * SD)) < 0.3 * SD)


def test_a_spent_budget_is_reported_as_not_converged():
    sampling = sample(target(), Budget(warmup=50, draws=20, max_draws=40)).sampling
    assert (sampling.converged, sampling.draws) == (False, 40)
    assert sampling.verdict().startswith("Not converged")


def test_a_seed_fixes_the_draws_and_a_larger_budget_only_adds_to_them():
    def draws(most, seed):
        return sample(target(), Budget(2, 50, 20, most), seed=seed).draws

    assert np.array_equal(draws(60, seed=1), draws(60, seed=1))
    assert np.array_equal(draws(30, seed=1), draws(60, seed=1)[:, :30])
    assert not np.array_equal(draws(60, seed=1), draws(60, seed=2))


def test_later_legs_keep_the_tuning_and_the_posterior():
    sds = np.geomspace(1e-3, 1e3, 10)

    def uneven(position):
        return -0.5 * np.sum((position / sds) ** 2), -position / sds**2

    wide = Target(10, uneven, lambda rng: rng.normal(0, sds))
    first, whole = (sample(wide, Budget(2, 100, n, n)) for n in (500, 2000))
    # With the metric lost, a draw would take hundreds of gradients.
    assert (whole.sampling.gradients - first.sampling.gradients) / 3000 < 8
    later = whole.draws[:, 500:] / sds
    assert later.std(axis=(0, 1)) == pytest.approx(1, abs=0.08)
    assert later.mean(axis=(0, 1)) == pytest.approx(0, abs=0.08)
    # Kinetic energy is never negative, so this holds if each energy goes with its own draw.
    potential = 0.5 * (later**2).sum(axis=2)
    assert (whole.energy[:, 500:] > potential).all()


def test_only_the_warm_up_and_a_pilot_keep_to_short_paths():
    precision = np.linalg.inv([[1, 0.99], [0.99, 1]])

    def ridge(position):
        return -0.5 * position @ precision @ position, -precision @ position

    short, budget = target(ridge, warmup_depth=2), Budget(2, 50, 100, 100)
    pilot, whole = (sample(short, budget, pilot=each).sampling for each in (True, False))
    assert pilot.gradients <= 3 * 2 * 151 < 0.7 * whole.gradients


def test_a_chain_goes_on_from_where_it_was():
    def two_peaks(position):
        apart = position - 100 * np.sign(position)
        return -0.5 * apart @ apart, -apart

    either = Target(4, two_peaks, lambda rng: rng.normal(100 * rng.choice([-1, 1], 4)))
    posterior = sample(either, Budget(2, 50, 20, 100))
    sides = np.sign(posterior.draws)
    assert (sides == sides[:, :1]).all()
    assert not posterior.sampling.converged


def test_the_quantities_are_what_is_kept():
    doubled = target(quantities=lambda positions: 2 * positions[..., :1])
    draws = sample(doubled, Budget(2, 50, 50, 50)).draws
    assert draws.shape == (2, 50, 1)
    assert draws.mean() == pytest.approx(2, abs=0.1)


def test_hitting_a_wall_counts_as_a_divergence():
    def walled(position):
        return (-np.inf if position[0] > 1 else -0.5 * position @ position), -position

    posterior = sample(target(walled), Budget(2, 50, 100, 100, target_accept=0.8))
    assert posterior.sampling.divergences == posterior.diverging.sum() > 0


def test_a_gradient_that_is_not_finite_counts_as_a_divergence():
    def torn(position):
        return -0.5 * position @ position, -position * (np.nan if position[0] > 1 else 1)

    posterior = sample(target(torn), Budget(2, 50, 100, 100, target_accept=0.8))
    assert posterior.sampling.divergences > 0
    assert posterior.draws[..., 0].max() <= 1


def test_an_error_in_the_density_reaches_the_caller():
    def broken(position):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        sample(target(broken))


def test_a_density_that_is_nowhere_finite_fails_rather_than_hangs():
    with pytest.raises(RuntimeError, match="initiali"):
        sample(target(lambda position: (np.nan, position)))


def test_an_interruption_stops_the_chains():
    calls = []

    def counted(position):
        calls.append(1)
        return normal(position)

    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sample(target(counted), progress=interrupt)
    before = len(calls)
    threading.Event().wait(0.05)
    assert len(calls) == before


def test_one_chain_is_refused():
    with pytest.raises(Refusal, match="chains must be at least 2"):
        Budget(chains=1)


def test_divergences_bring_smaller_steps_and_if_they_remain_a_failure():
    def half_normal(position):
        return (-np.inf if position[0] > 0 else -0.5 * position @ position), -position

    sampling = sample(target(half_normal), Budget(2, 30, 30, 30)).sampling
    assert (sampling.target_accept, sampling.converged) == (0.98, False)
