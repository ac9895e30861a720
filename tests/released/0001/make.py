"""Makes `data.tar.xz`. It runs only in a checkout of the release that it records: see README.md."""

import json
import shutil
import sys
import tarfile
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from cuewave.clock import MovableClock
from cuewave.conduct.codes import rehearsal_pass
from cuewave.conduct.erasure import erase, unlink
from cuewave.conduct.reconciliation import reconcile_by_api
from cuewave.settings import Settings
from cuewave.store.outreach import Invitation
from cuewave.tables.catalogue import tables_of
from cuewave.tables.importing import import_published
from cuewave.tables.scope import status_of
from sqlalchemy import select

from cuewave.conduct import accounts, batches, invitations, prolific_payments, roster
from cuewave.conduct.lab import open_lab
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies import (
    close_study,
    create_study,
    find_study,
    launch_study,
    pause_study,
    push_study,
)
from cuewave.errors import Refusal
from cuewave.parts.registry import part_types
from cuewave.store.backup import back_up
from cuewave.store.payments import Batch, LedgerRow
from cuewave.store.people import Identity
from cuewave.store.sessions import IssuedTrial, PartRun, Session
from cuewave.study.starters import derive
from tests.support.experiments import Experimenter, own_study, scored
from tests.support.fieldwork import APPROVALS, BONUSES, Fieldwork
from tests.support.mailbox import Mailbox
from tests.support.prolific import DROP, FakeProlific
from tests.support.studies import exported, exported_bytes, filled_in, prolific_link
from tests.support.visitor import Visitor

ROBOTS = """title = "Robots"
contact = { name = "The test lab", email = "lab@example.org" }
recruitment = { platforms = ["prolific", "mturk", "connect", "sona"], capacity = 50 }
counterbalance = { order = ["first", "second"] }

[[waves]]
day = 0
base_pay = 4.00
sona_url = "https://sona.example/credit?experiment_id=4"
parts = ["consent", "eligibility", "habits", "mood", "robot", "closing"]

[[waves]]
day = 3
base_pay = 3.00
sona_url = "https://sona.example/credit?experiment_id=3"
retention_bonus = 1.00
parts = ["mood", "robot"]

[parts]
consent = { type = "consent", text = "This is a test." }
mood = { type = "mood" }
robot = { type = "robot", blocks = 1, rounds = 2, practice = false, quiz_attempts = 0 }

[parts.eligibility]
type = "form"
title = "Before we start"
questions = [
  { name = "keys", label = "Keyboard?", type = "choice", options = ["Yes", "No"], eligible = [1] },
]

[parts.habits]
type = "questionnaire"
title = "Habits"
options = ["Option 1", "Option 2", "Option 3"]
items = ["First item", "Second item", "Third item"]
subscales.total = [1, 2, 3]
reversed = [2]
attention = { text = "Pick the first option.", penalties = [0, 1, 1] }

[parts.closing]
type = "form"
title = "Last questions"
questions = [
  { name = "age", label = "Age", type = "number", minimum = 18, maximum = 99 },
  { name = "ease", label = "Ease", type = "scale", options = ["Hard", "Neither", "Easy"] },
  { name = "pets", label = "Pets", type = "checkboxes", options = ["Cat", "Dog"] },
  { name = "comments", label = "Comments", type = "text", required = false },
]

[[rules]]
name = "accuracy"
measure = "robot.accuracy"
below = 0.5
days = [0]

[[rules]]
name = "later-accuracy"
measure = "robot.accuracy"
below = 0.5
days = [3]
effect = "drop-session"
holds_bonus = true

[[rules]]
name = "inattentive"
measure = "habits.attention_penalty"
at_least = 1
effect = "drop-part"

[[rules]]
name = "slips"
measure = "robot.accuracy"
below = 1
effect = "flag"
"""
GEMS = """based_on = "gem-demo-short"

[[waves]]
day = 0
base_pay = 4.50
parts = ["consent", "titration", "rewards_before", "gem", "rewards_after", "lottery"]

[parts.rewards_before]
type = "reward-ratings"
only_when = { reward_ratings = "before" }

[parts.rewards_after]
type = "reward-ratings"
only_when = { reward_ratings = "after" }

[parts.gem]
rate_gems = true
lottery_chance = 0.5
"""
OWNER = {"email": "owner@lab.example", "password": "a password for tests only"}
SELECTIONS = {
    "all": {},
    "included": {"included_only": True},
    "rehearsal": {"rehearsal": True},
    "day-0": {"day": 0},
}


