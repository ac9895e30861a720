"""Simulated people play a task that is not the paper's, and everything after that is read."""

import pytest

from cuewave.analysis.robot_report.report import robot_report
from cuewave.analysis.trials import robot_trials
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import derive
from tests.support.studies import exported, short_robot
from tests.web.admin.researcher import Researcher


@pytest.mark.parametrize(
    ("numbers", "trials", "departure"),
    [
        ("showings = [3, 14]\nsham_share = 0", 3 * 68, "Misleading feedback: 0%"),
        ('variant = "standard"\nshowings = 4\nsham_share = 0.25', 3 * 32, "Robots in a block: 8"),
    ],
)
def test_the_export_report_and_methods_follow_the_numbers(app, lab, numbers, trials, departure):
    text = short_robot(blocks=3, robot=f"robots_per_block = 8\n{numbers}")
    create_study(lab, "study", derive(text.replace("rounds = 2\n", "")))
    simulate(lab, "study", 4, seed=1)
    table = exported(lab, "robot-trials", rehearsal=True)
    people = table[table["complete"] == 1].groupby("subject")
    assert set(people.size()) == {trials}
    assert set(people["rune"].nunique()) == {24}
    assert table["rune_set"].str.startswith("abstract").all()

    tables = robot_report(robot_trials(table), draws=20).tables
    assert tables["learning-curves"]["exposure"].max() == table["exposure"].max()
    assert tables["measures"]["feedback_sensitivity"].notna().any() == table["sham"].any()
    assert "split-half" in set(tables["reliability"]["kind"])

    page = Researcher(app).read("/admin/studies/study/methods")
    assert f"with {trials} trials in 3 blocks" in page
    assert departure in page
    assert "abstract symbols" in page
