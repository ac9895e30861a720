"""Mail about alerts says nothing of whose they are, and its fate is never guessed."""

import pytest
from sqlalchemy import select

from cuewave.conduct.alerts import mailing
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import launch_study, push_study
from cuewave.errors import Refusal
from cuewave.platforms import mail
from cuewave.store.alerts import AlertMail, RaisedAlert
from tests.conduct.alerts.studies import MAILED, RISK, answer_scale, launch
from tests.support.fieldwork import at_once
from tests.support.mailbox import DROP, HANG
from tests.support.studies import exported
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

NURSE = "nurse@lab.example"


@pytest.fixture
def alerted(field, mailbox, client):
    launch(field.lab, MAILED)
    answer_scale(client, "PERSON1", harm=2)
    return field


def states(field):
    with field.lab.db.read() as tx:
        return sorted(tx.scalars(select(AlertMail.state)))


def test_alerts_that_wait_together_make_one_message_that_names_nobody(alerted, mailbox, client):
    answer_scale(client, "PERSON2", harm=1)
    at_once(alerted.tick, alerted.tick)
    alerted.tick(hours=1)
    [message] = mailbox.messages
    assert (message["To"], states(alerted)) == (NURSE, ["sent", "sent"])
    text = message["Subject"] + message.get_content()
    assert "2 new alerts" in text
    assert "https://lab.example/admin/studies/study/alerts" in text
    assert not [
        w for w in ("PERSON", "harm", *exported(alerted.lab, "alerts").subject) if w in text
    ]


@pytest.mark.parametrize(
    ("reply", "state", "arrived"),
    [("451 Busy", "sent", 1), ("554 No", "failed", 0), (DROP, "unknown", 1), (HANG, "unknown", 1)],
)
def test_only_what_was_surely_not_taken_goes_again(
    alerted, mailbox, monkeypatch, reply, state, arrived
):
    monkeypatch.setattr(mail, "_TIMEOUT_S", 0.5 if reply == HANG else 30)
    mailbox.data_replies.append(reply)
    alerted.tick()
    assert "may not have arrived" in Researcher(alerted.app).read("/admin/studies/study")
    alerted.tick(hours=1)
    assert (states(alerted), len(mailbox.messages)) == ([state], arrived)


def test_a_server_that_died_while_sending_leaves_it_unknown(alerted, mailbox, monkeypatch):
    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(mailing, "_deliver", die)
        alerted.tick()
    alerted.tick(hours=1)
    assert (states(alerted), mailbox.messages) == (["unknown"], [])


def test_a_corrected_address_is_told_of_what_is_still_open(alerted, mailbox):
    mailbox.replies[NURSE] = "550 No such user"
    alerted.tick()
    push_study(alerted.lab, "study", MAILED.replace("nurse@", "doctor@"))
    alerted.tick(minutes=1)
    assert mailbox.received() == [("doctor@lab.example", "Alert")]
    assert states(alerted) == ["failed", "sent"]


def test_a_rehearsal_raises_its_own_alerts_and_sends_no_mail(field, mailbox):
    launch(field.lab, MAILED)
    simulate(field.lab, "study", participants=4, seed=1)
    field.tick()
    assert len(exported(field.lab, "alerts", rehearsal=True)) == len(field.rows(RaisedAlert)) > 0
    assert mailbox.messages == []
    assert "open alert" not in Researcher(field.app).read("/admin")


def test_mail_is_promised_only_on_a_server_that_can_send_it(lab, field, mailbox):
    launch(lab, RISK)
    with pytest.raises(Refusal, match="can't send e-mail"):
        push_study(lab, "study", MAILED)
    push_study(field.lab, "study", MAILED)
    with pytest.raises(Refusal, match="can't send e-mail"):
        launch_study(lab, "study")
    field.configure(smtp_from="lab@example.org")
    mailbox.sender_reply = "550 Not you"
    with pytest.raises(Refusal, match="refused the sender"):
        launch_study(field.lab, "study")
