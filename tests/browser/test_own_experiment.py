"""Whole experiments, on jsPsych 7 and 8."""

import csv
import io
import json

import pytest

from cuewave.core.formulas import unguarded
from tests.browser.own_experiment import AS_IN_NIVTURK, STOCK, Player, experiment
from tests.browser.saved import queued
from tests.support.experiments import own_study
from tests.support.servers import wait_until
from tests.support.studies import exported, exported_bytes

COMMENT = 'a,"b" = ü'
OURS = {"subject", "session", "part", "attempt", "counts", "attempt_ending", "row"}
OURS |= {"day", "sitting", "excluded", "complete"}


def play_stock(person):
    for rows, key in enumerate("xfjff", 1):
        person.press_at(rows, key)
    person.task.locator("input[type=text]").fill(COMMENT)
    person.submit()


def assert_export_equals(lab, own_data, **which):
    rows = csv.DictReader(io.StringIO(exported_bytes(lab, "custom-trials").decode(), newline=""))
    rows = [row for row in rows if which.items() <= row.items()]
    assert len(rows) == len(own_data) == 8
    for row, own in zip(rows, own_data, strict=True):
        cells = {name: unguarded(cell) for name, cell in row.items() if cell and name not in OURS}
        cells["subject"] = cells.pop("data_subject")
        own = {name: value for name, value in own.items() if value is not None}
        read = {k: v if isinstance(own.get(k), str) else json.loads(v) for k, v in cells.items()}
        assert read == own
        assert own["subject"] == row["subject"]


@pytest.mark.long
@pytest.mark.parametrize("version", [7, 8])
def test_the_export_equals_jspsychs_data_after_a_reload_and_going_offline(
    lab, server, clock, context, version
):
    own_study(lab, AS_IN_NIVTURK, experiment(STOCK, version))
    first = Player(context.new_page(), server)
    first.press_at(1, "x")
    first.press_at(2, "j")
    first.task.locator("body[data-rows='3']").wait_for()
    wait_until(lambda: first.page.evaluate("1") and len(exported(lab, "custom-trials")) == 3)
    first.reload()
    play_stock(first)
    assert first.outcome() == "finished"
    assert_export_equals(lab, first.own_data, session="1", counts="1")
    assert first.errors == []
    first.page.close()

    clock.advance(days=3, hours=1)
    second = Player(context.new_page(), server, day=3)
    second.task.locator("body[data-rows='1']").wait_for()
    context.set_offline(True)
    play_stock(second)
    second.page.locator("[data-notice=offline]").wait_for()
    assert queued(second)
    context.set_offline(False)
    assert second.outcome() == "finished"
    assert_export_equals(lab, second.own_data, session="2")

    rows = exported(lab, "custom-trials")
    attempts = rows.groupby(["session", "attempt", "counts", "attempt_ending", "visits_before"])
    assert attempts.size().to_dict() == {
        (1, 1, 0, "unfinished", 0): 3,
        (1, 2, 1, "finished", 0): 8,
        (2, 1, 1, "finished", 1): 8,
    }
    assert set(rows.version.dropna()) == {version}
    assert list(rows.groupby("session").seed.nunique()) == [1, 1] and rows.seed.nunique() == 2
    sessions = exported(lab, "sessions")
    assert set(rows.colour) == set(sessions.cell) and list(rows.wave) == list(rows.session)
    assert list(sessions.task_accuracy) == [0.75, 0.75]
    assert list(exported(lab, "payments").query("kind == 'bonus'").amount) == [0.38, 0.38]
    assert not {"error", "refused", "blur"} & set(exported(lab, "events").event)