def pid(number):
    return f"5eed{number:020x}"


class Person(Visitor):
    """Gets `right` robots right, and gives the `typed` answers in forms."""

    def __init__(self, field, query, right=8, attentive=True, consents=True, **typed):
        super().__init__(field.app.test_client(), f"/s/{field.name}?{query}", go=self.presses)
        self.right, self.attentive, self.consents, self.typed = right, attentive, consents, typed
        self.robots = count()
        self.enter()

    def key(self, trial):
        query = select(IssuedTrial.key).filter_by(seq=trial["seq"]).join(Session)
        with self.lab.db.read() as tx:
            return tx.scalar(query.filter_by(token=self.token))

    def presses(self, trial):
        return self.key(trial)["row"]["correct"] == (next(self.robots) < self.right)

    def answer(self, trial):
        response = super().answer(trial)
        data = response["data"]
        if trial["kind"] == "form":
            data["answers"] |= {k: v for k, v in self.typed.items() if k in data["answers"]}
        elif trial["kind"] == "questionnaire":
            data["answers"] = [0 if self.attentive else 2] * len(data["answers"])
        elif trial["kind"] == "consent":
            data["agreed"] = self.consents
        return response


def from_prolific(field, number, day=0, **options):
    query = prolific_link(pid(number), day).partition("?")[2]
    return Person(field, query, **options)


def submits(field, number, day=0, status="AWAITING REVIEW", **options):
    person = from_prolific(field, number, day, **options).finish()
    assert person.outcome == "finished"
    if status:
        field.prolific.submit(pid(number), day, status, person.code)
    return person


def first_visits(field):
    lab = field.lab
    submits(field, 1, comments=f"Fine, thanks. ProlificID_{pid(1)}")
    submits(field, 2, right=6, attentive=False, comments='=1+1, "quoted"\nand é')
    submits(field, 3, right=1)
    submits(field, 4, right=2)
    for number in range(5, 15):
        submits(field, number)
    submits(field, 15, status="TIMED-OUT")
    submits(field, 16, status=None)
    field.prolific.strangers.add(pid(16))
    assert from_prolific(field, 17, consents=False).finish().outcome == "declined"
    assert from_prolific(field, 18, keys=1).finish().outcome == "ineligible"
    for number, delete_data in ((19, False), (20, True)):
        person = from_prolific(field, number)
        person.save([person.answer(trial) for trial in person.reach("robot")[:4]])
        person.withdraw(delete_data, reason="No time")
    from_prolific(field, 21).reach("robot")
    submits(field, 22)

    Person(field, "workerId=A1MADEUPWORKER&assignmentId=3MADEUPASSIGNMENT").finish()
    Person(field, "participantId=C0NNECT0001&assignmentId=C0NNECTSUB1").finish()
    Person(field, "sona_id=48213").finish()
    # This release takes an accent that is a character of its own for another letter.
    listed = (
        "id,email\nP-001,ann@example.org\nP-002,bo@example.org\nRene\u0301e,\n"
        "P-004,cy@example.org\nZoe\u0308,\nZo\u00eb,"
    )
    keys = [link["key"] for link in field.add_people(listed)]
    field.tick()
    for key in keys[:3]:
        Person(field, f"key={key}").finish()
    roster.opt_out(lab, "robots", keys[3])

    with field.correct(pid(4), "Their keyboard stuck") as person:
        person.override("include")
    with field.correct(pid(5), f"Same person as {pid(6)}") as person:
        person.override("exclude")
    with field.correct(pid(7), "A power cut") as person:
        person.void(1)
    submits(field, 7)
    with field.correct(pid(8), "For their trouble") as person:
        person.add_pay(1, "0.75")
        person.extend(2, 24)
    with field.correct(pid(22), "They asked for no pay") as person:
        for row in field.ledger(pid(22)):
            person.write_off(row.id)
    erase(lab, "robots", field.person(pid(22)).subject)
    with field.correct(pid(19), "Paid in cash") as person:
        for row in field.ledger(pid(19)):
            person.write_off(row.id)
    reconcile_by_api(lab, "robots", 1)


