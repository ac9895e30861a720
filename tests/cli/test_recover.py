import pandas as pd
import pytest

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import derive
from tests.analysis.commands import run, saved
from tests.analysis.gem_players import played
from tests.support.studies import short_robot


@pytest.mark.sqlite_is_enough
def test_a_preset_is_a_design(settings, tmp_path):
    options = ["--model", "M2", "--participants", 15, "--repeats", 2, "-o", tmp_path]
    assert run("recover", "gem", "gem", *options, settings=settings).exit_code == 0
    recovery = pd.read_csv(tmp_path / "recovery.csv", index_col="parameter")
    assert set(recovery["n"]) == {30}
    assert recovery["rho"]["b"] > 0.7


@pytest.mark.sqlite_is_enough
def test_a_draft_without_data_is_a_design(lab, settings, tmp_path):
    create_study(lab, "draft", derive(short_robot(rounds=10)))
    options = ["--participants", 4, "--chains", 2, "--warmup", 30, "--max-draws", 30]
    done = run(
        "recover", "robot", "draft", "--model", "M1", *options, "-o", tmp_path, settings=settings
    )
    assert "not converged" in done.output
    assert pd.read_csv(tmp_path / "recovery.csv")["parameter"].tolist() == ["beta", "eta"]


def test_a_saved_fit_gives_the_truth_and_the_models(tmp_path):
    trials = saved(played(4), tmp_path / "gems.csv")
    (fit := tmp_path / "fit").mkdir()
    rows = [f"p00{n},1,M0,0.{n + 1},5\n" for n in range(4)]
    (fit / "subjects.csv").write_text("".join(["subject,session,model,alpha,tau\n", *rows]))
    assert run("recover", "gem", trials, "--fit", fit, "-o", tmp_path).exit_code == 0
    assert pd.read_csv(tmp_path / "recovered.csv")["true"].tolist() == [
        0.1,
        0.2,
        0.3,
        0.4,
        *[5] * 4,
    ]
    assert "overwrite" in run("recover", "gem", trials, "--fit", fit, "-o", fit).output
    (fit / "group.csv").touch()
    for command in ("recover", "report", "power"):
        assert "overwrite" in run(command, "gem", trials, "-o", fit).output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gem", "nothing"], '"nothing" is no file, study or preset'),
        (["gem", "robot-standard"], "has no gem task"),
        (["gem", "gem", "--participants", 2], "between 3 and 10,000 people"),
    ],
)
def test_a_refusal_names_its_cause(arguments, message, settings, tmp_path):
    done = run("recover", *arguments, "-o", tmp_path, settings=settings)
    assert (done.exit_code, message in done.output) == (1, True)
