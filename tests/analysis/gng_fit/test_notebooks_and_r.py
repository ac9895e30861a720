"""The manual's analyses, run as they are written."""

import html
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuewave.analysis import gng_fit
from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import Page
from cuewave.analysis.results import Results
from tests.analysis.gng_players import gng_table
from tests.analysis.own_models.model_files import NOTEBOOK, R_SCRIPT


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_finds_our_loo_in_the_saved_draws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    brief = partial(gng_fit.fit_gng, budget=Budget(2, 60, 150, 150, 0.8))
    monkeypatch.setattr(gng_fit, "fit_gng", brief)
    table = gng_table(3, 8)
    table.to_csv("data.txt", sep="\t", index=False)
    exec(NOTEBOOK, names := {})
    fits, loo = names["fits"], names["loo"]
    ours = fits.tables["comparison"].set_index("model")["elpd_loo"]["m2"]
    # ArviZ 1 has another name for it.
    assert (loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo) == pytest.approx(ours, abs=0.1)

    # On a first trial nothing has been learned, so the chance follows from the draw alone.
    draws = names["arviz"].from_netcdf(fits.draws["m2-session-1"])
    saved, own = draws.log_likelihood, draws.posterior
    first = (saved["subject"].values == "2") & (saved["trial"].values == 1)
    xi, b = (own[f"{name}_subject"].sel(subject="2").values for name in ("xi", "b"))
    go = xi / 2 + (1 - xi) / (1 + np.exp(-b))
    chance = go if table["keyPressed"][32] else 1 - go
    assert saved["choice"].values[..., first][..., 0] == pytest.approx(np.log(chance), abs=1e-5)

    assert {"model-m1.py", "model-m2.py"} <= set(fits.save("fit"))
    report = fits.html()
    assert "Classic go/no-go task" in report and "half-Cauchy(0, 1)" in report
    assert "robot" not in re.sub("<.*?>", "", report, flags=re.DOTALL).lower()


def test_results_show_their_report_in_a_frame_that_runs_nothing():
    page = Page('A "title"', 0, warnings=["<b>Not converged</b>"])
    shown = Results({"group": pd.DataFrame()}, page)._repr_html_()
    [framed] = re.findall(r'^<iframe title="[^"]*" sandbox srcdoc="([^"<]*)"', shown)
    assert html.unescape(framed).replace('\n<base href="about:srcdoc">', "") == page.html()
    assert "group" in shown.partition("</iframe>")[2]
    trials = gng_fit.gng_trials(gng_table(1, 3).assign(subjID="<b>"))._repr_html_()
    assert "Analysed: 12 trials" in trials and "<b>" not in trials


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_analysis_from_r(tmp_path):
    table = gng_table(6, 10)
    # The more anxious press less.
    rng = np.random.default_rng(0)
    table["keyPressed"] = (rng.random(len(table)) < 0.9 - 0.12 * table["subjID"]).astype(int)
    table.to_csv(tmp_path / "given.csv", index=False)
    before = "trials <- read.csv('given.csv')\npeople <- data.frame(subject=1:6, anxiety=0:5 * 3)\n"
    (tmp_path / "fit.R").write_text(f"{before}{R_SCRIPT}cat(subjects$subject, names(subjects))")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["Rscript", "fit.R"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    *_, effect, last = done.stdout.splitlines()
    _, predictor, mean, lower, upper = effect.split()
    assert predictor == "anxiety" and float(lower) < float(mean) < float(upper) < 0
    assert last == "1 2 3 4 5 6 subject session model xi ep b rho"
