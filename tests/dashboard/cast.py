"""People whose fates are known in advance, for checking what the dashboard says of them."""

from sqlalchemy import select

from cuewave.store.people import Identity, Participant
from tests.support.studies import live_study, prolific_link, short_robot
from tests.support.visitor import Visitor

RULES = """
[[rules]]
name = "eager"
meaning = "Pressed on every win trial"
measure = "robot.go_rate_win"
above = 0.9
[[rules]]
name = "rash"
meaning = "Pressed on every lose trial"
measure = "robot.go_rate_lose"
above = 0.9
[[rules]]
name = "away"
meaning = "Took a long break"
measure = "robot.longest_gap"
above = 30
effect = "drop-session"
"""
STUDY = "/admin/studies/study"

NEVER, ALWAYS = (lambda trial: False), (lambda trial: True)


def only_to_win(trial):
    return trial["show"]["go_points"] > 0


def ruled_study(lab, days=(0, 3), more="", **options):
    return live_study(lab, short_robot(days, more=more + RULES, **options))


def arrive(client, pid, day=0, go=NEVER):
    return Visitor(client, prolific_link(pid, day), go).enter()


def play(client, pid, day=0, go=NEVER):
    return arrive(client, pid, day, go).finish()


def begin_robots(client, pid, day=0, answers=3):
    visitor = arrive(client, pid, day)
    visitor.save([visitor.answer(trial) for trial in visitor.reach("robot")[:answers]])
    return visitor


def play_with_a_break(client, pid, day=0):
    visitor = begin_robots(client, pid, day)
    visitor.lab.clock.advance(minutes=40)
    return visitor.enter().finish()


def subject_of(lab, pid):
    with lab.db.read() as tx:
        return tx.scalar(select(Participant.subject).join(Identity).filter_by(platform_id=pid))


def page_of(lab, pid):
    return f"{STUDY}/people/{subject_of(lab, pid)}"
