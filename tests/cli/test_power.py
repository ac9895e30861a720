from decimal import Decimal

import pandas as pd
import pytest

from cuewave.analysis.power import simulator
from cuewave.parts.columns import Column, Table
from cuewave.parts.registry import tasks
from cuewave.parts.task import Task
from cuewave.study.launch import cost
from cuewave.study.parsing import parse_study
from cuewave.study.starters import preset_text
from tests.analysis.commands import run, saved
from tests.analysis.robot_players import study_of

SMALL = ["--participants", 20, "--repeats", 1, "--workers", 1]


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    saved(study_of(2), "t.csv")


@pytest.mark.sqlite_is_enough
def test_a_study_with_groups_gives_their_difference_its_screening_and_its_cost(
    settings, monkeypatch, tmp_path
):
    monkeypatch.setattr(simulator, "SCHEDULES", 3)
    losses = ["--drop-out", 0, "--exclusion", 0.5, "--eligible", "anxious=0.2", "--eligible", 0.5]
    done = run(
        "power", "robot", "robot-case-control", *SMALL, *losses, "-o", "o", settings=settings
    )
    assert done.exit_code == 0, done.output
    row = pd.read_csv("o/power.csv").iloc[0]
    assert list(row[["parameter", "predictor", "effect_size"]]) == ["pavlovian_bias", "group", 0.5]
    assert list(row[["recruit", "screen", "currency"]]) == [40, 100, "USD"]
    most = cost(parse_study(preset_text("robot-case-control")))
    screening = Decimal(str(row["cost"])) - (most.one_person * 20 + most.day_0 * 20).amounts["USD"]
    assert Decimal("0.14") <= screening / 60 < 1
    report = (tmp_path / "o/report.html").read_text()
    assert "0.5 SD higher in the group “anxious” than in “comparison”" in report
    assert "all 10 effects" in report


def test_an_installed_task_brings_its_own_simulator(monkeypatch, tmp_path):
    table = Table("plain-trials", "One row a trial.", (Column("rt", "Response time", "s"),))
    task = Task("plain", (), table, power="tests.analysis.power.plain_task:POWER")
    monkeypatch.setitem(tasks(), "plain", task)
    (tmp_path / "p.csv").write_text("subject,session,rt\na,1,0.5\n")
    assert run("power", "plain", "p.csv", *SMALL, "--difference", 4, "-o", "o").exit_code == 0
    assert pd.read_csv("o/power.csv")["power"].tolist() == [1]

    monkeypatch.setitem(tasks(), "plain", Task("plain", (), table))
    assert "has no power analysis" in run("power", "plain", "p.csv", "-o", "o").output


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--difference", 0.5, "--correlation", 0.3], "either --difference or --correlation"),
        (["--correlation", 1], "--correlation must be from -0.95 to 0.95"),
        (["--difference", "nan"], "--difference must be from"),
        (["--difference", 0], "always simulated"),
        (["--exclusion", 30], "For 30%, write 0.3."),
        (["--participants", "1,000"], "such as 50,100,1000"),
        (["--participants", "50,5000"], "from 10 to 2,000, not 5,000"),
        (["--model", "M1"], "M1 has no Pavlovian bias. Choose a --parameter from beta, eta."),
        (["--model", "all"], "one model at a time"),
        (["--eligible", 0.2], "a study that screens"),
        (["--max-draws", 100], "--max-draws is for --full"),
        (["--fit", "."], "has no group.csv"),
    ],
)
def test_what_cannot_be_done_is_refused_by_its_cause(more, message):
    done = run("power", "robot", "t.csv", *more, "-o", "o")
    assert (done.exit_code, message in done.output) == (1, True), done.output
