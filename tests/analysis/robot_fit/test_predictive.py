import numpy as np
import pytest

from cuewave.analysis.robot_fit.interface import latent_of
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.predictive import play, simulate
from cuewave.analysis.trials import robot_trials
from tests.analysis.robot_fit.plain_model import TYPICAL, played, untidy_frame

M7 = MODELS["M7"]
LATENT = np.array(
    [
        latent_of(p.natural, TYPICAL.get(p.name) or TYPICAL[p.name.split("_")[0]])
        for p in M7.declared
    ]
)


def test_simulated_people_learn_as_plain_ones_do_whatever_was_recorded():
    guessers = robot_trials(played(150, values=lambda *_: {"xi": 1.0})).frame
    lanes = Lanes.of(guessers)
    choices = play(M7, lanes, np.tile(LATENT[:, None], (150, 1, 20)), np.random.default_rng(0))
    ours = lanes.trials.assign(choice=choices.mean(axis=1))
    plain = robot_trials(played(400, seed=1)).frame
    rates = [t.groupby(["robot", t["exposure"] > 3])["choice"].mean() for t in (ours, plain)]
    assert rates[0].to_numpy() == pytest.approx(rates[1].to_numpy(), abs=0.04)


def test_simulation_keeps_the_schedule_and_the_invalid_trials():
    lanes = Lanes.of(untidy_frame(people=6))
    after = simulate(M7, lanes, np.tile(LATENT, (6, 1)), np.random.default_rng(0)).trials
    changed = after["choice"] != lanes.trials["choice"]
    assert changed.any()
    assert not changed[after["valid"] == 0].any()
    right = after["choice"] == after["correct"]
    assert (after["rewarded"] == (right != after["sham"])).all()
