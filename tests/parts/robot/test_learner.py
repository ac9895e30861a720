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
