import math
import pickle
from collections import defaultdict

import numpy as np
import pytest

from cuewave.analysis.gng_fit import gng_trials
from cuewave.analysis.own_models import Parameter, load_model
from cuewave.analysis.robot_fit.choosing import CLASSIC
from cuewave.analysis.robot_fit.hierarchy import Hierarchy
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.predictive import play, simulate
from tests.analysis.gng_players import MEAN, NAMES, Player, gng_table
from tests.analysis.own_models.model_files import M3, loaded
from tests.analysis.robot_fit.plain_model import untidy_frame

STICKY = """
from cuewave.analysis.own_models import *
parameters = {"rate": Parameter(0, 1), "stick": Parameter(), "start": Parameter(upper=1)}
cue_values = {"go": lambda p, trial: p.start * trial.win}
shared_values = {"last": 0.5}
def chance_of_go(p, v, trial):
    time = trial.number / 50 - trial.showing / 9 + trial.block / 7
    # The root is NaN where it is not taken.
    kept = where(v.go > 0.01, sqrt(v.go), v.go) * 0.9**trial.gap
    return logistic(kept + p.stick * (v.last - 0.5) + time)
def update(p, v, trial):
    v.go += p.rate * (trial.outcome - v.go)
    v.last = trial.go
"""


def sticky_chances(trials, latent):
    """Of each recorded choice, in the order of `trials`."""
    chances = {}
    for unit, own in trials.sort_values("trial").groupby("unit"):
        x, stick, y = latent[:, unit]
        rate, start = 1 / (1 + math.exp(-0.07056 * x**3 - 1.5976 * x)), 1 - math.exp(-y)
        values, shown, last = {}, defaultdict(list), 0.5
        for t in own.itertuples():
            value = values.get(t.stimulus, start * (t.valence == "win"))
            earlier = shown[t.stimulus]
            kept = (value**0.5 if value > 0.01 else value) * 0.9 ** (
                t.trial - [t.trial, *earlier][-1]
            )
            time = t.trial / 50 - (len(earlier) + 1) / 9 + t.block / 7
            go = 1 / (1 + math.exp(-kept - stick * (last - 0.5) - time))
            chances[t.Index] = go if t.choice else 1 - go
            outcome = {10: 1, 1: 0, -1: 0, -10: -1}[t.outcome]
            values[t.stimulus], last = value + rate * (outcome - value), t.choice
            earlier.append(t.trial)
    return np.array([chances[row] for row in trials.index])


def slopes_of(function, at, step=1e-6):
    steps = step * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([function(at + s) - function(at - s) for s in steps], at.shape) / (2 * step)


@pytest.mark.parametrize("name", CLASSIC)
def test_the_classic_models_are_their_equations(name):
    model, table = load_model(CLASSIC[name]), gng_table(2, 6)[:-5]
    centre = [MEAN[NAMES.index("rhoRew" if each == "rho" else each)] for each in model.parameters]
    latent = np.random.default_rng(0).normal(centre, 0.4, (2, len(centre))).T

    def by_hand(latent):
        players, total = [Player.of(model.parameters, each) for each in latent.T], 0
        for _, cue, go, _, outcome, subject in table.to_numpy():
            chance = players[subject - 1].chance(cue)
            total += math.log(chance if go else 1 - chance)
            players[subject - 1].learn(cue, go, outcome)
        return total

    total, gradient = model.likelihood(Lanes.of(gng_trials(table).frame))(latent)
    assert total == pytest.approx(by_hand(latent), abs=1e-9)
    assert gradient == pytest.approx(slopes_of(by_hand, latent), abs=1e-6)
    for each in model.declared:
        wide = each.name in ("b", "pi")
        priors = ((0, 10), (1, 1)) if wide else ((0, 1), (math.inf, 0.2))
        assert (each.mean, each.sigma) == priors


