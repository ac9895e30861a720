"""What the reports say in words, of people without an effect and of people with one."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from cuewave.analysis.gem_fit import fit_gem
from cuewave.analysis.gem_fit.mixed_report import fit_mixed
from cuewave.analysis.gem_report import gem_report
from cuewave.analysis.nuts import Budget
from cuewave.analysis.robot_fit import fit_robot
from cuewave.analysis.robot_report import robot_report
from cuewave.analysis.trials import gem_trials, robot_trials
from tests.analysis import gem_players
from tests.analysis.robot_fit import plain_model
from tests.analysis.robot_players import study_of

BRIEF = Budget(chains=2, warmup=150, draws=200, max_draws=200)


def reading(results, title):
    found = re.search(rf"Figure \d+\. {title}[^<]*</b>(.*?)</figcaption>", results.html())
    assert found, f"There is no figure {title}"
    return unescape(found[1])


def learners(people, pi=0, pi_sd=0, **rates):
    def draw(rng):
        own = {"tau": 7, "xi": 0.1, "b": rng.normal(0.06, 0.2), "pi": rng.normal(pi, pi_sd)}
        return own | (rates or {"alpha": 0.25})

    return gem_trials(gem_players.played(people, draw=draw))


def test_the_mixed_model_claims_no_bias_among_learners_without_one():
    results = fit_mixed(learners(40), budget=BRIEF)
    assert "clearly press more" not in results.html()
    assert "don’t show that people differ" in reading(results, "Bias or luck")
    assert re.search(r"Here it is [^A-Z]*That is inconclusive", reading(results, "Fixed effects"))


def test_the_mixed_model_finds_a_shared_bias_and_individual_ones():
    results = fit_mixed(learners(40, pi=0.2, pi_sd=0.3), budget=BRIEF)
    assert "differ by more than those of learners without" in reading(results, "Bias or luck")
    assert "on average people have that bias" in reading(results, "Fixed effects")


@pytest.mark.long
def test_a_gap_between_m4s_rates_is_no_finding_when_one_rate_learners_show_it_too():
    results = fit_gem(learners(30, pi=0.25), models=["M4"])
    rates = results.tables["group"].set_index("parameter")
    assert rates["lower"]["alpha0"] > rates["upper"]["alpha1"]
    assert "That is inconclusive" in reading(results, "The two learning rates")
    assert set(results.tables["subjects"]["model"]) == {"M4"}


@pytest.mark.long
def test_a_real_learning_bias_is_found():
    results = fit_gem(learners(40, alpha0=0.6, alpha1=0.05), models=["M5"])
    assert "learn faster from congruent" in reading(results, "The two learning rates")


@pytest.mark.parametrize(
    ("pi", "of_pi", "of_go_rates"),
    [
        (0, "That is inconclusive", "That is inconclusive"),
        (0.3, "pulled that way", "So people pressed more for the immediate"),
        (-0.3, "pulled the opposite way", "So people pressed more for the delayed"),
    ],
)
@pytest.mark.long
def test_the_gems_reward_effect_is_read_by_its_interval(pi, of_pi, of_go_rates):
    trials = learners(20, pi)
    assert of_pi in reading(fit_gem(trials, models=["M3"]), "Parameters of M3")
    go_rates = reading(gem_report(trials, draws=500), "Go rates by condition")
    assert of_go_rates in go_rates.partition("immediate less delayed")[2]


@pytest.mark.parametrize(("gap", "words"), [(0, "inconclusive"), (3, "readier to press for a win")])
def test_the_robots_pavlovian_bias_is_read_by_its_interval(gap, words):
    table = plain_model.played(10, values=lambda *_: {"tau_win": gap, "tau_lose": 0})
    assert words in reading(fit_robot(table, models=["M3"], budget=BRIEF), "Parameters of the")


def test_a_pilots_chance_correlations_are_not_called_reliable():
    results = robot_report(robot_trials(study_of(4, skill=0.5, seed=3)), draws=500)
    assert results.tables["reliability"]["rho"].max() > 0.7
    assert "Inconclusive: accuracy, go bias, valence bias, Pavlovian bias and feedback" in reading(
        results, "Reliability"
    )


def test_the_robot_report_names_only_the_measure_that_has_an_effect():
    said = reading(robot_report(robot_trials(study_of(30)), draws=1000), "Measures by session")
    assert "number): accuracy. For the rest, the data are inconclusive." in said


def test_a_list_of_findings_follows_holms_procedure():
    from cuewave.analysis.readings import clear_of_chance

    # R's p.adjust(c(.01, .04, .03, .005), "holm") gives .03, .06, .06 and .02.
    p = pd.Series([0.01, 0.04, 0.03, 0.005, np.nan])
    assert clear_of_chance(p).tolist() == [True, False, False, True, False]
