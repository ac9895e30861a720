"""Inviting each person once when their window opens, and reminding them once before it closes."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete, select, update

from cuewave.conduct import audit, letters, prolific_account
from cuewave.conduct.due import Due, people_due
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.outreach import Invitation
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

BY_HAND = "list"
_LEASE = timedelta(minutes=10)
_LONGEST_WAIT = timedelta(minutes=30)
# A service that is down takes a whole time-out for each message, which would hold up the rest.
_FAILURES_IN_A_ROW = 3
_DELIVERIES = {"prolific": letters.by_prolific, "email": letters.by_email}


class Mailing:
    """What a study should have sent by now, set against what it has."""

    def __init__(self, lab: Lab, tx: Transaction, study: Study) -> None:
        self.study, self.file, self.now = study, lab.file(tx, study), lab.clock()
        self.due = people_due(tx, study, self.file, self.now)
        self._can_mail = letters.can_mail(lab)
        self._published = prolific_account.published_waves(tx, study.id)
        self._sent_at: dict[tuple[int, int, int, str], datetime | None] = {}
        self._failed: set[tuple[int, int, int]] = set()
        key = (Invitation.identity_id, Invitation.wave, Invitation.round, Invitation.kind)
        query = select(*key, Invitation.state, Invitation.sent_at).filter_by(study_id=study.id)
        for who, wave, round_, kind, state, sent_at in tx.execute(query) if self.due else ():
            if state == "failed":
                self._failed.add((who, wave, round_))
            else:
                self._sent_at[who, wave, round_, kind] = sent_at

    def route(self, due: Due) -> str:
        """A message that a service refused falls to the researcher, so that nobody is missed."""
        if (due.identity_id, due.wave, due.round) in self._failed:
            return BY_HAND
        if due.platform == Prolific.name and due.wave in self._published:
            return "prolific"
        return "email" if due.email and self._can_mail else BY_HAND

    def outstanding(self) -> Iterator[tuple[Due, str]]:
        """Each person with the kind of message that they are owed and that is not on its way."""
        for due in self.due:
            invite = (due.identity_id, due.wave, due.round, "invite")
            remind = (due.identity_id, due.wave, due.round, "remind")
            if invite not in self._sent_at:
                if not due.started:
                    yield due, "invite"
            elif remind not in self._sent_at:
                invited_at, remind_at = self._sent_at[invite], _reminder_time(self.file, due)
                # An invitation that came late, as after downtime, is its own reminder.
                if invited_at and remind_at and invited_at < remind_at <= self.now:
                    yield due, "remind"

    def row(self, due: Due, kind: str) -> dict[str, Any]:
        key = {"identity_id": due.identity_id, "wave": due.wave, "kind": kind, "round": due.round}
        return key | {"study_id": self.study.id, "route": self.route(due), "not_before": self.now}


def _reminder_time(file: StudyFile, due: Due) -> datetime | None:
    if due.window is None or not file.recruitment.reminder_hours:
        return None
    half = (due.window.closes_at - due.window.opens_at) / 2
    return due.window.closes_at - min(half, timedelta(hours=file.recruitment.reminder_hours))


def plan(lab: Lab, study: Study) -> None:
    """The table's key makes a second row for one message impossible, on any replica."""
    with lab.db.read() as tx:
        mailing = Mailing(lab, tx, study)
    rows = [mailing.row(due, kind) | {"state": "pending"} for due, kind in mailing.outstanding()]
    if automatic := [row for row in rows if row["route"] != BY_HAND]:
        # In one order everywhere, or two replicas could each wait for a row of the other's.
        automatic.sort(key=lambda row: (row["identity_id"], row["wave"]))
        with lab.db.writing() as connection:
            connection.execute(lab.db.insert_new(Invitation), automatic)


def send_pending(lab: Lab, study: Study, stopping: Callable[[], bool]) -> None:
    """A row whose sender died is taken up again once its lease has run out."""
    ready = Invitation.state.in_(("pending", "sending")) & (Invitation.not_before <= lab.clock())
    ready &= Invitation.study_id == study.id
    with lab.db.read() as tx:
        query = select(Invitation.id, Invitation.route).where(ready)
        rows = tx.execute(query.order_by(Invitation.not_before, Invitation.id)).all()
    failures: Counter[str] = Counter()
    for row_id, route in rows:
        if stopping() or failures[route] >= _FAILURES_IN_A_ROW:
            continue
        claim = update(Invitation).filter_by(id=row_id).where(ready).returning(Invitation)
        lease = {"state": "sending", "not_before": lab.clock() + _LEASE}
        with lab.db.write() as tx:
            row = tx.scalar(claim.values(attempts=Invitation.attempts + 1, **lease))
        if row:
            postponed = _send(lab, study.name, row) == "pending"
            failures[route] = failures[route] + 1 if postponed else 0


def _send(lab: Lab, name: str, row: Invitation) -> str | None:
    """Gives the row's state afterwards, or None if the person is no longer due."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file = lab.file(tx, study)
        still = people_due(tx, study, file, lab.clock(), wave=row.wave, identity_id=row.identity_id)
    due = next((each for each in still if each.round == row.round), None)
    if due is None:
        with lab.db.writing() as connection:
            connection.execute(delete(Invitation).filter_by(id=row.id, attempts=row.attempts))
        return None
    change = update(Invitation).filter_by(id=row.id)
    try:
        _DELIVERIES[row.route](lab, study, file, due, row.kind)
        state, change = "sent", change.values(sent_at=lab.clock(), error="")
    except Refusal as failure:
        passing = isinstance(failure, ServiceFailure) and failure.fate != "refused"
        state = "pending" if passing else "failed"
        wait = min(_LONGEST_WAIT, timedelta(minutes=2 ** min(row.attempts - 1, 10)))
        # IDs and addresses live in one table only.
        error = re.sub(re.escape(due.email or due.platform_id), "…", str(failure), flags=re.I)
        # If our lease ran out, another replica may have sent it since.
        change = change.filter_by(attempts=row.attempts)
        change = change.values(error=error, not_before=lab.clock() + wait)
    with lab.db.writing() as connection:
        connection.execute(change.values(state=state))
    return state


def retry_failed(lab: Lab, name: str) -> None:
    with lab.db.write() as tx:
        study = find_study(tx, name)
        failed = update(Invitation).filter_by(study_id=study.id)
        failed = failed.where(Invitation.state.in_(("failed", "pending")))
        tx.execute(failed.values(state="pending", not_before=lab.clock()))
        audit.record(lab, tx, "retried failed invitations", study)


def mark_sent(lab: Lab, name: str, wave: int, kind: str, identity_ids: Collection[int]) -> None:
    """For a list that the researcher pasted. Whoever fell due since then stays on the list."""
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        mailing = Mailing(lab, tx, study)
        rows = [
            mailing.row(due, kind) | {"route": BY_HAND, "state": "sent", "sent_at": mailing.now}
            for due, owed in mailing.outstanding()
            if (due.wave, owed) == (wave, kind) and due.identity_id in identity_ids
        ]
        if rows:
            failed = delete(Invitation).filter_by(wave=wave, kind=kind, state="failed")
            tx.execute(failed.where(Invitation.identity_id.in_(r["identity_id"] for r in rows)))
            tx.execute(lab.db.insert_new(Invitation), rows)
            audit.record(lab, tx, f"marked a list as sent ({kind})", study, f"{len(rows)} people")