@pytest.mark.long
def test_the_manuals_m3_has_the_posterior_of_the_built_in_one(tmp_path):
    own, frame = loaded(tmp_path, M3), untidy_frame(4, sessions=(1, 2))
    frame = frame[(frame["subject"] != "p002") | (frame["session"] == 1)]
    lanes = Lanes.of(frame.assign(occasion=frame["session"] - 1))
    theirs, ours = (Hierarchy(model, lanes).target() for model in (MODELS["M3"], own))
    # The built-in model keeps its means and sigmas in units of 10, 5, 5 and 1.
    units, rng, gaps = np.tile([10.0, 5, 5, 1], 2), np.random.default_rng(0), []
    for _ in range(5):
        position = theirs.start(rng)
        position[:8] /= 2
        position[8:16] -= 1
        same = np.concatenate([position[:8] * units, position[8:16] + np.log(units), position[16:]])
        (expected, slopes), (found, own_slopes) = (
            theirs.log_density(position),
            ours.log_density(same),
        )
        gaps.append(found - expected)
        own_slopes[:8] *= units
        assert own_slopes == pytest.approx(slopes, abs=2e-3, rel=1e-4)
    assert np.ptp(gaps) < 1e-3

    latent = rng.normal(0.2, 0.2, (lanes.units, 4, 3))
    expected = np.concatenate(list(MODELS["M3"].replayed(lanes, latent)))
    found = np.concatenate(list(own.replayed(lanes, latent * units[:4, None])))
    assert found == pytest.approx(expected, abs=1e-5)
    assert own.reported == MODELS["M3"].reported
    assert pickle.loads(pickle.dumps(own)) == own


def test_shared_values_starts_and_facts_about_the_trial(tmp_path):
    model, lanes = loaded(tmp_path, STICKY), Lanes.of(untidy_frame(3))
    latent = np.random.default_rng(2).normal(0, 0.5, (3, 3))

    def by_hand(latent):
        return np.log(sticky_chances(lanes.trials, latent)[lanes.counted]).sum()

    total, gradient = model.likelihood(lanes)(latent)
    assert total == pytest.approx(by_hand(latent), abs=1e-9)
    assert gradient == pytest.approx(slopes_of(by_hand, latent), abs=1e-6)
    replayed = np.concatenate(list(model.replayed(lanes, latent.T[..., None])))[:, 0]
    assert replayed == pytest.approx(sticky_chances(lanes.trials, latent), abs=1e-6)

    # Someone who always repeats their last choice does so across win and lose trials alike.
    repeater = np.tile([0.0, 200, 0], (3, 1))
    played = simulate(model, lanes, repeater, np.random.default_rng(0)).trials.sort_values("trial")
    later = played[(played["valid"] == 1) & (played["trial"] > 1)]
    assert later["choice"].eq(played.groupby("subject")["choice"].shift()[later.index]).all()
    assert (played["choice"].sort_index() == lanes.trials["choice"])[~lanes.counted].all()


def test_simulated_people_learn_from_their_own_choices():
    model, table = load_model(CLASSIC["m4"]), gng_table(1, 8)
    lanes, rng = Lanes.of(gng_trials(table).frame), np.random.default_rng(0)
    ours = play(model, lanes, np.tile(MEAN[None, :, None], 3000), rng).mean(axis=1)
    by_hand = np.zeros((1000, len(table)))
    for choices in by_hand:
        player = Player.of(NAMES, MEAN)
        for number, cue, recorded, _, outcome, _ in table.to_numpy():
            go = choices[number - 1] = int(rng.random() < player.chance(cue))
            player.learn(cue, go, outcome if go == recorded else (1 if cue < 3 else -1) - outcome)
    assert ours == pytest.approx(by_hand.mean(axis=0)[lanes.trials["trial"] - 1], abs=0.06)


def test_a_long_session_does_not_underflow(tmp_path):
    text = M3.split("\n")[0] + "\nparameters = {'b': Parameter()}\n"
    coin = loaded(tmp_path, text + "def chance_of_go(p, v, trial): return logistic(p.b)")
    lanes = Lanes.of(gng_trials(gng_table(1, 600).assign(cue=1)).frame)
    assert coin.likelihood(lanes)(np.zeros((1, 1)))[0] == pytest.approx(2400 * math.log(0.5))


def test_ranges():
    ranges = Parameter(), Parameter(lower=2), Parameter(None, 2), Parameter(-1, 3)
    expected = [1, 2 + math.e, 2 - 1 / math.e, -1 + 4 * 0.8413]
    assert [each.natural(1.0) for each in ranges] == pytest.approx(expected, abs=1e-3)
