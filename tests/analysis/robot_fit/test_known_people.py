"""A whole fit of M7 to people whom the plain equations played, with parameters that are known."""

import numpy as np
import pandas as pd
import pytest

from cuewave.analysis.robot_fit import fit_robot
from tests.analysis.robot_fit.plain_model import log_chances, natural_values, played
from tests.analysis.robot_fit.test_fit_robot import open_draws

PEOPLE = 40
LATENT = pd.DataFrame(
    {
        "beta_win": (0.8, 0.2),
        "beta_lose": (0.5, 0.2),
        "tau_win": (0.3, 0.25),
        "tau_lose": (-0.1, 0.15),
        "eta_win": (-0.7, 0.4),
        "eta_lose": (-0.1, 0.4),
        "xi": (0.6, 0.2),
    },
    index=["mean", "sd"],
)
OWN = pd.DataFrame(
    np.random.default_rng(0).normal(*LATENT.to_numpy(), (PEOPLE, 7)), columns=LATENT.columns
)


@pytest.fixture(scope="module")
def table():
    return played(PEOPLE, 12, blocks=4, values=lambda p, _: natural_values(OWN.iloc[p]))


@pytest.fixture(scope="module")
def fits(table):
    return fit_robot(table)


@pytest.fixture(scope="module")
def posterior(fits):
    return open_draws(fits.draws["M7-session-1"]).posterior.astype(float)


@pytest.mark.long
def test_it_converges_on_the_groups_values_and_spreads(fits):
    assert fits.converged
    group, spread = (fits.tables[name].set_index("parameter") for name in ("group", "spread"))
    group = group.loc[OWN.columns]
    assert ((group["mean"] - pd.Series(natural_values(OWN.mean()))).abs() < 3 * group["sd"]).all()
    sigmas = OWN.std() * np.where(OWN.columns == "xi", 2, 1)
    assert ((spread["mean"] - sigmas).abs() < 3 * spread["sd"]).all()


def test_people_get_their_own_estimates(fits):
    people = fits.tables["subjects"].sort_values("subject")
    assert np.corrcoef(people["tau_win"], OWN["tau_win"])[0, 1] > 0.8


def test_the_pavlovian_bias_is_the_gap_between_the_taus_draw_by_draw(fits, posterior):
    bias = fits.tables["contrasts"].set_index("parameter").loc["tau_win - tau_lose"]
    gaps = (posterior["tau_win"] - posterior["tau_lose"]).to_numpy()
    expected = [gaps.mean(), gaps.std(ddof=1), *np.percentile(gaps, [2.5, 97.5])]
    assert list(bias[["mean", "sd", "lower", "upper"]]) == pytest.approx(expected, rel=1e-4)
    assert 0 < bias["lower"] < 5 * (OWN["tau_win"] - OWN["tau_lose"]).mean() < bias["upper"]


def test_each_person_has_a_pavlovian_bias_with_an_interval(fits, posterior):
    own = fits.tables["subject-estimates"].query("parameter == 'pavlovian_bias'")
    gaps = (posterior["tau_win_subject"] - posterior["tau_lose_subject"]).to_numpy()
    bounds = np.percentile(gaps, [2.5, 97.5], axis=(0, 1)).T
    assert own[["lower", "upper"]].to_numpy() == pytest.approx(bounds, abs=1e-4)
    means = fits.tables["subjects"]["pavlovian_bias"].to_numpy()
    assert means == pytest.approx(gaps.mean(axis=(0, 1)), abs=1e-4)
    group = fits.tables["group"].set_index("parameter")["mean"]
    assert group["pavlovian_bias"] == pytest.approx(group["tau_win"] - group["tau_lose"])


def test_loo_lies_between_the_in_sample_deviance_and_a_coin(fits, posterior, table):
    deviance, thinned = 0, posterior.isel(draw=slice(None, None, 4))
    for subject, trials in table.groupby("subject"):
        own = thinned.sel(subject=subject)
        values = {name: own[f"{name}_subject"].to_numpy().ravel() for name in OWN}
        deviance -= 2 * np.log(np.exp(log_chances(trials.itertuples(), values)).mean(axis=1)).sum()
    row = fits.tables["comparison"].iloc[0]
    assert row["in_sample_deviance"] == pytest.approx(deviance, rel=2e-3)
    assert deviance < row["loo_deviance"] < 2 * np.log(2) * len(table)


def test_the_learning_curves_are_predicted(fits, table):
    curves = fits.tables["predicted-curves"].set_index(["robot", "exposure"])
    late = table[table.groupby(["subject", "stimulus"]).cumcount() == 11]
    observed = late.query("valence == 'win' and action == 'no-go'")["choice"].mean()
    assert curves["observed"]["ngw", 12] == pytest.approx(observed)
    assert (curves["observed"] - curves["predicted"]).abs().mean() < 0.035
