"""Inviting each person once when their window opens, and reminding them once before it closes."""

from collections.abc import Collection, Iterator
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
_LONGEST_WAIT = timedelta(hours=1)
_DELIVERIES = {"prolific": letters.by_prolific, "email": letters.by_email}


class Mailing:
    """What a study should have sent by now, set against what it has."""

    def __init__(self, lab: Lab, tx: Transaction, study: Study) -> None:
        self.study, self.file, self.now = study, lab.file(tx, study), lab.clock()
        self.due = people_due(tx, study, self.file, self.now)
        self._can_mail = bool(lab.settings.smtp_host and lab.settings.public_url)
        remotes = (
            prolific_account.remote_wave(tx, study.id, wave) for wave in {d.wave for d in self.due}
        )
        self._published = {remote.wave for remote in remotes if remote and remote.published_at}
        columns = (Invitation.identity_id, Invitation.wave, Invitation.kind, Invitation.round)
        query = select(*columns, Invitation.sent_at).filter_by(study_id=study.id)
        rows = tx.execute(query) if self.due else ()
        self._sent_at: dict[tuple[Any, ...], datetime | None] = {row[:4]: row[4] for row in rows}

    def route(self, due: Due) -> str:
        if due.platform == Prolific.name and due.wave in self._published:
            return "prolific"
        return "email" if due.email and self._can_mail else BY_HAND

    def outstanding(self) -> Iterator[tuple[Due, str]]:
        """Each person with the kind of message that they are owed and that has no row yet."""
        for due in self.due:
            invite = (due.identity_id, due.wave, "invite", due.round)
            remind = (due.identity_id, due.wave, "remind", due.round)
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
        with lab.db.writing() as connection:
            connection.execute(lab.db.insert_new(Invitation), automatic)


def send_pending(lab: Lab, study: Study) -> None:
    """A row whose sender died is taken up again once its lease has run out."""
    waiting = (Invitation.state.in_(("pending", "sending")), Invitation.not_before <= lab.clock())
    with lab.db.read() as tx:
        query = select(Invitation).filter_by(study_id=study.id).where(*waiting)
        rows = tx.scalars(query.order_by(Invitation.id)).all()
    for row in rows:
        claim = update(Invitation).filter_by(id=row.id, attempts=row.attempts).where(*waiting)
        lease = {
            "state": "sending",
            "not_before": lab.clock() + _LEASE,
            "attempts": row.attempts + 1,
        }
        with lab.db.writing() as connection:
            claimed = connection.execute(claim.values(lease)).rowcount == 1
        if claimed:
            _send(lab, study.name, row)


def _send(lab: Lab, name: str, row: Invitation) -> None:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file = lab.file(tx, study)
        still = people_due(tx, study, file, lab.clock(), row.identity_id)
    due = next((each for each in still if (each.wave, each.round) == (row.wave, row.round)), None)
    if due is None:
        with lab.db.writing() as connection:
            connection.execute(delete(Invitation).filter_by(id=row.id))
        return
    outcome: dict[str, Any] = {"state": "sent", "sent_at": lab.clock(), "error": ""}
    try:
        _DELIVERIES[row.route](lab, study, file, due, row.kind)
    except Refusal as failure:
        final = not isinstance(failure, ServiceFailure) or failure.fate == "refused"
        wait = min(_LONGEST_WAIT, timedelta(minutes=2 ** min(row.attempts, 10)))
        outcome = {"state": "failed" if final else "pending", "error": str(failure)}
        outcome["not_before"] = lab.clock() + wait
    with lab.db.writing() as connection:
        connection.execute(update(Invitation).filter_by(id=row.id).values(outcome))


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
        study = find_study(tx, name)
        mailing = Mailing(lab, tx, study)
        rows = [
            mailing.row(due, kind) | {"route": BY_HAND, "state": "sent", "sent_at": mailing.now}
            for due, owed in mailing.outstanding()
            if (due.wave, owed) == (wave, kind) and due.identity_id in identity_ids
        ]
        if rows:
            tx.execute(lab.db.insert_new(Invitation), rows)
            audit.record(lab, tx, f"marked a list as sent ({kind})", study, f"{len(rows)} people")
