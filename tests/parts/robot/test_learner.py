import pandas as pd
import pytest

from tests.parts.robot.playing import context, play, robot, rows_of
from tests.support.studies import SHARED_DATA, needs_published_data

THEIR_NAMES = {
    "beta_win": "b1",
    "beta_lose": "b2",
    "tau_win": "b3",
    "tau_lose": "b4",
    "eta_win": "a1",
    "eta_lose": "a2",
    "xi": "c1",
}


@pytest.mark.parametrize(("lapse", "win", "lose"), [(0, 0.881, 0.269), (0.5, 0.690, 0.384)])
def test_without_learning_the_go_rate_is_the_logistic_of_the_bias_mixed_with_lapses(
    lapse, win, lose
):
    traits = {"beta_win": 0, "beta_lose": 0, "tau_win": 2, "tau_lose": -1, "xi": lapse}
    plays = (play(robot(practice=False), context(seed), traits=dict(traits)) for seed in range(20))
    rows = pd.DataFrame(row for answers in plays for row in rows_of(answers))
    rates = rows.groupby("valence")["choice"].mean().to_dict()
    assert rates == pytest.approx({"win": win, "lose": lose}, abs=0.03)


def test_a_keen_learner_begins_at_chance_and_ends_mostly_right():
    traits = dict.fromkeys(THEIR_NAMES, 0) | {"beta_win": 30, "beta_lose": 30}
    traits |= {"eta_win": 0.2, "eta_lose": 0.2}
    plays = (play(robot(practice=False), context(seed), traits=dict(traits)) for seed in range(20))
    rows = pd.DataFrame(row for answers in plays for row in rows_of(answers))
    curve = rows.groupby("exposure")["accuracy"].mean()
    assert (curve[1], curve[8]) == (pytest.approx(0.5, abs=0.07), pytest.approx(0.95, abs=0.05))


@needs_published_data
def test_learners_with_the_authors_fitted_parameters_play_as_those_people_did():
    folder = SHARED_DATA / "robot/modified/day0"
    fitted = pd.read_csv(folder / "pgng_m7_summary.tsv", sep="\t", index_col=0)["Mean"].to_dict()
    rows = []
    for person in range(1, 111):
        traits = {ours: fitted[f"{theirs}[{person}]"] for ours, theirs in THEIR_NAMES.items()}
        rows += rows_of(play(robot(practice=False), context(person), traits=traits))
    kept = pd.read_csv(folder / "reject.csv").query("reject == 0")["subject"]
    real = pd.read_csv(folder / "pgng.csv").merge(kept).groupby("robot")["accuracy"].mean()
    simulated = pd.DataFrame(rows).groupby("robot")["accuracy"].mean()
    # Left to run freely on its posterior means, M7 is about three points better than people.
    assert simulated.to_dict() == pytest.approx(real.to_dict(), abs=0.05)
