"""Inviting, reconciling and batching in a large study, on SQLite with everything on loopback."""

import os
import smtplib
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime

from cuewave.conduct.lab import open_lab
from cuewave.conduct.prolific import reconciliation
from cuewave.conduct.studies.codes import shared_code
from cuewave.core.clock import MovableClock
from cuewave.core.settings import Settings
from cuewave.store.people import Identity
from cuewave.store.studies import Study
from tests.benchmarks.population import populated_study
from tests.support.fieldwork import APPROVALS, Fieldwork
from tests.support.mailbox import Mailbox
from tests.support.prolific import FakeProlific
from tests.support.studies import short_robot

SESSIONS, ADDRESSES, DAYS = 10_000, 500, (0, 3, 14, 28)


@contextmanager
def timed(label):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{label}: {time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")


def mailing(field):
    with Mailbox() as box:
        field.configure(smtp_host="127.0.0.1", smtp_port=box.port, smtp_security="none")
        field.launch(name="mailed").add_people(
            "\n".join(f"p{n}@example.org" for n in range(ADDRESSES))
        )
        with timed(f"{ADDRESSES} e-mail invitations, each claimed and recorded"):
            field.tick()
        assert len(box.messages) == ADDRESSES
        with timed("Baseline: the same messages by bare smtplib, with no record"):
            for message in list(box.messages):
                with smtplib.SMTP("127.0.0.1", box.port) as server:
                    server.send_message(message)


def large_study(field):
    field.name, field.days = populated_study(field.lab, SESSIONS, changes=short_robot(DAYS)), DAYS
    field.publish()
    with timed("Catching up with every open window on Prolific"):
        field.tick()
    print(f"  {len(field.prolific.messages)} messages")
    with timed(f"A round of the scheduler with nothing to send, {SESSIONS:,} sessions"):
        field.tick(minutes=1)
    (study,) = field.rows(Study, name=field.name)
    with field.lab.db.read() as tx:
        code = shared_code(study, field.lab.file(tx, study).wave(1), "finished")
    people = field.rows(Identity, study_id=study.id, platform="prolific")
    rows = "".join(f"{each.platform_id},AWAITING REVIEW,{code}\n" for each in people)
    export = f"Participant id,Status,Completion code\n{rows}".encode()
    with timed(f"Comparing with an export of {len(people):,} submissions"):
        reconciliation.reconcile_file(field.lab, field.name, 1, export, "export.csv")
    with timed("Reviewing, confirming and listing 1,000 approvals"):
        assert len(field.payment_file(APPROVALS).split(",")) == 1000


if __name__ == "__main__":
    clock = MovableClock(datetime.now(UTC))
    with tempfile.TemporaryDirectory() as home, FakeProlific(clock) as prolific:
        field = Fieldwork(open_lab(Settings(home=home, prolific_url=prolific.url), clock), prolific)
        mailing(field)
        large_study(field)
    print(f"Load: {os.getloadavg()[0]:.1f}")
