"""A message that may have been sent never goes again by itself."""

import pytest

from cuewave.conduct.invitations import planning
from cuewave.operations.restoring import restore
from cuewave.platforms import mail
from cuewave.platforms.prolific_api import ProlificApi
from cuewave.store.backup import back_up
from cuewave.store.invitations import Invitation
from tests.support import mailbox as smtp
from tests.support.prolific import AFTER_ACTING, DROP, LOSE, STALL
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

ANN, BO = "ann@example.org", "bo@example.org"


@pytest.fixture
def published(field):
    field.launch().publish().finish("P1")
    return field


def states(field):
    return [row.state for row in field.rows(Invitation)]


def wait_hours(field, hours=3):
    for _ in range(2 * hours):
        field.tick(minutes=30)


def recruitment(field):
    return Page(Researcher(field.app), "/admin/studies/study/recruitment")


@pytest.mark.parametrize("fault", AFTER_ACTING)
def test_a_message_that_prolific_took_is_found_in_the_thread(published, prolific, fault):
    prolific.fail("/messages/", *[fault] * 7, method="POST")
    published.tick(days=3)
    wait_hours(published)
    assert (published.messaged(), states(published)) == (["P1"], ["sent"])


@pytest.mark.parametrize("fault", [LOSE, STALL, 503])
def test_one_that_is_not_in_the_thread_is_left_to_the_researcher(published, prolific, fault):
    prolific.fail("/messages/", fault, method="POST")
    published.tick(days=3)
    wait_hours(published)
    page = recruitment(published)
    assert published.messaged() == published.by_hand() == []
    assert "1 message may have been sent" in page.researcher.read("/admin/studies/study")
    page.press("Send again")
    assert "will have it twice" in page.question
    wait_hours(published, 1)
    assert (published.messaged(), states(published)) == (["P1"], ["sent"])
    assert "may have been sent" not in page.open().text


def test_a_thread_that_cannot_be_read_is_looked_at_again(published, prolific):
    prolific.fail("/messages/", DROP, 503, 503)
    published.tick(days=3)
    assert states(published) == ["unknown"]
    wait_hours(published, 1)
    assert (published.messaged(), states(published)) == (["P1"], ["sent"])


def test_neither_an_earlier_message_nor_their_own_passes_for_ours(published, prolific):
    for fault in (None, LOSE):
        prolific.fail("/messages/", fault, method="POST")
        if fault:
            published.finish("P1")
        with published.correct("P1") as person:
            person.void(1)
        published.tick(minutes=10)
    prolific.write("P1", prolific.messages[0]["body"])
    wait_hours(published, 1)
    assert states(published) == ["sent", "unknown"]


def test_an_invitation_in_doubt_is_still_followed_by_its_one_reminder(published, prolific):
    prolific.fail("/messages/", LOSE, method="POST")
    published.tick(days=3)
    published.tick(hours=36)
    wait_hours(published, 1)
    (reminder,) = prolific.messages
    assert "closes soon" in reminder["body"]
    assert "may have been sent" not in recruitment(published).text


@pytest.mark.parametrize(("got_out", "state"), [(True, "sent"), (False, "unknown")])
def test_a_message_whose_sender_died_is_not_sent_again(published, monkeypatch, got_out, state):
    message = ProlificApi.message

    def dies(*arguments):
        if got_out:
            message(*arguments)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ProlificApi, "message", dies)
        published.tick(days=3)
    wait_hours(published, 1)
    assert (len(published.messaged()), states(published)) == (got_out, [state])


def test_an_outage_puts_only_a_few_messages_in_doubt(published, prolific):
    for number in range(4):
        published.finish(f"Q{number}")
    prolific.fail("/messages/", *[503] * 3, method="POST")
    published.tick(days=3)
    published.tick(minutes=9)
    assert published.messaged() == []
    published.tick(minutes=1)
    assert states(published) == ["unknown"] * 3 + ["sent"] * 2


def test_what_was_sent_since_a_backup_is_not_sent_again_after_its_restore(published, tmp_path):
    published.clock.advance(days=1)
    published.finish("P2")
    back_up(published.lab.db, tmp_path / "backup.sqlite")
    published.tick(days=2)
    published.clock.advance(hours=1)
    restore(published.lab, tmp_path / "backup.sqlite", replace=True)
    published.tick()
    published.tick(hours=23)
    assert (published.messaged(), states(published)) == (["P1", "P2"], ["sent", "sent"])


@pytest.mark.parametrize("fault", [smtp.DROP, smtp.HANG])
def test_mail_that_the_server_took_in_silence_is_not_sent_again(field, mailbox, monkeypatch, fault):
    monkeypatch.setattr(mail, "_TIMEOUT_S", 1)
    mailbox.data_replies.append(fault)
    field.launch().add_people(ANN)
    field.tick()
    wait_hours(field)
    planning.retry_failed(field.lab, "study")
    field.tick()
    assert (len(mailbox.messages), states(field)) == (1, ["unknown"])


def test_the_researcher_decides_about_each_message_in_doubt_once(field, mailbox):
    mailbox.data_replies += [smtp.DROP] * 2
    field.launch().add_people(f"{ANN}\n{BO}")
    field.tick()
    page = recruitment(field)
    stale = Page(page.researcher, page.path)
    assert "1 message counted as sent" in page.press("Count as sent").text
    assert "settled already" in stale.press("Send again").text
    assert "1 message will go again" in stale.press("Send again").text
    wait_hours(field, 1)
    assert [to for to, _ in mailbox.received()] == [ANN, BO, BO]


def test_mail_that_was_surely_not_taken_is_tried_again(field, mailbox):
    mailbox.data_replies.append("451 Try later")
    field.launch().add_people(ANN)
    field.tick()
    assert mailbox.messages == []
    field.tick(minutes=1)
    assert mailbox.received() == [(ANN, "Invitation")]
