"""Who is included, and what a researcher can do about it."""

import pytest

from cuewave.conduct.studies.lifecycle import close_study
from cuewave.errors import Refusal
from tests.dashboard.cast import (
    ALWAYS,
    STUDY,
    arrive,
    page_of,
    play,
    play_with_a_break,
    ruled_study,
    subject_of,
)
from tests.support.inclusion import included_everywhere
from tests.support.studies import exported
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]


@pytest.fixture
def owner(app, lab):
    ruled_study(lab, days=(0, 3, 14))
    return Researcher(app)


def change(owner, lab, pid, action, **fields):
    return owner.submit(page_of(lab, pid), action=action, reason="A test", **fields)


def test_a_dropped_or_voided_day_0_counts_the_same_everywhere(owner, lab, client, clock):
    for pid in ("kept", "voided"):
        play(client, pid)
    play_with_a_break(client, "away")
    clock.advance(days=3)
    for pid in ("kept", "voided"):
        play(client, pid, day=3)
    assert arrive(client, "away", day=3).outcome == "not-invited"
    change(owner, lab, "voided", "void", wave=1)
    assert set(included_everywhere(lab, owner).values()) == {1}
    assert set(exported(lab, "robot-trials", included_only=True)["subject"]) == {
        subject_of(lab, "kept")
    }


def test_including_a_person_takes_back_their_dropped_day_0(owner, lab, client):
    play_with_a_break(client, "away")
    assert "Include this person" in owner.read(page_of(lab, "away"))
    change(owner, lab, "away", "include")
    assert set(included_everywhere(lab, owner).values()) == {1}
    assert "Failed, and overruled by you: away (1)." in owner.read(STUDY)
    change(owner, lab, "away", "follow-rules")
    assert set(included_everywhere(lab, owner).values()) == {0}


def test_one_later_session_can_be_kept_or_dropped(owner, lab, client, clock):
    play(client, "P1")
    clock.advance(days=3)
    play_with_a_break(client, "P1", day=3)
    for action, left_out in (
        ("keep-session", 0),
        ("session-follows-rules", 1),
        ("keep-session", 0),
        ("drop-session", 1),
    ):
        change(owner, lab, "P1", action, wave=2)
        assert list(exported(lab, "sessions")["excluded"]) == [0, left_out], action


def test_a_rule_that_an_overruled_person_failed_is_not_failed_by_nobody(owner, lab, client):
    assert "Applied to nobody yet: eager, rash, away." in owner.read(STUDY)
    play(client, "pardoned", go=ALWAYS)
    change(owner, lab, "pardoned", "include")
    for page in (owner.read(STUDY), owner.read(f"{STUDY}/methods")):
        assert "overruled by you: eager (1), rash (1). Failed by nobody: away." in page


def test_a_rule_that_could_not_judge_says_so_and_asks_for_a_decision(app, lab, client):
    unread = '[[rules]]\nname = "unread"\nmeasure = "robot.quiz_passed"\nbelow = 1\n'
    ruled_study(lab, more=unread)
    owner = Researcher(app)
    play(client, "no-quiz")
    page = owner.read(STUDY)
    assert "unread could not judge 1 session." in page
    assert "Failed by nobody: eager, rash, away." in page
    assert "1 session needs you to keep or drop it" in page
    assert subject_of(lab, "no-quiz") in owner.read(f"{STUDY}/people?show=undecided")
    assert list(exported(lab, "sessions")["not_evaluated"]) == ["unread"]
    change(owner, lab, "no-quiz", "keep-session", wave=1)
    assert "keep or drop" not in owner.read(STUDY)


def test_a_void_can_be_undone_without_a_second_invitation(field):
    field.launch().publish().finish("P1")
    finished_at = field.person("P1").anchor_at
    field.tick(days=3)
    with field.correct("P1") as person:
        person.void(1)
    assert not field.person("P1").included
    with field.correct("P1") as person:
        person.undo_void(1)
    field.tick(minutes=5)
    assert (field.person("P1").included, field.person("P1").anchor_at) == (True, finished_at)
    assert field.messaged() == ["P1"]
    assert field.finish("P1", 3).name == "finished"


def test_a_void_stands_once_the_wave_is_begun_again(field):
    field.launch().finish("P1")
    with field.correct("P1") as person:
        person.void(1)
    field.enter("P1")
    with pytest.raises(Refusal, match="only until they begin"), field.correct("P1") as person:
        person.undo_void(1)


def test_a_closed_study_offers_and_allows_no_void(owner, lab, client):
    play(client, "P1")
    close_study(lab, "study")
    assert "Void the session" not in owner.read(page_of(lab, "P1"))
    assert "could not be played again" in change(owner, lab, "P1", "void", wave=1)
    assert set(included_everywhere(lab, owner).values()) == {1}
