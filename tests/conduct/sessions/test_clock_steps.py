"""The server's clock is set while someone plays, and scripts that hope to be taken for that."""

from datetime import timedelta

import pytest

from tests.parts.gem.studies import gem_study, waves
from tests.support.studies import exported, live_study, prolific_link
from tests.support.visitor import Visitor

ROBOTS = """based_on = "robot-demo-short"
waves = [{ day = 0, base_pay = 4.00, parts = ["consent", "robot"] }]
[parts.robot]
rounds = 10
"""
GEMS = gem_study(
    more=waves(day0=["titration", "gem"]),
    gem="trials_per_condition = 10\nblocks = 1\nattention_checks = 0\nquery_every = 20\n"
    "rate_gems = false\npractice_trials = 0",
)
STUDIES = {"robot": (ROBOTS, ""), "gem": (GEMS, "gem-")}


@pytest.fixture(params=STUDIES)
def task(request, lab):
    live_study(lab, STUDIES[request.param][0])
    return request.param


@pytest.fixture
def person(client, task):
    return Visitor(client, prolific_link()).enter()


def verdicts(lab, task):
    outcomes = exported(lab, "verdicts").set_index("rule").outcome
    return tuple(outcomes[STUDIES[task][1] + rule] for rule in ("too-fast", "interrupted"))


def play(person, trials, *, step_s=0, a_save=1, speed=1):
    """The clock is stepped half way through."""
    clock = person.lab.clock
    for start in range(0, len(trials), a_save):
        began, given = clock.now, []
        for trial in trials[start : start + a_save]:
            given.append((person.answer(trial), clock.now))
        ages = [(clock.now - at).total_seconds() * 1000 for _, at in given]
        clock.now = began + (clock.now - began) / speed
        if start <= len(trials) // 2 < start + a_save:
            clock.advance(seconds=step_s)
        person.save([each | {"age_ms": age} for (each, _), age in zip(given, ages, strict=True)])
    person.finish()


@pytest.mark.parametrize("a_save", [1, 100], ids=["online", "offline"])
@pytest.mark.parametrize("step_s", [0, -30, -3600, 3600])
def test_a_step_of_the_servers_clock_drops_no_honest_session(lab, task, person, step_s, a_save):
    play(person, person.reach(task), step_s=step_s, a_save=a_save)
    too_fast, interrupted = verdicts(lab, task)
    assert too_fast == ("not evaluated" if step_s < 0 else "passed")
    assert interrupted == ("not evaluated" if (step_s, a_save) == (3600, 1) else "passed")


@pytest.mark.parametrize(("speed", "a_save"), [(1.2, 1), (10, 1), (10, 100), (10_000, 100)])
def test_a_script_that_rushes_fails_whatever_its_browser_claims(lab, task, person, speed, a_save):
    play(person, person.reach(task), speed=speed, a_save=a_save)
    assert verdicts(lab, task)[0] == "failed"


@pytest.mark.parametrize("leaves", [False, True], ids=["finishes", "withdraws"])
def test_a_script_that_passes_for_a_step_of_the_clock_has_its_bonus_held(
    lab, client, clock, leaves
):
    live_study(lab, ROBOTS)
    person = Visitor(client, prolific_link()).enter()
    trials = person.reach("robot")
    responses = [person.answer(trial) for trial in trials[: -1 if leaves else None]]
    clock.now -= timedelta(seconds=60)
    person.save(responses)
    person.withdraw() if leaves else person.finish()
    assert list(exported(lab, "payments").query("kind == 'bonus'").state) == ["held"]


@pytest.mark.parametrize("reloads", [False, True])
def test_a_real_absence_still_drops_the_session(lab, clock, task, person, reloads):
    trials = person.reach(task)
    person.save([person.answer(trial) for trial in trials[:5]])
    clock.advance(hours=1)
    if reloads:
        person.enter()
    response = person.answer(trials[5])
    response["data"]["duration_ms"] += 0 if reloads else 3_600_000
    person.save([response])
    play(person, trials[6:])
    assert verdicts(lab, task) == ("passed", "failed")
