import subprocess
import sys

import pandas as pd
import pytest

from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import preset_text
from tests.analysis.commands import run, saved
from tests.analysis.robot_players import study_of
from tests.support.studies import exported


@pytest.mark.long
def test_a_file_is_reported_without_the_fit_extra_and_its_missing_exclusions_come_first(tmp_path):
    trials = saved(study_of(3).drop(columns="excluded"), tmp_path / "trials.csv")
    script = (
        "import sys; sys.modules.update(numba=None, nutpie=None, arviz=None, pyarrow=None); "
        "from cuewave.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "report", "robot", trials, "-o", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("There is no excluded column")
    assert (tmp_path / "out/measures.csv").read_text().splitlines()[0] == (
        "subject,session,accuracy,go_bias,valence_bias,pavlovian_bias,feedback_sensitivity"
    )


def test_files_can_be_joined_filtered_and_compared(tmp_path):
    days = [saved(study_of(4, [n]), tmp_path / f"day{n}.csv") for n in (1, 2, 3)]
    other = saved(study_of(3, [1, 2], seed=1), tmp_path / "other.csv")
    (tmp_path / "list.txt").write_text("s0-1\n")
    options = [
        "--exclude",
        tmp_path / "list.txt",
        "--against",
        other,
        "--session",
        1,
        "--session",
        2,
    ]
    assert run("report", "robot", *days, *options, "-o", tmp_path / "out").exit_code == 0
    assert len(pd.read_csv(tmp_path / "out/measures.csv")) == 3 * 2
    for name in ("study-comparison", "study-median-comparison"):
        assert set(pd.read_csv(tmp_path / f"out/{name}.csv")["df"]) == {12 - 4}


@pytest.mark.long
def test_a_rehearsal_brings_every_table_and_is_marked(lab, settings, tmp_path):
    create_study(lab, "gems", preset_text("gem"))
    simulate(lab, "gems", 4, seed=1)
    refused = run("report", "gem", "gems", "-o", tmp_path, settings=settings)
    assert "add --rehearsal" in refused.output

    done = run("report", "gem", "gems", "--rehearsal", "-o", tmp_path, settings=settings)
    assert done.stdout.startswith("This is a rehearsal")
    assert "Give them with" not in (tmp_path / "report.html").read_text()
    sessions = exported(lab, "sessions", "gems", rehearsal=True).query("excluded == 0")
    assert pd.read_csv(tmp_path / "discount-rates.csv")["k"].tolist() == pytest.approx(
        sessions["titration_k"].tolist(), rel=1e-3
    )
    scores = pd.read_csv(tmp_path / "questionnaire-scores.csv")["score"]
    attentive = sessions.query("temptation_attention_penalty == 0")
    assert scores.tolist() == attentive["temptation_total"].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["robot", "absent.csv"], "absent.csv does not exist"),
        (["robot", "nobody"], 'no study called "nobody"'),
        (["gem", "t.csv"], "lacks the column reward"),
        (["robot", "t.csv", "--ratings", "t.csv"], "--ratings is for the gem task"),
        (["robot", "t.csv", "--rehearsal"], "--rehearsal goes with a study"),
        (["robot", "t.csv", "--session", "2"], "no session 2"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(
    arguments, message, settings, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    saved(study_of(1), tmp_path / "t.csv")
    done = run("report", *arguments, "-o", "out", settings=settings)
    assert (done.exit_code, message in done.output) == (1, True)
    assert not (tmp_path / "out").exists()


def test_what_one_person_cannot_tell_is_printed_as_a_dash(tmp_path):
    trials = saved(study_of(1, [1]), tmp_path / "trials.csv")
    words = run("report", "robot", trials, "-o", tmp_path / "out").output.split()
    assert "–" in words
    assert "nan" not in words
