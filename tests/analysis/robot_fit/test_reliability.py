import numpy as np
import pytest
from scipy import stats

from cuewave.analysis.nuts import Budget
from cuewave.analysis.results import no_progress
from cuewave.analysis.robot_fit import fit_robot
from cuewave.analysis.robot_fit.hierarchy import fit_model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.reliability import measure, pairs_in
from cuewave.analysis.trials import robot_trials
from tests.analysis.robot_fit.plain_model import played
from tests.analysis.robot_fit.test_fit_robot import open_draws

PEOPLE = 32
LASTING, PASSING = np.random.default_rng(0).normal(0, 1.5, (2, PEOPLE, 3))


@pytest.fixture(scope="module")
def fits():
    """People keep their tau_win, and draw a new tau_lose for each session."""

    def values(person, session):
        return {"beta": 2, "tau_win": LASTING[person, 0], "tau_lose": PASSING[person, session]}

    table = played(PEOPLE, exposures=12, sessions=(1, 2), values=values)
    budget = Budget(2, 100, 150, 150, target_accept=0.8)
    return fit_robot(table, models="M3", reliability=True, budget=budget)


@pytest.fixture
def retest(fits):
    return fits.tables["reliability"].query("kind == 'test-retest'").set_index("parameter")


@pytest.mark.long
def test_a_lasting_trait_is_reliable_and_a_passing_state_is_not(retest):
    assert retest.loc["tau_win", ["rho", "icc", "correlation"]].min() > 0.85
    passing = retest.loc["tau_lose"]
    true = np.corrcoef(PASSING[:, 1], PASSING[:, 2])[0, 1]
    assert passing["correlation_lower"] < true < passing["correlation_upper"] < 0.7


def test_a_passing_state_is_still_reliable_within_a_session(fits):
    rows = fits.tables["reliability"].query("kind == 'split-half' and parameter == 'tau_lose'")
    first, second, mean = rows["correlation"]
    assert min(first, second) > 0.75
    assert mean == pytest.approx((first + second) / 2)


def test_the_measures_follow_from_the_saved_draws(fits, retest):
    posterior = open_draws(fits.draws["M3-test-retest-1-2"]).posterior.sel(parameter="tau_lose")
    common, difference = posterior["sigma_common"], posterior["sigma_difference"]
    first, second = posterior["tau_lose_subject"].mean(["chain", "draw"]).to_numpy()
    expected = [
        stats.spearmanr(first, second).statistic,
        float(common.mean() ** 2 / (common.mean() ** 2 + difference.mean() ** 2)),
        float(((common**2 - difference**2) / (common**2 + difference**2)).mean()),
    ]
    assert list(retest.loc["tau_lose", ["rho", "icc", "correlation"]]) == pytest.approx(
        expected, abs=1e-4
    )
    assert np.corrcoef(second, PASSING[:, 2])[0, 1] > 0.8


def test_halves_are_run_sheets_rather_than_playing_order():
    table = played(6, exposures=1)
    a_first = table["subject"] < "p003"
    table["runsheet"] = np.where((table["block"] == 1) == a_first, "1a", "1b")
    (pair,), _ = pairs_in(robot_trials(table))
    assert (pair.trials["occasion"] == (pair.trials["runsheet"] == "1b")).all()


def test_a_pair_holds_only_people_with_both_halves_and_says_when_they_are_too_few():
    table = played(7, exposures=1, sessions=(1, 2), blocks=1)
    table = table[(table["subject"] != "p000") | (table["session"] == 1)]
    (pair,), problems = pairs_in(robot_trials(table))
    assert (pair.kind, pair.trials["subject"].nunique()) == ("test-retest", 6)
    assert problems[0].startswith("There is no split-half reliability for session 1")


def test_a_passing_bias_is_unreliable_though_both_its_parts_last():
    def values(person, session):
        shared, gap = LASTING[person, 0], 0.4 * PASSING[person, session]
        return {"beta": 2, "xi": 0, "tau_win": shared + gap, "tau_lose": shared - gap}

    table = played(PEOPLE, exposures=12, sessions=(1, 2), values=values)
    lanes = Lanes.of(robot_trials(table).frame.eval("occasion = session - 1"))
    fit = fit_model(MODELS["M3"], lanes, Budget(2, 100, 300, 300, 0.8), 0, no_progress, "")
    found = measure(fit, np.random.default_rng(0))["reliability"].set_index("parameter")
    assert found.loc[["tau_win", "tau_lose"], "correlation"].min() > 0.7
    bias, true = found.loc["pavlovian_bias"], np.corrcoef(PASSING[:, 1], PASSING[:, 2])[0, 1]
    assert bias["correlation_lower"] < true < bias["correlation_upper"] < 0.7


def test_separate_fits_are_correlated_too(fits, retest):
    wide = fits.tables["subjects"].pivot(index="subject", columns="session")["pavlovian_bias"]
    expected = stats.spearmanr(wide[1], wide[2]).statistic
    assert retest.loc["pavlovian_bias", "rho_separate"] == pytest.approx(expected)
