"""E-mail, against a real SMTP server."""

import re
from urllib.parse import urlsplit

import pytest

from cuewave.conduct.invitations import planning
from cuewave.store.invitations import Invitation

pytest_plugins = ["tests.support.outside"]

ANN, BO = "ann@example.org", "bo@example.org"


def links(message):
    return [
        urlsplit(link) for link in re.findall(r"https://lab\.example\S+", message.get_content())
    ]


def test_each_message_holds_a_link_that_opens_its_wave(field, mailbox):
    field.launch().add_people(ANN)
    field.tick()
    assert field.visitor(links(mailbox.messages[0])[0].query).finish().outcome == "finished"
    with field.correct(ANN) as person:
        person.override("include")
    field.tick(days=3)
    field.tick(hours=36)
    assert mailbox.received() == [(ANN, "Invitation"), (ANN, "Invitation"), (ANN, "Reminder")]
    assert mailbox.messages[1]["Reply-To"] == "lab@example.org"
    assert (
        "Bonus for coming back"
        in field.visitor(links(mailbox.messages[1])[0].query).finish().ending["html"]
    )


def test_the_link_that_was_mailed_for_day_0_opens_day_3(field, mailbox):
    (person,) = field.launch().add_people(ANN)
    field.tick()
    field.finish(person)
    field.clock.advance(days=3)
    link = links(mailbox.messages[0])[0]
    assert link.query == f"key={person['key']}"
    assert field.visitor(link.query).enter().outcome == "admitted"


@pytest.mark.parametrize(
    ("step", "reply", "said"),
    [
        ("sender", "553 5.7.1 Not your address", "refused the sender, so check CUEWAVE_SMTP_FROM"),
        (
            "message",
            f"554 5.7.1 Spam for <{ANN}>",
            "refused the message: 554 5.7.1 Spam for <[ID]>",
        ),
        ("address", f"553 {ANN} is unknown", "refused the address: 553 [ID] is unknown"),
    ],
)
def test_a_permanent_refusal_goes_to_due_now_in_words(field, mailbox, step, reply, said):
    field.launch().add_people(ANN)
    mailbox.sender_reply = reply if step == "sender" else None
    mailbox.data_replies += [reply] * (step == "message")
    mailbox.replies |= {ANN: reply} if step == "address" else {}
    field.tick()
    field.tick(hours=1)
    (row,) = field.rows(Invitation)
    assert (field.by_hand(), row.attempts) == ([(ANN, 0, "invite")], 1)
    assert said in row.error


def test_a_mailbox_that_stays_busy_goes_to_due_now_in_the_end(field, mailbox):
    field.launch().add_people(ANN)
    mailbox.replies[ANN] = "450 Busy"
    for _ in range(12):
        field.tick(minutes=30)
    (row,) = field.rows(Invitation)
    assert (field.by_hand(), row.attempts) == ([(ANN, 0, "invite")], 9)
    assert row.error.startswith("Given up after 9 tries. The mail server could not take it")


def test_opting_out_takes_a_post_stops_mail_and_leaves_the_link_working(field, mailbox):
    ann, bo = field.launch().add_people(f"{ANN}\n{BO}")
    field.tick()
    client = field.app.test_client()
    scanned, clicked = (message["List-Unsubscribe"].strip("<>") for message in mailbox.messages)
    assert clicked == links(mailbox.messages[1])[1].geturl()
    assert "Stop these messages?" in client.get(scanned).text
    assert "not whole" in client.post(scanned[:-4]).text
    assert "no more messages" in client.post(clicked, data={"List-Unsubscribe": "One-Click"}).text
    field.finish(ann)
    field.finish(bo)
    field.tick(days=3)
    assert (mailbox.received()[2:], field.by_hand()) == ([(ANN, "Invitation")], [])
    assert field.finish(bo, 3).name == "finished"


@pytest.mark.parametrize(("reply", "by_hand"), [("450 Busy", []), ("550 No", [(ANN, 0, "invite")])])
def test_a_busy_mailbox_is_tried_again_and_a_refused_one_waits(field, mailbox, reply, by_hand):
    field.launch().add_people(f"{ANN}\n{BO}")
    mailbox.replies[ANN] = reply
    field.tick()
    mailbox.replies.clear()
    field.tick(minutes=1)
    assert field.by_hand() == by_hand
    assert len(mailbox.messages) == 2 - len(by_hand)
    planning.retry_failed(field.lab, "study")
    field.tick()
    assert mailbox.received() == [(BO, "Invitation"), (ANN, "Invitation")]


def test_mail_is_not_sent_unencrypted_when_the_server_offers_no_starttls(field, mailbox):
    field.configure(smtp_security="starttls")
    field.launch().add_people(ANN)
    field.tick()
    assert mailbox.messages == []
    assert "STARTTLS" in field.rows(Invitation, state="failed")[0].error


def test_nobody_is_invited_only_to_be_turned_away(field, mailbox):
    field.finish(field.launch(name="earlier").add_people(ANN)[0])
    field.launch(more='recruitment = { not_after = ["earlier"], capacity = 1 }')
    field.add_people(f"{ANN}\n{BO}")
    field.finish("P1")
    field.tick()
    assert mailbox.messages == []
    with field.correct("P1") as person:
        person.override("exclude")
    field.tick()
    assert mailbox.received() == [(BO, "Invitation")]
