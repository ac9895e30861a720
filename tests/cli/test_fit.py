import sys

import pandas as pd
import pytest

from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import derive
from tests.analysis.commands import run, saved
from tests.analysis.gem_players import played
from tests.analysis.robot_players import study_of
from tests.support.studies import exported

TOO_SHORT = ["--chains", 2, "--warmup", 30, "--max-draws", 30]


@pytest.fixture
def gems(tmp_path):
    both = pd.concat([played(3), played(4, seed=1).assign(session=2)])
    return saved(both, tmp_path / "gems.csv")


def test_one_model_is_fitted_to_one_session(gems, tmp_path):
    assert run("fit", "gem", gems, "--model", "m3", "--session", 2, "-o", tmp_path).exit_code == 0
    group = pd.read_csv(tmp_path / "group.csv")
    assert list(group)[:5] == ["parameter", "mean", "sd", "lower", "upper"]
    assert group["parameter"].tolist() == ["alpha", "tau", "xi", "b", "pi"]
    assert pd.read_csv(tmp_path / "subjects.csv")["session"].tolist() == [2] * 4


def test_an_unconverged_mixed_model_says_so_first_and_fails(gems, tmp_path):
    done = run("fit", "gem", gems, "--model", "mixed", "--session", 2, *TOO_SHORT, "-o", tmp_path)
    assert done.exit_code == 1
    assert done.stdout.startswith("Not converged")
    html = (tmp_path / "report.html").read_text()
    assert html.index("Not converged") < html.index("Analysed")
    assert {"ess", "r_hat"} <= set(pd.read_csv(tmp_path / "group.csv"))


def test_the_robots_default_is_m7(tmp_path):
    trials = saved(study_of(4), tmp_path / "robots.csv")
    assert run("fit", "robot", trials, *TOO_SHORT, "--no-draws", "-o", tmp_path).exit_code == 1
    assert set(pd.read_csv(tmp_path / "group.csv")["model"]) == {"M7"}
    assert not list(tmp_path.glob("*.nc"))


def test_a_missing_extra_gets_the_install_command(gems, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nutpie", None)
    assert "pip install '.[fit]'" in run("fit", "gem", gems, "-o", tmp_path).output


def test_a_list_of_subjects_is_not_overwritten(gems, tmp_path):
    (listed := tmp_path / "subjects.csv").write_text("p000\n")
    assert "would overwrite" in run("fit", "gem", gems, "--exclude", listed, "-o", tmp_path).output
    assert listed.read_text() == "p000\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "M7"], "The gem task has no model M7"),
        (["--model", "M3,mixed"], "separate run"),
        (["--reliability"], "--reliability is for the robot and gng tasks"),
        (["--chains", "2"], "--chains is for sampled models"),
    ],
)
def test_options_that_dont_apply_are_refused(gems, tmp_path, options, message):
    done = run("fit", "gem", gems, *options, "-o", tmp_path)
    assert (done.exit_code, message in done.output) == (1, True)


@pytest.mark.long
def test_a_study_brings_its_groups_factors_and_scores(lab, settings, tmp_path):
    changes = """based_on = "robot-case-control"
    counterbalance.hand = ["left", "right"]
    groups.anxious.when = { measure = "gad7.total", at_least = 5 }
    parts.robot = { blocks = 1, rounds = 2, practice = false, quiz_attempts = 0 }
    waves = [{ day = 0, base_pay = 4.0, parts = ["consent", "gad7", "robot"] }]
    """
    create_study(lab, "study", derive(changes))
    simulate(lab, "study", 14, seed=1)
    asked = [f"--predictor={name}" for name in ("group", "hand=right", "gad7_total")]
    options = [
        "--rehearsal",
        "--include=excluded",
        "--model=M1",
        *asked,
        *TOO_SHORT,
        "-o",
        tmp_path,
    ]
    run("fit", "robot", "study", *options, settings=settings)
    terms = pd.read_csv(tmp_path / "predictors.csv", index_col="predictor")
    assert list(terms["reference"][:2]) == ["comparison", "right"]
    fitted = pd.read_csv(tmp_path / "subjects.csv")["subject"]
    sessions = exported(lab, "sessions", rehearsal=True).set_index("subject").loc[fitted]
    assert terms["mean"]["gad7_total"] == pytest.approx(sessions["gad7_total"].mean())
    assert terms["people"]["hand"] == (sessions["cell"] == "left").sum()
    assert len(pd.read_csv(tmp_path / "effects.csv")) == 2 * 3


def test_a_table_of_people_needs_a_predictor_and_is_not_overwritten(tmp_path):
    trials = saved(study_of(4), tmp_path / "robots.csv")
    (people := tmp_path / "predictors.csv").write_text("subject,age\n")
    command = ["fit", "robot", trials, "--people", people, "-o", tmp_path]
    assert "--people needs --predictor" in run(*command).output
    assert "would overwrite" in run(*command, "--predictor", "age").output