def payments(field):
    lab = field.lab
    prolific_payments.pay(lab, "robots", field.confirm(APPROVALS))
    batches.mark_unpaid(lab, "robots", field.confirm(BONUSES))
    prolific_payments.pay(lab, "robots", field.confirm(BONUSES))
    field.payment_file(BONUSES, platform="mturk")
    field.confirm(APPROVALS, platform="connect")
    batches.mark_paid(lab, "robots", field.confirm(BONUSES, platform="direct"))


def follow_ups(field, mailbox):
    """Each window opens a little after the one before, so a fault meets one known message."""
    field.clock.now = field.person(pid(11)).anchor_at
    field.tick(days=3)
    submits(field, 1, 3)
    submits(field, 2, 3, right=1)
    submits(field, 4, 3)
    submits(field, 9, 3)
    mailbox.replies |= {"ann@example.org": "450 Busy", "bo@example.org": "550 No such user"}
    field.prolific.fail("/messages/", DROP, 429)
    field.clock.advance(hours=2)
    with field.lab.db.read() as tx:
        study = find_study(tx, "robots")
    invitations.plan(field.lab, study)
    send = invitations._send

    def dies_on_one(lab, name, row):
        dies = row.identity_id == field.rows(Identity, platform_id=pid(14))[0].id
        return "sending" if dies else send(lab, name, row)

    with patch.object(invitations, "_send", dies_on_one):
        invitations.send_pending(field.lab, study, lambda: False)
    worker = field.rows(Identity, platform="mturk")[0]
    invitations.mark_sent(field.lab, "robots", 2, "invite", {worker.id})
    with field.correct(pid(9), "They had help") as person:
        person.void(1)

    field.prolific.fail("/pay/", DROP)
    with suppress(Refusal):
        prolific_payments.pay(field.lab, "robots", field.confirm(BONUSES, 3))
    batches.move(field.lab, "robots", field.confirm(APPROVALS, 3), ["confirmed"], "sending")


def imports(field):
    trials = exported(field.lab, "robot-trials", "robots", day=0)
    whole = trials[trials["subject"] == field.person(pid(1)).subject]
    files = [whole.assign(subject="import-1"), whole[:5].assign(subject="import-2")]
    import_published(field.lab, "robots", [each.to_csv(index=False).encode() for each in files])


def other_studies(field):
    lab, client = field.lab, field.app.test_client()
    create_study(lab, "gems", filled_in(derive(GEMS)))
    simulate(lab, "gems", 2, seed=1)
    launch_study(lab, "gems")
    for number in (31, 32, 33):
        Visitor(client, prolific_link(pid(number), study="gems")).finish()
    away = Visitor(client, prolific_link(pid(35), study="gems")).enter()
    away.save([away.answer(trial) for trial in away.reach("gem")[:2]])
    field.clock.advance(minutes=45)
    away.finish()

    own_study(lab, name="own")
    person = Experimenter(client, link=prolific_link(pid(41), study="own"))
    person.send(scored(True)).reload().complete(scored(True, True, False, True))
    Experimenter(client, link=prolific_link(pid(42), study="own")).complete(scored(False, False))
    person = Experimenter(client, link=prolific_link(pid(43), study="own"))
    person.complete(scored(True), ending="aborted")

    field.launch(days=(0,), name="unlinked").finish(pid(51), status=None)
    for route in (APPROVALS, BONUSES):
        batches.mark_paid(lab, "unlinked", field.confirm(route))
    close_study(lab, "unlinked")
    unlink(lab, "unlinked")
    create_study(lab, "draft", ROBOTS)


def under_way(field):
    """Gives, for each person in mid-task, their link and what their browser has not yet sent."""
    field.name, client = "robots", field.app.test_client()
    people = {"robot": from_prolific(field, 23)}
    people["gem"] = Visitor(client, prolific_link(pid(34), study="gems")).enter()
    found = []
    for kind, person in people.items():
        trials = person.reach(kind)
        person.save([person.answer(trial) for trial in trials[:2]])
        found.append((person, [person.answer(trial) for trial in trials[2:4]]))
    person = Experimenter(client, link=prolific_link(pid(44), study="own")).send(scored(True))
    with patch.object(person, "save") as save:
        person.send(scored(False, True)).end()
    found.append((person, [each for call in save.call_args_list for each in call.args[0]]))
    from_prolific(field, 24)
    pause_study(field.lab, "gems")
    return [left_in_the_browser(person, queued) for person, queued in found]


