"""Handing planned messages to Prolific or the mail server. None that may have gone goes again."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Update, delete, select, update

from cuewave.conduct import free_text
from cuewave.conduct.invitations import messages
from cuewave.conduct.invitations.due import people_due
from cuewave.conduct.invitations.planning import Mailing
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.errors import Refusal
from cuewave.platforms.failure import SenderRefused, ServiceFailure
from cuewave.store.invitations import Invitation
from cuewave.store.studies import Study

_LEASE = timedelta(minutes=10)
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(minutes=1), timedelta(minutes=30)
# They span about two hours, which leaves the researcher most of the window.
_MOST_ATTEMPTS = 9
# A service that is down takes a whole time-out for each message, which would hold up the rest.
_FAILURES_IN_A_ROW = 3
_DELIVERIES = {"prolific": messages.by_prolific, "email": messages.by_email}


def send_pending(lab: Lab, study: Study, stopping: Callable[[], bool]) -> None:
    _doubt_unrecorded(lab, study)
    ready = (Invitation.state == "pending") & (Invitation.not_before <= lab.clock())
    ready &= Invitation.study_id == study.id
    with lab.db.read() as tx:
        query = select(Invitation.id, Invitation.route).where(ready)
        rows = tx.execute(query.order_by(Invitation.not_before, Invitation.id)).all()
    failures: Counter[str] = Counter()
    for row_id, route in rows:
        if stopping() or failures[route] >= _FAILURES_IN_A_ROW:
            continue
        claim = update(Invitation).filter_by(id=row_id).where(ready).returning(Invitation)
        lease = {
            "state": "sending",
            "attempted_at": lab.clock(),
            "not_before": lab.clock() + _LEASE,
        }
        with lab.db.write() as tx:
            row = tx.scalar(claim.values(attempts=Invitation.attempts + 1, **lease))
        if row is None:
            continue
        try:
            _send(lab, study.name, row)
            failures[route] = 0
        except Refusal as failure:
            state = _record_failure(lab, row, failure)
            failures[route] = 0 if _fate(failure) == "refused" else failures[route] + 1
            others = update(Invitation).filter_by(route=route).where(ready)
            if isinstance(failure, SenderRefused):
                # Trying each of them with a wrong password could get the account locked.
                _change(lab, row.study_id, others, state="failed", error=str(failure))
            elif state == "unknown" and failures[route] == _FAILURES_IN_A_ROW:
                # Or a bad quarter of an hour would leave every message in doubt.
                _change(lab, row.study_id, others, not_before=lab.clock() + _LEASE)
        except Exception:
            _record_failure(lab, row, ServiceFailure("unknown", "cuewave failed while sending it"))
            raise


def _send(lab: Lab, name: str, row: Invitation) -> None:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file = lab.file(tx, study)
        still = people_due(tx, study, file, lab.clock(), wave=row.wave, identity_id=row.identity_id)
    due = next((each for each in still if each.round == row.round), None)
    if due is None or (due.started and row.kind == "invite"):
        with lab.db.writing() as connection:
            connection.execute(delete(Invitation).where(_this_attempt(row)))
        return
    _DELIVERIES[row.route](lab, study, file, due, row.kind)
    sent = update(Invitation).where(_this_message(row))
    _change(lab, study.id, sent, state="sent", sent_at=lab.clock(), error="")


def _this_message(row: Invitation) -> ColumnElement[bool]:
    """SQLite gives a deleted row's id to the next."""
    return (Invitation.id == row.id) & (Invitation.attempted_at == row.attempted_at)


def _this_attempt(row: Invitation) -> ColumnElement[bool]:
    """After our lease has run out, the researcher may have decided about it."""
    return _this_message(row) & Invitation.state.in_(("sending", "unknown"))


def _fate(failure: Refusal) -> str:
    return failure.fate if isinstance(failure, ServiceFailure) else "refused"


def _record_failure(lab: Lab, row: Invitation, failure: Refusal) -> str:
    state, error, wait = "failed", str(failure), timedelta()
    if _fate(failure) == "unknown":
        state = "unknown"
    elif _fate(failure) == "try-later" and row.attempts < _MOST_ATTEMPTS:
        state, wait = "pending", min(_LONGEST_WAIT, _SHORTEST_WAIT * 2 ** (row.attempts - 1))
    elif _fate(failure) == "try-later":
        error = f"Given up after {row.attempts} tries. {error}"
    change = update(Invitation).where(_this_attempt(row))
    _change(lab, row.study_id, change, state=state, error=error, not_before=lab.clock() + wait)
    return state


def _change(lab: Lab, study_id: int, rows: Update, **values: Any) -> None:
    with lab.db.write() as tx:
        if values.get("error"):
            values["error"] = free_text.clean(tx, study_id, values["error"])
        tx.connection().execute(rows.values(values))


def _doubt_unrecorded(lab: Lab, study: Study) -> None:
    """Messages whose fate nobody lived to record, or whose record a restore has undone."""
    died = (Invitation.state == "sending") & (Invitation.not_before <= lab.clock())
    doubts: list[tuple[ColumnElement[bool], dict[str, Any]]] = [
        (died, {"error": "The server stopped while sending it."})
    ]
    if study.restored_at:
        earlier = (Invitation.state == "pending") & (Invitation.not_before < study.restored_at)
        why = "It fell due before a backup was restored."
        doubts.append((earlier, {"error": why, "attempted_at": Invitation.not_before}))
    for which, values in doubts:
        ours = which & (Invitation.study_id == study.id)
        with lab.db.read() as tx:
            found = tx.scalar(select(Invitation.id).where(ours).limit(1))
        if found:
            _change(lab, study.id, update(Invitation).where(ours), state="unknown", **values)


def look_for_unknown(lab: Lab, study: Study, stopping: Callable[[], bool]) -> None:
    """A message in the person's thread on Prolific was sent. Its absence proves nothing."""
    now = lab.clock()
    unknown = (Invitation.study_id == study.id) & (Invitation.state == "unknown")
    ready = unknown & (Invitation.route == "prolific") & (Invitation.not_before <= now)
    with lab.db.read() as tx:
        if not tx.scalar(select(Invitation.id).where(ready).limit(1)):
            return
        mailing = Mailing(lab, tx, study)
    doubtful = [
        (due, row)
        for due, row in mailing.in_trouble("unknown")
        if row.route == "prolific" and row.not_before <= now
    ]
    for due, row in doubtful:
        if stopping():
            return
        this = update(Invitation).filter_by(id=row.id).where(unknown)
        # Each wait is as long as all before it.
        _change(lab, study.id, this, not_before=now + max(now - row.attempted_at, _SHORTEST_WAIT))
        text = messages.wording(mailing.file, [due], row.kind)
        try:
            found = messages.is_in_thread(lab, study, due, text, row.attempted_at)
        except Refusal:
            # The message is shown as in doubt already, and the others can wait for the next round.
            return
        if found:
            _change(lab, study.id, this, state="sent", sent_at=row.attempted_at, error="")
