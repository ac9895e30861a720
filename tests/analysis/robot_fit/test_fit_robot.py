import warnings

import numpy as np
import pandas as pd
import pytest

from cuewave.analysis.nuts import Budget
from cuewave.analysis.robot_fit import fit_robot
from cuewave.errors import Refusal
from tests.analysis.robot_fit.plain_model import log_chances, played
from tests.analysis.robot_fit.published import beside_stan, published_trials
from tests.support.studies import needs_published_data

BRIEF = Budget(chains=2, warmup=60, draws=40, max_draws=40, target_accept=0.8)


def open_draws(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        import arviz
    return arviz.from_netcdf(path)


@pytest.fixture(scope="module")
def day_0():
    return fit_robot(published_trials(0))


@pytest.fixture(scope="module")
def table():
    table = played(8, sessions=(1, 2, 3), values=lambda *_: {"tau_win": 2.5, "tau_lose": -2})
    table["valid"] = (table["trial"] % 10 != 0).astype(int)
    table["subject"] = table["subject"].replace("p000", "=<b>p")
    return table[(table["subject"] != "p003") | (table["trial"] < 20)]


@pytest.fixture(scope="module")
def brief(table):
    return fit_robot(table, models=["m3", "m1"], sessions=[3, 1], budget=BRIEF)


@pytest.mark.long
@needs_published_data
def test_m7_on_day_0_agrees_with_the_authors_stan_fit(day_0):
    agreement = beside_stan(day_0.tables, session=1)
    assert day_0.converged
    assert agreement["gap_in_sd"].max() < 0.25
    assert agreement["people_r"].min() > 0.99
    sigmas = [0.424, 0.369, 0.195, 0.123, 0.551, 0.867, 1.57]
    assert list(day_0.tables["spread"]["mean"]) == pytest.approx(sigmas, rel=0.03)


@needs_published_data
@pytest.mark.long
def test_the_pavlovian_bias_is_the_gap_between_the_taus(day_0):
    bias = day_0.tables["contrasts"].set_index("parameter").loc["tau_win - tau_lose"]
    assert bias["mean"] == pytest.approx(1.448 - 0.182, abs=0.03)
    assert bias["lower"] > 0


@needs_published_data
def test_loo_lies_between_the_authors_in_sample_deviance_and_a_coin(day_0):
    row = day_0.tables["comparison"].iloc[0]
    assert row["in_sample_deviance"] == pytest.approx(24494, abs=15)
    assert 24494 < row["loo_deviance"] < 2 * np.log(2) * 26400


@needs_published_data
def test_the_published_learning_curves_are_predicted(day_0):
    curves = day_0.tables["predicted-curves"]
    assert (curves["observed"] - curves["predicted"]).abs().mean() < 0.035


@pytest.mark.long
def test_a_fit_that_has_not_converged_says_so_first(brief):
    assert not brief.converged
    assert brief.page.all_warnings[0].startswith("Not converged")
    assert "“M1, session 1”. Nor have “M3, session 1”" in brief.page.all_warnings[0]
    assert brief.html().index("Not converged") < brief.html().index("Estimates of")


def test_only_the_sessions_named_are_fitted_and_the_rest_accounted_for(brief):
    assert list(brief.tables["comparison"]["session"].unique()) == [1, 3, "all"]
    assert "Left out as sessions not asked for" in brief.html()


def test_loo_finds_the_pavlovian_bias(brief):
    overall = brief.tables["comparison"].query("session == 'all'").set_index("model")
    assert overall.loc["M1", "difference"] > 4 * overall.loc["M1", "difference_se"] > 0
    assert "M3 predicts best" in brief.html()


def test_invalid_trials_teach_but_are_not_scored(brief, table):
    posterior = open_draws(brief.draws["M3-session-1"]).posterior
    deviance = 0
    for subject, trials in table[table["session"] == 1].groupby("subject"):
        values = {
            name: posterior[f"{name}_subject"].sel(subject=subject).to_numpy().ravel().astype(float)
            for name in ("beta", "tau_win", "tau_lose", "eta")
        }
        chances = np.exp(log_chances(trials.itertuples(), values)).mean(axis=1)
        deviance -= 2 * np.log(chances[trials["valid"] == 1]).sum()
    row = brief.tables["comparison"].query("session == 1 and model == 'M3'").iloc[0]
    assert row["in_sample_deviance"] == pytest.approx(deviance, rel=1e-4)


def test_saved_draws_are_those_behind_the_tables(brief, tmp_path):
    brief.save(tmp_path)
    draws = open_draws(tmp_path / "draws-M3-session-3.nc")
    group, people = (
        pd.read_csv(tmp_path / name).query("session == 3 and model == 'M3'")
        for name in ("group.csv", "subjects.csv")
    )
    assert {"parameter", "mean", "sd", "lower", "upper", "ess", "r_hat"} <= set(group)
    means = [float(draws.posterior[name].mean()) for name in group["parameter"]]
    assert means == pytest.approx(list(group["mean"]), rel=1e-4)
    each = draws.posterior["eta_subject"].mean(["chain", "draw"]).to_numpy()
    assert each == pytest.approx(people["eta"].to_numpy(), rel=1e-4)
    assert people["subject"].iloc[0] == "'=<b>p"
    assert draws.sample_stats["diverging"].shape == (2, 40)


def test_one_person_with_a_few_trials_gets_a_report_without_draws():
    fits = fit_robot(played(1, exposures=1, blocks=1), models="M1", save_draws=False, budget=BRIEF)
    assert list(fits.tables["group"]["parameter"]) == ["beta", "eta"]
    assert not fits.files


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["M8"]}, "no robot model M8"),
        ({"models": []}, "No model was named"),
        ({"sessions": [1, 5]}, "no session 5"),
        ({"seed": -1}, "seed"),
        ({"reliability": True}, "takes 5 people with trials in both blocks, and there are 2"),
    ],
)
def test_impossible_requests_are_refused_by_name(options, message):
    with pytest.raises(Refusal, match=message):
        fit_robot(played(2), **options)
