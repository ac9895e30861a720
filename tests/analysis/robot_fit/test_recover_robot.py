import pandas as pd
import pytest

from cuewave.analysis.nuts import Budget
from cuewave.analysis.robot_fit import recover_robot
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.population import read_population
from cuewave.errors import Refusal
from tests.analysis.robot_fit.plain_model import played

BRIEF = Budget(2, 80, 100, 100, target_accept=0.8)
M3 = {"beta": (4, 0.15), "tau_win": (2, 0.2), "tau_lose": (-1, 0.3), "eta": (0.5, 0.6)}


def saved_fit(folder, estimates=M3):
    for column, name in enumerate(["group", "spread"]):
        means = [pair[column] for pair in estimates.values()]
        table = {"session": 2, "model": "M3", "parameter": list(estimates), "mean": means}
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def recovered(tmp_path_factory):
    truth = saved_fit(tmp_path_factory.mktemp("fit"))
    design = played(5, exposures=10, blocks=4)
    return recover_robot(design, truth=truth, models=["M1", "M3"], people=48, budget=BRIEF)


def test_peoples_parameters_come_back_with_honest_intervals(recovered):
    recovery = recovered.tables["recovery"].set_index(["model", "parameter"])
    assert recovery.loc["M3", "r"][["tau_win", "tau_lose", "pavlovian_bias"]].min() > 0.8
    assert 0.88 < recovery["coverage"].mean() < 0.99
    assert recovered.tables["subjects"]["subject"].nunique() == 48


def test_the_groups_values_are_the_fits_and_come_back(recovered):
    group = recovered.tables["group"].query("model == 'M3'")
    assert list(group["true"]) == pytest.approx([4, 2, -1, 0.5, 3])
    assert ((group["mean"] - group["true"]).abs() < 3.5 * group["sd"]).all()


def test_each_model_is_chosen_for_its_own_data(recovered):
    chosen = recovered.tables["model-recovery"].query("simplest == 1")
    assert list(chosen["simulated"]) == list(chosen["model"]) == ["M1", "M3"]
    assert "the true one in 2 of 2" in recovered.html()


def test_a_spent_budget_is_said_first(recovered):
    assert not recovered.converged
    assert recovered.page.all_warnings[0].startswith("Not converged")


def test_nobody_is_simulated_from_a_fit_that_has_not_converged(tmp_path):
    saved_fit(tmp_path)
    (tmp_path / "diagnostics.csv").write_text("kind,sessions,model,converged\njoint,1-2,M3,0\n")
    for model in ("M3", "M1"):
        with pytest.raises(Refusal, match="M3 has not converged"):
            read_population(tmp_path).latent(MODELS[model])


def test_nobody_is_simulated_from_the_spread_that_predictors_left(tmp_path):
    (saved_fit(tmp_path) / "predictors.csv").write_text("predictor\nage\n")
    with pytest.raises(Refusal, match="has predictors"):
        recover_robot(played(5, exposures=10, blocks=4), truth=tmp_path, models=["M3"])


def test_a_model_that_was_not_fitted_takes_after_the_one_that_was(tmp_path):
    population = read_population(saved_fit(tmp_path))
    mean, sigma = population.latent(MODELS["M2"])
    assert (list(mean), list(sigma)) == (pytest.approx([0.4, 0.1, 0]), [0.15, 0.25, 0.6])
    assert list(population.latent(MODELS["M4"])[0][:2]) == pytest.approx([0.4, 0.4])


@pytest.mark.parametrize(
    ("estimates", "options", "message"),
    [
        (M3, {"models": "M7"}, "has no xi"),
        (M3, {"people": 2}, "3 to 2,000 people, not 2"),
        (M3, {"repeats": 0}, "repeats, not 0"),
        (M3, {"session": 1}, "no estimates for session 1"),
        (M3 | {"eta": (1.5, 0.6)}, {}, "a rate lies between 0 and 1"),
        (None, {}, "has no group.csv"),
    ],
)
def test_impossible_requests_are_refused_by_name(tmp_path, estimates, options, message):
    truth = saved_fit(tmp_path, estimates) if estimates else tmp_path
    with pytest.raises(Refusal, match=message):
        recover_robot(played(3, exposures=1), truth=truth, **{"models": "M3"} | options)
