"""The Rehearse card. Without a server the work is done within the request, so these tests hold it
back, and look at the pages from between two people."""

import multiprocessing
import os
import signal
from dataclasses import replace

import pytest

from cuewave.conduct.simulation import claims, simulate
from cuewave.conduct.simulation.people import book
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.core.clock import system_clock
from cuewave.errors import Refusal
from cuewave.parts.consent import Consent
from cuewave.study.starters import derive
from cuewave.web import child_process
from cuewave.web.admin import rehearsing
from cuewave.web.app import create_app
from tests.support.servers import wait_until
from tests.support.studies import exported, short_robot
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

STUDY = "/admin/studies/study"
SETUP, PROGRESS = f"{STUDY}/setup", f"{STUDY}/rehearsal-progress"


@pytest.fixture
def owner(lab, app):
    create_study(lab, "study", derive(short_robot((0, 3), rounds=1)))
    return Researcher(app)


@pytest.fixture
def begun(monkeypatch):
    """The work that the dashboard has asked for, and that has not run."""
    works = []
    monkeypatch.setattr(rehearsing, "in_background", lambda work, *_, **__: works.append(work))
    return works


def test_progress_is_shown_by_any_replica_and_ends_with_a_link(lab, owner):
    seen = []
    simulate(lab, "study", 2, 1, lambda: seen.append((owner.read(SETUP), owner.read(PROGRESS))))
    assert all("1 of 2 people" in said for said in seen[0])
    assert "is over" in owner.read(PROGRESS)
    assert "2 simulated people have been through the study. See the" in owner.read(SETUP)


def test_however_often_it_is_clicked_there_is_one_run(lab, owner, begun):
    page, other_tab = Page(owner, SETUP), Page(owner, SETUP)
    click = page.filled("Rehearse", people=2)
    assert "Getting ready" in page.send(click).text
    assert "already sent" in page.send(click).text
    assert "is running" in other_tab.press("Rehearse", people=5).text
    (work,) = begun
    work(lab)
    assert len(exported(lab, "participants", rehearsal=True)) == 2


def test_the_limit_is_that_of_the_command(lab, owner, begun):
    assert "People (up to 10,000)" in owner.read(SETUP)
    assert "from 1 to 10,000" in owner.submit(f"{STUDY}/rehearse", people=10_001)
    with pytest.raises(Refusal, match="between 1 and 10,000"):
        simulate(lab, "study", 10_001, 1)
    owner.post(f"{STUDY}/rehearse", people=10_000)
    assert len(begun) == 1


def test_a_server_runs_only_a_few_at_once(lab, owner, begun):
    for name in "abc":
        create_study(lab, name, derive(short_robot()))
        book(lab, name, 1, 1)
    assert "3 rehearsals, which is its limit" in owner.submit(f"{STUDY}/rehearse", people=1)
    assert not begun


def test_stopping_keeps_whole_people_and_lets_the_next_run_begin(lab, owner):
    def stop():
        assert "Stopping…" in Page(owner, SETUP).press("Stop").text

    with pytest.raises(Refusal, match="stopped from the dashboard"):
        simulate(lab, "study", 5, 1, stop)
    page = Page(owner, SETUP)
    assert "stopped early, after 1 of 5 people. It was stopped from the dashboard." in page.text
    assert set(exported(lab, "sessions", rehearsal=True).status) == {"finished"}
    assert "1 simulated person has been" in page.press("Rehearse", people=1).text
    assert "1 simulated person has been" in owner.submit(f"{STUDY}/stop-rehearsal")


def test_a_run_that_has_gone_silent_is_shown_as_ended_after_a_minute(owner, begun, clock):
    owner.post(f"{STUDY}/rehearse", people=3)
    clock.advance(seconds=59)
    assert "Getting ready" in owner.read(PROGRESS)
    clock.advance(seconds=2)
    assert "is over" in owner.read(PROGRESS)
    assert "after 0 of 3 people. Its process was stopped" in owner.read(SETUP)


def is_ours(process):
    return process.name == child_process._BACKGROUND


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def fail(*_):
    raise ZeroDivisionError


def hang(*_):
    os.kill(os.getpid(), signal.SIGSTOP)


@pytest.mark.parametrize(
    ("fault", "said"),
    [(die, "Its process was stopped"), (fail, "error (ZeroDivisionError)"), (hang, "was stopped")],
)
def test_a_process_that_dies_fails_or_hangs_ends_clearly(lab, monkeypatch, fault, said):
    create_study(lab, "study", derive(short_robot()))
    app = create_app(replace(lab, clock=system_clock))
    app.config[child_process._ENABLED] = True
    # Quicker than starting a server to fork from.
    monkeypatch.setattr(child_process, "get_context", lambda _: multiprocessing.get_context("fork"))
    monkeypatch.setattr(child_process, "_LOOK_EVERY_S", 1)
    monkeypatch.setattr(Consent, "player", fault)
    if fault is hang:
        monkeypatch.setattr(claims, "CLAIM_LASTS", claims.CLAIM_LASTS / 120)
    owner = Researcher(app)
    owner.post(f"{STUDY}/rehearse", people=3)
    wait_until(lambda: not any(map(is_ours, multiprocessing.active_children())), 20)
    wait_until(lambda: said in owner.read(SETUP), 20)
    assert "stopped early, after 0 of 3" in owner.read(SETUP)
