"""Two pages, or one page twice, answer the same trial."""

import json

import pytest

from tests.support.studies import exported, live_study, prolific_link
from tests.support.visitor import Visitor, robot_response


@pytest.fixture
def old(lab, client):
    live_study(lab)
    return Visitor(client, prolific_link(), go=lambda trial: True).enter()


@pytest.fixture
def trials(old):
    return old.reach("robot")


@pytest.fixture
def new(client, clock, trials):
    """Opened a minute later in another browser, and given the same trials."""
    clock.advance(minutes=1)
    person = Visitor(client, prolific_link(), go=lambda trial: True).enter()
    assert person.next() == trials
    clock.advance(seconds=10)
    return person


def given(person, trial, *, go, age_s=0, **changes):
    data = robot_response(trial, go) | changes
    return {"seq": trial["seq"], "tab": person.tab, "age_ms": age_s * 1000, "data": data}


def choices(lab):
    return exported(lab, "robot-trials")[["choice", "valid"]].values.tolist()


def second_answers(lab):
    details = exported(lab, "events").query("event == 'second-answer'").detail
    return [json.loads(detail)["rt_ms"] for detail in details]


@pytest.mark.parametrize("old_arrives_first", [True, False])
@pytest.mark.parametrize("go", [True, False])
@pytest.mark.parametrize(
    "unanswered",
    [{"focused": False, "age_s": 60}, {"held": True, "age_s": 60}, {"age_s": 5}],
    ids=["behind a dialog", "key held", "ran on after they left"],
)
def test_a_trial_that_nobody_could_answer_never_displaces_an_answered_one(
    lab, old, new, trials, unanswered, go, old_arrives_first
):
    answer = given(new, trials[0], go=go, longest_frame_ms=20.0)
    saves = [(old, given(old, trials[0], go=False, **unanswered)), (new, answer)]
    for person, response in (saves if old_arrives_first else saves[::-1]) * 2:
        person.save([response])
    assert choices(lab) == [[go, 1]]
    assert list(exported(lab, "robot-trials").longest_frame_ms) == [20]
    assert second_answers(lab) == [None]


def test_answers_held_up_in_the_first_browser_beat_those_given_knowing_the_outcome(
    lab, old, new, trials
):
    informed = (True, False, True)
    new.save([given(new, trial, go=go) for trial, go in zip(trials, informed, strict=False)])
    # After its last press, the first page may have been running with nobody there.
    first = zip(trials, (False, True, False), strict=False)
    old.save([given(old, trial, go=go, age_s=60) for trial, go in first])
    assert choices(lab) == [[0, 1], [1, 1], [1, 1]]
    assert second_answers(lab) == [400, None, None]


def test_nothing_changes_once_the_bonus_rests_on_it(lab, old, new, trials):
    new.save([given(new, trial, go=False, focused=False) for trial in trials])
    new.finish()
    old.save([given(old, trials[0], go=True, age_s=60)])
    assert choices(lab)[0] == [0, 0]
    assert second_answers(lab) == [400]


def test_an_answer_sent_before_its_outcome_stands_and_is_completed_by_its_own_page(
    lab, old, new, trials
):
    phases = {"belt": 1000.0, "still": 350.0, "fade": 150.0, "window": 1300.0}
    early = given(old, trials[0], go=False, age_s=60, duration_ms=None, phases_ms=phases)
    old.save([early])
    new.save([given(new, trials[0], go=True)])
    assert choices(lab) == [[0, 1]]
    assert exported(lab, "robot-trials").feedback_ms.isna().all()

    old.save([given(old, trials[0], go=False, age_s=59)])
    old.save([early])
    assert list(exported(lab, "robot-trials").feedback_ms) == [1200]
    assert second_answers(lab) == [400]
