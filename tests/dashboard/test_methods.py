"""The pages' numbers, against pandas on the exported rows and against the paper."""

import re

import numpy as np
import pandas as pd
import pytest

from cuewave.conduct.lab import open_lab
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.core.settings import Settings
from cuewave.dashboard.figures import study_figures
from cuewave.dashboard.view import open_view
from cuewave.exports.importing import import_published
from cuewave.store.states import REHEARSAL, Cohort
from cuewave.study.starters import demo_text, preset_text
from cuewave.web.app import create_app
from tests.dashboard.cast import ALWAYS, STUDY, play, ruled_study
from tests.support.studies import (
    SHARED_DATA,
    exported,
    live_study,
    needs_published_data,
    short_robot,
)
from tests.web.admin.researcher import Researcher

TYPES = {"gw": "Go to win", "ngw": "No-go to win"}
TYPES |= {"gal": "Go to avoid losing", "ngal": "No-go to avoid losing"}


def figures(lab, cohorts):
    with open_view(lab, "study", cohorts) as view:
        return study_figures(view)


def assert_curves(figure, trials):
    each = trials.groupby([trials.robot.map(TYPES), "exposure", "subject"]).choice.mean()
    drawn = {(name, x): y for name, points in figure.series.items() for x, y in points}
    assert drawn == pytest.approx(each.groupby(level=[0, 1]).mean().to_dict(), abs=1e-3)
    assert figure.sessions == trials.subject.nunique()


def described(values, places=1):
    low, middle, high = (f"{each:.{places}f}" for each in values.quantile([0, 0.5, 1]))
    return [float(each) for each in (values.mean(), values.std(), middle, low, high)]


def test_a_rehearsals_methods_and_curves_match_its_exports(app, lab):
    ruled_study(lab, rounds=4, after=("demographics",))
    simulate(lab, "study", 12, seed=3)
    page = Researcher(app).read(f"{STUDY}/methods")

    def table(name):
        return exported(lab, name, rehearsal=True)

    everyone = table("sessions")
    sessions = everyone.query("excluded == 0 and complete == 1").set_index(["subject", "session"])
    assert 6 < len(sessions) < len(everyone)
    started, finished = (pd.to_datetime(sessions[each]) for each in ("started_at", "finished_at"))
    minutes = (finished - started).dt.total_seconds() / 60
    days = (started.xs(2, level=1) - finished.xs(1, level=1)).dropna() / pd.Timedelta(days=1)
    pay = table("payments").groupby(["subject", "session"]).amount.sum()[sessions.index]
    expected = [
        *(described(minutes.xs(1, level=1)), described(pay.xs(1, level=1), 2), described(days)),
        *(described(minutes.xs(2, level=1)), described(pay.xs(2, level=1), 2)),
    ]
    shown = re.findall(r"([\d.]+) \(SD ([\d.]+)\) median ([\d.]+), ([\d.]+) to ([\d.]+)", page)
    for cell, wanted in zip(shown, expected, strict=True):
        assert [float(each) for each in cell[:2]] == pytest.approx(wanted[:2], abs=0.011)
        assert [float(each) for each in cell[2:]] == pytest.approx(wanted[2:], abs=0.101)

    answers = table("surveys").query("excluded == 0 and session == 1").set_index("item")
    age = answers.value["age"].dropna()
    assert (
        f"in years? {len(age)} Mean {age.mean():.2f} (SD {age.std():.2f}), "
        f"range {age.min():.0f} to {age.max():.0f}"
    ) in page
    counts = (
        answers.option["gender"]
        .value_counts()
        .sort_index()
        .sort_values(ascending=False, kind="stable")
    )
    assert f"gender? {counts.sum()} {' '.join(f'{k} {n}' for k, n in counts.items())} " in page

    trials = table("robot-trials").query("excluded == 0")
    assert [figure.day for figure in figures(lab, REHEARSAL)] == [0, 3]
    for figure in figures(lab, REHEARSAL):
        assert_curves(figure, trials[trials.day == figure.day])
    assert figures(lab, (Cohort.REAL,)) == []


def test_a_dropped_part_is_left_out_of_the_curves(lab, client):
    rule = '[[rules]]\nname = "a"\nmeasure = "robot.go_rate_win"\nabove = 0.9\neffect = "drop-part"'
    live_study(lab, short_robot(more=rule))
    play(client, "never")
    play(client, "always", go=ALWAYS)
    [figure] = figures(lab, (Cohort.REAL,))
    assert figure.sessions == 1
    assert {y for points in figure.series.values() for _, y in points} == {0}


def test_the_gem_studys_titrated_amounts_are_binned(lab):
    create_study(lab, "study", demo_text("gem-demo"))
    simulate(lab, "study", 4, seed=1)
    amounts = exported(lab, "sessions", rehearsal=True, included_only=True).titration_indifference
    histogram = next(each for each in figures(lab, REHEARSAL) if each.style == "histogram")
    edges, counts = zip(*histogram.series["Amount"], strict=True)
    assert sum(counts) == len(amounts) > 1
    assert list(counts) == np.histogram(amounts, [*edges, histogram.x_range[1]])[0].tolist()


@pytest.mark.long
@needs_published_data
def test_the_published_files_give_the_papers_sample(tmp_path):
    # On SQLite alone, as importing 84,000 trials takes a while.
    lab = open_lab(Settings(home=tmp_path))
    days = [SHARED_DATA / "robot" / "modified" / f"day{day}" for day in (0, 3, 14)]
    create_study(lab, "study", preset_text("robot-modified"))
    import_published(
        lab, "study", *([day / f for day in days] for f in ("pgng.csv", "surveys.csv"))
    )
    owner = Researcher(create_app(lab))
    methods, overview = owner.read(f"{STUDY}/methods"), owner.read(STUDY)
    assert "Finished day 0 156 Excluded 46 Included 110" in methods
    assert "Day 3 97 97 of 110 (88.2%)" in methods
    assert "Day 14 99 99 of 110 (90.0%)" in methods
    assert "Day 28 0 –" in methods
    assert "110 included, 70.5% of finishers" in overview
    assert "Exclusions 46 people" in overview

    kept = pd.read_csv(days[0] / "reject.csv").query("reject == 0").subject
    trials = pd.read_csv(days[0] / "pgng.csv").assign(robot=lambda rows: rows.robot.str.lower())
    assert_curves(figures(lab, (Cohort.REAL,))[0], trials[trials.subject.isin(kept)])
