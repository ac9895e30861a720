"""The analysis commands on a task that cuewave does not ship."""

import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from cuewave.analysis.contract import Analysis
from cuewave.analysis.page import Page
from cuewave.analysis.results import Results
from cuewave.parts.columns import Column, Table
from cuewave.parts.registry import tasks
from cuewave.parts.task import Task
from tests.analysis.commands import run

COLUMNS = (
    Column("colour", "The ink", holds="label"),
    Column("rt", "Response time", "s"),
    Column("said", "What was typed", holds="text"),
)
TRIALS = """subject,session,colour,rt,day,sitting,excluded,complete
007,1,red,9,0,1,0,0
007,1,red,0.5,0,2,0,1
007,1,blue,,0,2,0,1
007,1,blue,0.7,0,2,0,1
b,1,red,0.9,0,1,1,1
c,1,red,0.3,0,1,0,0
007,2,red,0.4,3,1,0,1
"""


def means(trials, request):
    table = trials.scored.groupby(["subject", "session"], as_index=False).agg(
        rt=("rt", "mean"), last=("trial", "max")
    )
    tables = {"means": table.assign(models="+".join(request.models))}
    return Results(tables, Page("Stroop", request.seed, trials), shown={"means": ["rt"]})


def mistaken(trials, request):
    return trials.scored["ink"]


REPORT = Analysis(means)
MISTAKEN = Analysis(mistaken)
FIT = Analysis(means, models=["Plain", "Drift"])


@pytest.fixture(autouse=True)
def stroop(monkeypatch, tmp_path):
    table = Table("stroop-trials", "One row a trial.", COLUMNS)
    task = Task("stroop", (), table, report=f"{__name__}:REPORT", fit=f"{__name__}:FIT")
    monkeypatch.setitem(tasks(), "stroop", task)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(TRIALS)


def written():
    return pd.read_csv("out/means.csv", dtype={"subject": str})


def test_its_trials_are_read_by_their_columns_and_left_out_like_any_others():
    done = run("report", "stroop", "t.csv", "-o", "out")
    assert written().iloc[:, :4].to_numpy().tolist() == [["007", 1, 0.6, 3], ["007", 2, 0.4, 1]]
    assert "Analysed: 4 trials in 2 sessions of 1 person." in done.output
    for reason in ("replaced by a later sitting", "excluded", "unfinished"):
        assert f"Left out as {reason}: 1 trial" in done.output
    assert "0.600" in done.output


def test_the_shared_options_choose_its_data():
    run("report", "stroop", "t.csv", "--include", "excluded", "--session", 1, "-o", "out")
    assert written()["subject"].tolist() == ["007", "b"]


def test_its_fit_gets_its_models_as_it_spells_them_and_needs_no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "nutpie", None)
    assert run("fit", "stroop", "t.csv", "--model", "drift,PLAIN", "-o", "out").exit_code == 0
    assert set(written()["models"]) == {"Plain+Drift"}


@pytest.mark.parametrize(
    ("command", "more", "message"),
    [
        ("recover", [], "The stroop task has no recover"),
        ("report", ["--against", "t.csv"], "--against is for the robot task."),
        ("report", ["--surveys", "t.csv"], "--surveys is for the robot and gem tasks."),
        ("report", ["t.csv"], "t.csv, line 2: this session is in an earlier file too"),
        ("fit", ["--chains", 2], "--chains is for the robot, gem and gng tasks."),
        ("fit", ["--model", "M7"], "has no model M7. Choose from Plain, Drift, or all."),
    ],
)
def test_what_it_does_not_take_is_refused_by_name(command, more, message, tmp_path):
    done = run(command, "stroop", "t.csv", *more, "-o", "out")
    assert (done.exit_code, message in done.output) == (1, True), done.output
    assert not (tmp_path / "out").exists()


def test_a_cell_that_is_no_number_is_refused_with_its_line(tmp_path):
    (tmp_path / "t.csv").write_text(TRIALS.replace("0.7", "slow"))
    assert "line 5: rt is 'slow'" in run("report", "stroop", "t.csv", "-o", "out").output


@pytest.mark.parametrize("command", ["report", "fit"])
def test_a_mistake_in_its_analysis_is_named_with_the_file_and_line(command, monkeypatch):
    task = replace(tasks()["stroop"], **{command: f"{__name__}:MISTAKEN"})
    monkeypatch.setitem(tasks(), "stroop", task)
    done = run(command, "stroop", "t.csv", "-o", "out")
    where = f"{__file__}, line {mistaken.__code__.co_firstlineno + 1}"
    assert done.exit_code == 1
    assert (
        done.output == f"Error: The stroop task's {command} failed in {where} (KeyError: 'ink').\n"
    )


@pytest.mark.parametrize(
    ("arguments", "unloaded"),
    [(["--help"], "cuewave.parts.registry"), (["fit", "--help"], "pandas")],
)
def test_help_loads_no_more_than_it_shows(arguments, unloaded):
    script = f"import sys; sys.modules[{unloaded!r}] = None; from cuewave.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
