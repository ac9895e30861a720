"""Who is written to, when and how often, on Prolific and by hand."""

import re
import threading
from urllib.parse import urlsplit

import pytest

from cuewave.conduct.invitations import planning
from cuewave.conduct.invitations.due import Due
from cuewave.conduct.invitations.messages import wording
from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.studies.lifecycle import (
    close_study,
    create_study,
    find_study,
    launch_study,
    pause_study,
)
from cuewave.operations.scheduler import Scheduler, tick
from cuewave.store.invitations import Invitation
from cuewave.store.people import Identity
from tests.support.fieldwork import at_once, tiny_study
from tests.support.servers import wait_until
from tests.support.studies import prolific_link
from tests.web.admin.researcher import words

pytest_plugins = ["tests.support.outside"]


@pytest.fixture
def field(field):
    field.launch().publish().finish("P1")
    return field


def test_a_person_is_invited_as_their_window_opens_and_reminded_once(field, prolific):
    counts = []
    for wait in ({"hours": 71.99}, {"hours": 0.01}, {"hours": 35.9}, {"hours": 0.1}, {"hours": 6}):
        field.tick(**wait)
        counts.append(len(prolific.messages))
    assert counts == [0, 1, 1, 2, 2]
    invitation, reminder = (message["body"] for message in prolific.messages)
    assert "is now open. You can start until Saturday 7 March 2026, 15:00 UTC" in invitation
    assert "pays $5.00" in invitation
    assert "closes soon" in reminder


def test_after_downtime_a_late_invitation_is_its_own_reminder(field):
    field.tick(hours=72 + 40)
    field.tick(hours=4)
    assert field.messaged() == ["P1"]


def test_nothing_is_sent_for_a_window_that_closed_while_the_message_waited(field, prolific):
    prolific.fail("/participants/", 503, 503, method="POST")
    field.tick(days=3)
    assert field.rows(Invitation, state="pending")
    field.tick(days=2)
    assert field.messaged() == field.rows(Invitation) == []


def test_someone_excluded_while_their_message_waited_is_not_invited(field, prolific):
    prolific.fail("/participants/", 503, 503, method="POST")
    field.tick(days=3)
    with field.correct("P1") as person:
        person.override("exclude")
    field.tick(minutes=5)
    assert (field.messaged(), prolific.allow_list(3)) == ([], set())


def test_a_paused_study_goes_on_inviting_and_a_closed_one_stops(field, prolific):
    pause_study(field.lab, "study")
    field.tick(days=3)
    close_study(field.lab, "study")
    field.tick(hours=40)
    assert (field.messaged(), prolific.allow_list(3)) == (["P1"], set())


def test_four_schedulers_at_once_send_each_message_once(field):
    people = ["P1", *(f"Q{number}" for number in range(5))]
    for who in people[1:]:
        field.finish(who)
    field.clock.advance(days=3)
    at_once(*[lambda: tick(field.lab)] * 4)
    assert sorted(field.messaged()) == people


def test_an_outage_is_not_tried_once_for_every_waiting_message(field, prolific):
    for number in range(4):
        field.finish(f"Q{number}")
    prolific.fail("/participants/", *[503] * 4, method="POST")
    field.tick(days=3)
    assert [row.attempts for row in field.rows(Invitation)] == [1, 1, 1, 0, 0]
    field.tick(minutes=1)
    assert len(field.messaged()) == len(set(field.messaged())) == 5


def test_a_made_up_id_holds_nobody_up_and_falls_to_the_researcher(field, prolific):
    field.finish("made4up77", status=None)
    prolific.strangers.add("made4up77")
    field.tick(days=3)
    assert (field.messaged(), prolific.allow_list(3)) == (["P1"], {"P1"})
    assert field.by_hand() == [("made4up77", 3, "invite")]
    (failed,) = field.rows(Invitation, state="failed")
    assert "No such participant" in failed.error
    assert "made4up77" not in failed.error


def test_a_message_stranded_by_deleting_the_token_can_be_sent_by_hand(field, prolific):
    prolific.fail("/participants/", 503, 503, method="POST")
    field.tick(days=3)
    prolific_account.disconnect(field.lab, "study")
    field.tick(minutes=2)
    assert field.by_hand() == [("P1", 3, "invite")]
    planning.mark_sent(field.lab, "study", 2, "invite", {field.rows(Identity)[0].id})
    assert (field.by_hand(), [row.state for row in field.rows(Invitation)]) == ([], ["sent"])


def test_a_voided_wave_is_issued_again_with_a_link_that_opens_it(field, prolific):
    field.tick(days=3)
    field.finish("P1", 3)
    field.clock.advance(days=4)
    with field.correct("P1") as person:
        person.void(2)
    field.tick(minutes=1)
    _, again = (message["body"] for message in prolific.messages)
    assert "reset your visit" in again
    assert "pays" not in again
    assert field.visitor(urlsplit(again.split()[-1]).query).enter().outcome == "admitted"


def test_after_a_repeated_day_0_the_follow_up_is_announced_on_its_new_date(field, prolific):
    field.tick(days=3)
    with field.correct("P1") as person:
        person.extend(2, 500)
        person.void(1)
    field.tick(minutes=1)
    assert "day=0" in prolific.messages[1]["body"]
    field.finish("P1")
    field.tick(days=3)
    assert "until Tuesday 10 March 2026, 15:01 UTC" in prolific.messages[2]["body"]
    assert len(prolific.messages) == 3


def test_the_scheduler_thread_sends_and_records_the_message_in_hand_when_stopped(field, prolific):
    field.finish("P2")
    field.clock.advance(days=3)
    scheduler, on_its_way = Scheduler(field.lab), threading.Event()

    def stop_in_mid_message(method, path):
        if path.endswith("/messages/"):
            scheduler.stop(0)
            on_its_way.set()

    prolific.on_call = stop_in_mid_message
    scheduler.start()
    wait_until(on_its_way.is_set)
    scheduler.stop(30)
    assert field.messaged() == ["P1"]
    assert [row.state for row in field.rows(Invitation)] == ["sent", "pending"]


def test_an_invitation_gives_the_minutes_that_the_first_page_gives(field):
    robots = 'parts.robot = { type = "robot", blocks = 1, rounds = 1'
    for rounds in (1, 4, 5, 8):
        name = f"rounds-{rounds}"
        create_study(field.lab, name, tiny_study().replace(robots, f"{robots[:-1]}{rounds}"))
        with field.lab.db.read() as tx:
            file = field.lab.file(tx, find_study(tx, name))
        launch_study(field.lab, name)
        page = words(field.app.test_client().get(prolific_link(study=name)).text)
        due = Due(1, "prolific", "P1", None, None, wave=1)
        (length,) = re.findall(r"about (\d+ minutes?)", wording(file, [due], "invite"))
        assert length in page