def left_in_the_browser(person, responses):
    """As `runner/outbox.ts` keeps it in localStorage, and as it would send it."""
    event = {"tab": 1, "number": 0, "kind": "blur", "seq": None, "detail": ""}
    items = [{"response": {k: v for k, v in each.items() if k != "age_ms"}} for each in responses]
    at = {"at": int(person.lab.clock().timestamp() * 1000)}
    storage = {f"cuewave:link:{person.link}": person.credentials} | {
        f"cuewave:queue:{person.token}:{person.tab:07}:{number:07}": item | at
        for number, item in enumerate([*items, {"event": event}])
    }
    save = person.credentials | {"responses": responses, "events": [event | {"age_ms": 0}]}
    return {"link": person.link, "save": save, "storage": storage}


def check_that_nothing_is_missing(lab):
    with lab.db.read() as tx:

        def values(column):
            return set(tx.scalars(select(column)))

        statuses = {status_of(each, lab.clock()) for each in tx.scalars(select(Session))}
        assert statuses == {
            *("active", "finished", "expired", "declined", "ineligible", "withdrawn", "voided"),
            "partial",
        }
        assert values(Session.dropped) == {False, True}
        assert values(Session.cohort) == {"real", "pilot", "simulated"}
        assert values(PartRun.type) == part_types().keys()
        assert "attractiveness" in values(IssuedTrial.kind)
        assert len(values(Identity.platform)) == 6
        assert values(LedgerRow.state) == {"owed", "held", "batched", "paid", "written-off"}
        assert values(Batch.state) == {*batches.OPEN_STATES, "paid", "cancelled"}
        assert values(Invitation.state) == {"pending", "sending", "sent", "failed"}
        assert values(Invitation.route) == {"prolific", "email", "list"}


def fill(lab, prolific, mailbox):
    field = Fieldwork(lab, prolific)
    field.configure(smtp_host="127.0.0.1", smtp_port=mailbox.port, smtp_security="none")
    field.name, field.days = "robots", (0, 3)
    accounts.add_user(lab, **OWNER)
    accounts.add_user(lab, "analyst@lab.example", OWNER["password"], accounts.ANALYST)
    token = accounts.new_token(lab, "A laptop")
    create_study(lab, "robots", ROBOTS)
    simulate(lab, "robots", 2, seed=1)
    with lab.db.read() as tx:
        Person(field, f"rehearsal={rehearsal_pass(find_study(tx, 'robots'), 'pilot')}").finish()
    launch_study(lab, "robots")
    field.publish(places=50)
    first_visits(field)
    push_study(lab, "robots", ROBOTS.replace("Last questions", "A few last questions"))
    payments(field)
    imports(field)
    follow_ups(field, mailbox)
    other_studies(field)
    unfinished = under_way(field)
    check_that_nothing_is_missing(lab)
    return {"now": lab.clock().isoformat(), "owner": OWNER, "token": token, "under_way": unfinished}


def write_exports(lab, folder):
    for name in ("robots", "gems", "own", "unlinked", "draft"):
        with lab.db.read() as tx:
            tables = tables_of(lab.file(tx, find_study(tx, name)))
        for label, selection in SELECTIONS.items():
            (folder / name / label).mkdir(parents=True)
            for table in tables:
                content = exported_bytes(lab, table.name, name, **selection)
                (folder / name / label / f"{table.name}.csv").write_bytes(content)
        (folder / name / "all/codebook.csv").write_bytes(exported_bytes(lab, "codebook", name))
        (folder / name / "psych-ds.zip").write_bytes(exported_bytes(lab, "psych-ds", name))


def main(archive):
    clock = MovableClock(datetime(2026, 3, 2, 15, 0, tzinfo=UTC))
    with TemporaryDirectory() as scratch, FakeProlific(clock) as prolific, Mailbox() as mailbox:
        home, kept = Path(scratch, "home"), Path(scratch, "kept")
        lab = open_lab(Settings(home=home), clock)
        facts = fill(lab, prolific, mailbox) | {"selections": SELECTIONS}
        write_exports(lab, kept / "exports")
        back_up(lab.db, kept / "backup.sqlite")
        lab.db.engine.dispose()
        for name in ("cuewave.sqlite", "secret"):
            shutil.copy(home / name, kept)
        (kept / "facts.json").write_text(json.dumps(facts, indent=1))
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(kept, ".")


if __name__ == "__main__":
    main(sys.argv[1])
