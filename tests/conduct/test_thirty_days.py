"""150 people through a whole study, with two schedulers, a restart and a day of downtime.

What should happen is worked out here from each person's script, and compared with what reached
the stand-in for Prolific and the mail server.
"""

import logging
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from random import Random

import pytest

from cuewave.conduct.payments import batches, proposals
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.prolific import reconciliation
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.errors import Refusal
from cuewave.operations.scheduler import tick
from cuewave.store.database import Database
from cuewave.store.payments import Batch, LedgerRow
from tests.support.fieldwork import at_once
from tests.support.prolific import DROP, LOSE

pytest_plugins = ["tests.support.outside"]

DAYS = (0, 3, 14, 28)
STEP, WINDOW, REMINDER = 12, 48, 12
"""In hours, like every time here."""
RESTART = 3 * 24 + 12
DOWNTIME = range(14 * 24, 15 * 24)
END = 31 * 24
BONUS_CENTS = {0: 0, 1: 38, 2: 75, 3: 113, 4: 150}


@dataclass
class Script:
    name: str
    start: int
    right: int
    withdraws_at: int | None
    visits: dict[int, int]
    """By day, when they come, if they do."""
    link: object = None
    token: str = ""

    def is_due(self, day, hour):
        opens = self.start + 24 * day
        left = self.withdraws_at is not None and hour > self.withdraws_at
        came = day in self.visits and hour > self.visits[day]
        return self.right >= 2 and opens <= hour < opens + WINDOW and not (left or came)


def cast():
    random = Random(4)
    for number in range(150):
        start, right = random.choice((0, 12)), random.choice((0, 1, 2, 3, 3, 4, 4))
        leaves = random.choice((48, 9 * 24, 20 * 24)) if random.random() < 0.12 else None
        visits = {0: start}
        for day in DAYS[1:] if right >= 2 else ():
            hour = start + 24 * day + random.randrange(0, WINDOW, STEP)
            if random.random() < 0.6 and hour not in DOWNTIME and hour < (leaves or END):
                visits[day] = hour
        name = f"{number:024x}" if number < 130 else f"p{number}@example.org"
        yield Script(name, start, right, leaves, visits)


def expected_messages(people):
    hours = [hour for hour in range(0, END + 1, STEP) if hour not in DOWNTIME]
    for person in people:
        for day in DAYS[1:]:
            if due := [hour for hour in hours if person.is_due(day, hour)]:
                yield person.name, due[0], "is now open"
                reminding = person.start + 24 * day + WINDOW - REMINDER
                if due[0] < reminding <= due[-1]:
                    yield person.name, min(h for h in due if h >= reminding), "closes soon"


def replica(field):
    """Shares nothing with the others but the database's address and the clock."""
    return replace(field.lab, db=Database(field.lab.settings.database()), _versions={})


def pay_everything(field, paid_by_hand):
    lab = field.lab
    for batch in field.rows(Batch, state="confirmed"):
        with suppress(Refusal):
            prolific_payments.pay(lab, "study", batch.id)
    with lab.db.read() as tx:
        waiting = proposals.waiting(tx, find_study(tx, "study"), lab.clock())
    for group in (each.group for each in waiting):
        if group.platform == "prolific":
            reconciliation.reconcile_by_api(lab, "study", group.wave)
        number = field.confirm(group.route, DAYS[group.wave - 1], group.platform)
        if group.platform == "prolific":
            # A double click. The stand-in may also refuse it, or drop the connection.
            outcomes = at_once(*[lambda n=number: prolific_payments.pay(lab, "study", n)] * 2)
            assert any(isinstance(outcome, Refusal) for outcome in outcomes)
            continue
        for line in batches.take_list(lab, "study", number).splitlines()[1:]:
            who, _, amount = line.split(",")
            paid_by_hand[who] += int(amount.replace(".", ""))
        batches.mark_paid(lab, "study", number)


@pytest.mark.long
def test_everyone_eligible_is_invited_once_a_wave_and_paid_to_the_cent(
    field, prolific, mailbox, clock, caplog
):
    field.launch(DAYS).publish(places=130)
    people, began, paid_by_hand = list(cast()), clock.now, Counter()
    for person in people:
        person.link = field.add_people(person.name)[0] if "@" in person.name else person.name
    prolific.fail("/pay/", DROP, 429, LOSE, DROP)
    prolific.fail("/bulk-approve/", DROP)
    prolific.fail("/messages/", 429)
    replicas, mailed = [replica(field), replica(field)], []

    for hour in (hour for hour in range(0, END + 1, STEP) if hour not in DOWNTIME):
        clock.now = began + timedelta(hours=hour)
        if hour == RESTART:
            for lab in replicas:
                lab.db.engine.dispose()
            replicas = [replica(field), replica(field)]
        at_once(*(lambda lab=lab: tick(lab) for lab in replicas))
        # Each passes over a wave while the other talks to Prolific, and the next round has it.
        tick(replicas[0])
        mailed += [(hour, message) for message in mailbox.messages[len(mailed) :]]
        for day in DAYS[1:]:
            due = {p.name for p in people if "@" not in p.name and p.is_due(day, hour)}
            assert prolific.allow_list(day) == due, (day, hour)
        for person in people:
            for day in (day for day, at in person.visits.items() if at == hour):
                field.finish(person.link, day, person.right)
            if hour == person.withdraws_at:
                withdraw(field.lab, field.enter(person.link).token, delete_data=False)
        if hour % (6 * 24) == 24 or hour == END:
            pay_everything(field, paid_by_hand)
    field.tick(minutes=10)
    for lab in replicas:
        lab.db.engine.dispose()

    def hours_in(moment: datetime):
        return (moment - began) // timedelta(hours=1)

    sent = [(m["recipient_id"], hours_in(m["at"]), m["body"]) for m in prolific.messages]
    sent += [(m["To"], hour, m.get_content()) for hour, m in mailed]
    kinds = "is now open|closes soon|invited to take part"
    wanted = [
        *expected_messages(people),
        *((p.name, 0, "invited to take part") for p in people[130:]),
    ]
    assert Counter((who, at, re.search(kinds, text)[0]) for who, at, text in sent) == Counter(
        wanted
    )
    assert sum(kind == "is now open" for _, _, kind in wanted) > 250
    assert sum(at == DOWNTIME.stop for _, at, _ in wanted) > 80

    earned = {
        p.name: sum(400 + 100 * (day > 0) + BONUS_CENTS[p.right] for day in p.visits)
        for p in people
    }
    assert prolific.paid() | paid_by_hand == earned
    ledger = field.rows(LedgerRow)
    assert {row.state for row in ledger} == {"paid"}
    assert sum(row.amount for row in ledger) == sum(earned.values())
    assert sum(batch.total for batch in field.rows(Batch)) == sum(earned.values())
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
