import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuewave.analysis.gem_fit.kernel import CHOICE, Runs
from cuewave.analysis.gem_fit.models import BOUNDS, FULL, MODELS
from cuewave.analysis.trials import gem_trials
from tests.analysis import gem_players as plain

TABLE = plain.played(2).assign(valid=lambda table: (table["trial"] % 9 > 0).astype(int))[:-30]
RUNS = Runs.of(gem_trials(TABLE).frame)
SIGNED = Runs.of(gem_trials(TABLE).frame, "signed")
SECOND = np.array([1])


@pytest.mark.parametrize("model", MODELS)
def test_the_worked_example(model):
    expected = [-6.889883, -6.844337, -6.700046, -6.867688, -7.424290, -7.659076][int(model[1])]
    ten = ["A11", "D01", "A10", "D10", "B11", "C10", "A00", "D01", "B11", "C01"]
    table = pd.DataFrame(map(list, ten), columns=["stimulus", "choice", "outcome"]).assign(
        subject="a",
        session=1,
        block=1,
        trial=range(1, 11),
        action="go",
        reward=["immediate" if trial[0] in "AC" else "delayed" for trial in ten],
    )
    own = {"alpha": 0.2, "alpha0": 0.4, "alpha1": 0.2, "tau": 5, "xi": 0.1, "b": 0.1, "pi": 0.05}
    runs = Runs.of(gem_trials(table).frame)
    (value,), _ = runs.log_likelihood(np.array([0]), MODELS[model].full(pd.DataFrame([own])))
    assert value == pytest.approx(expected, abs=1e-6)


@given(st.tuples(*(st.sampled_from(BOUNDS[name]) | st.floats(*BOUNDS[name]) for name in FULL)))
def test_it_matches_the_plain_likelihood_with_invalid_trials_and_at_the_bounds(parameters):
    own = dict(zip(FULL, parameters, strict=True))
    expected = plain.log_likelihood(plain.as_tuples(TABLE[200:]), own)
    (value,), gradient = RUNS.log_likelihood(SECOND, np.array([parameters]))
    # The plain version loses digits in 1 - p.
    assert value == pytest.approx(expected, rel=1e-5)
    assert np.isfinite(gradient).all()
    expected = plain.log_likelihood(plain.as_tuples(TABLE[200:]), own | {"nothing": -1})
    (value,), gradient = SIGNED.log_likelihood(SECOND, np.array([parameters]))
    assert value == pytest.approx(expected, rel=1e-5)
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize(
    "point", [(0.4, 0.2, 5, 0.1, 0.1, -0.2), (0.999, 0.001, 49, 0.001, -0.3, 0.4)]
)
@pytest.mark.parametrize("runs", [RUNS, SIGNED])
def test_the_gradient_matches_finite_differences(point, runs):
    steps = 1e-7 * np.eye(6)
    above, below = (runs.log_likelihood(SECOND.repeat(6), point + s)[0] for s in (steps, -steps))
    gradient = runs.log_likelihood(SECOND, np.array([point], dtype=float))[1][0]
    assert gradient == pytest.approx((above - below) / 2e-7, rel=1e-5, abs=1e-4)


def test_simulated_players_at_the_papers_means_press_at_the_known_rates():
    runs = Runs.of(gem_trials(plain.played(150)).frame)
    own, rng = np.array([0.19, 0.19, 7.33, 0.17, 0.06, 0.03]), np.random.default_rng(0)
    went = np.concatenate([runs.simulate(run, own, 40, rng).mean(axis=0) for run in range(150)])
    rates = pd.Series(went).groupby(runs.frame["condition"]).mean().to_dict()
    expected = {"go, immediate": 0.885, "go, delayed": 0.867}
    expected |= {"no-go, immediate": 0.201, "no-go, delayed": 0.160}
    assert rates == pytest.approx(expected, abs=0.01)


def test_signed_replays_are_as_accurate_as_plain_signed_learners():
    own = {"alpha": 0.2, "tau": 2, "nothing": -1}
    table = plain.played(60, draw=lambda rng: own)
    runs = Runs.of(gem_trials(table).frame, "signed")
    again = runs.played_by(np.tile([0.2, 0.2, 2, 0, 0, 0], (60, 1)), np.random.default_rng(0))
    accuracy = (again.codes[:, CHOICE] == runs.frame["correct"]).mean()
    assert accuracy == pytest.approx(table["accuracy"].mean(), abs=0.02)


def test_an_invalid_trial_is_replayed_as_it_happened():
    replays = RUNS.simulate(0, np.array([0.2, 0.2, 5, 1, 0, 0]), 10, np.random.default_rng(0))
    invalid = RUNS.frame[RUNS.rows(0)].query("valid == 0")
    assert (replays[:, invalid.index] == invalid["choice"].to_numpy()).all()
