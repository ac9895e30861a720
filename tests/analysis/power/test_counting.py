import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuewave.analysis.power.analysis import estimate_power
from cuewave.analysis.power.curve import Curve
from cuewave.analysis.power.plan import Plan, Prices
from cuewave.analysis.power.recruiting import recruitment
from cuewave.analysis.power.studies import Place, Studies
from cuewave.core.money import Total
from tests.analysis.power.plain_task import Exact, slow_plan


def test_power_is_that_of_a_t_test_where_the_fit_is_one():
    plan = Plan(sizes=[40], repeats=120, difference=-0.8, other_effects=9, workers=1)
    row = estimate_power(Exact(), plan).tables["power"].iloc[0]
    for column, level in (("power", 0.05), ("power_holm", 0.005)):
        known = stats.nct.sf(stats.t.isf(level / 2, 38), 38, 0.8 * np.sqrt(10))
        assert row[f"{column}_lower"] < known < row[f"{column}_upper"]
        assert row[f"{column}_se"] == pytest.approx(np.sqrt(known * (1 - known) / 120), rel=0.1)
    assert row["false_positive_lower"] < 0.05 < row["false_positive_upper"]


def test_a_correlation_is_that_of_true_values_with_the_score():
    study, _ = Studies(Exact(), Plan(correlation=0.7), 0).simulated(Place(2000, 0.7, 1))
    assert np.corrcoef(study.x, study.y)[0, 1] == pytest.approx(0.7, abs=0.03)


def test_groups_keep_their_sizes_and_only_one_differs_from_the_reference():
    plan = Plan(groups={"anxious": 1, "depressed": 1, "control": 2})
    coding, shifts = Studies(Exact(), plan, 0).sample(Place(40, 0.5, 1), np.random.default_rng(0))
    assert coding.terms.iloc[0][["level", "reference"]].tolist() == ["anxious", "control"]
    assert sorted(shifts - shifts.min()) == [0] * 30 + [0.5] * 10


def test_fits_that_did_not_converge_are_said_first():
    results = estimate_power(Exact(converged=False), Plan(sizes=[10], repeats=2, workers=1))
    assert not results.converged
    assert results.page.warnings[0].startswith("4 of 4 fits did not converge")


def test_kept_studies_serve_only_the_settings_that_made_them(tmp_path):
    plan = Plan(sizes=[20], repeats=2, folder=tmp_path, workers=1)

    def made(simulator=None, seed=0, **changes):
        simulator = simulator or Exact()
        found = estimate_power(simulator, replace(plan, **changes), seed).tables["studies"]
        assert len(found) == 2 * changes.get("repeats", 2)
        return simulator.made

    assert made() == 4
    assert made(drop_out=0.5, repeats=3) == 2
    assert made(correlation=0.4) == 2  # those with no effect are the same
    assert made(difference=0.3) == made(seed=1) == made(Exact("other people")) == 4


@pytest.mark.long
def test_a_killed_run_leaves_no_worker_and_goes_on_to_the_same_result(tmp_path):
    program = "from tests.analysis.power.plain_task import run_slowly; run_slowly()"
    run = subprocess.Popen(
        [sys.executable, "-c", program, tmp_path],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    while not (kept := [path for path in tmp_path.rglob("*.txt") if path.stat().st_size]):
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(signal.SIGKILL)
    run.communicate(timeout=30)  # ends only when every worker has let go of the pipe
    whole = kept[0].read_bytes()
    kept[0].write_bytes(whole + whole[:30])

    resumed = Exact()
    found = estimate_power(resumed, slow_plan(tmp_path, workers=1)).tables["studies"]
    assert resumed.made == 40 - whole.count(b"\n") < 40
    afresh = estimate_power(Exact(), slow_plan(tmp_path / "other", workers=1)).tables["studies"]
    pd.testing.assert_frame_equal(found, afresh, check_exact=True)


def test_recruits_screenings_and_pay():
    prices = Prices(*(Total.of(Decimal(amount), "USD") for amount in ("10", "4", "3", "0.5")))
    plan = Plan(groups={"a": 2, "b": 1}, eligible={"a": 0.5, "b": 0.05}, prices=prices)
    found = recruitment(63, plan, exclusion=0.3)
    # Of 100, 10 drop out and 27 are excluded. A third must be of the group that 1 in 20 fit.
    assert (found.recruit, found.screen) == (100, 667)
    assert str(found.cost) == f"${630 + 27 * 4 + 10 * 3 + 567 * 0.5:,.2f}"
    fewer, enough = stats.binom.sf(62, found.recruit_to_be_sure + np.array([-1, 0]), 0.63)
    assert fewer < 0.9 <= enough


def test_the_curve_finds_the_textbook_sample_size():
    # By the normal approximation, d = 0.5 takes 126 people for 80% power.
    sizes = np.array([50.0, 100, 200])
    power = stats.norm.cdf(0.25 * np.sqrt(sizes) - 1.96)
    assert Curve(sizes, power, 200).reaching(0.8) == 126
    short = Curve(sizes[:2], power[:2], 200)
    assert (short.reaching(0.8), short.beyond(0.8, 0.05)) == (None, 130)
