import pandas as pd
import pytest

from tests.analysis.commands import run, saved
from tests.analysis.gem_players import played

TABLE = played(6, per_condition=10)


@pytest.fixture
def gems(tmp_path):
    return saved(TABLE, tmp_path / "gems.csv")


def test_signed_outcomes_reach_the_fit_and_its_recovery(gems, tmp_path):
    fit, recovery = tmp_path / "fit", tmp_path / "recovery"
    assert (
        run("fit", "gem", gems, "--model", "M0", "--outcomes", "signed", "-o", fit).exit_code == 0
    )
    assert "winning nothing −1" in (fit / "report.html").read_text("utf-8")
    done = run("recover", "gem", gems, "--fit", fit, "--outcomes", "binary", "-o", recovery)
    assert (done.exit_code, "The fit has signed outcomes" in done.output) == (1, True)


@pytest.mark.long
def test_predictors_reach_a_mixed_model(gems, tmp_path):
    ages = pd.DataFrame({"subject": TABLE["subject"].unique(), "age": [20, 31, 45, 26, 52, 38]})
    options = ["--predictor", "age", "--people", saved(ages, tmp_path / "ages.csv")]
    options += ["--chains", 2, "--warmup", 20, "--max-draws", 20, "--target-accept", 0.6]
    run("fit", "gem", gems, "--model", "mixed-accuracy", *options, "-o", tmp_path)
    effects = pd.read_csv(tmp_path / "effects.csv")
    assert effects["predictor"].tolist() == ["accuracy"] * 8 + ["age"] * 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--predictor", "group"], "Add --model mixed"),
        (["--model", "mixed", "--outcomes", "signed"], "--outcomes is for M0 to M5"),
        (["--model", "mixed,mixed-rt"], "separate run"),
    ],
)
def test_options_that_dont_apply_are_refused(gems, tmp_path, options, message):
    done = run("fit", "gem", gems, *options, "-o", tmp_path)
    assert (done.exit_code, message in done.output) == (1, True)
