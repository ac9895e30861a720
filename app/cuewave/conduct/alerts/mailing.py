"""Telling researchers that there is an alert. The message says nothing of whose or which."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import ColumnElement, select, update

from cuewave.conduct.alerts.resolving import REAL_AND_OPEN
from cuewave.conduct.invitations.sending import LEASE, after_failure
from cuewave.conduct.lab import Lab
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.platforms import mail
from cuewave.platforms.failure import Fate, ServiceFailure
from cuewave.store import gate
from cuewave.store.alerts import AlertMail, RaisedAlert
from cuewave.store.sessions import Session
from cuewave.store.states import InvitationState as State
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

_MOST_IN_ONE = 500


def send_alerts(lab: Lab, study: Study, stopping: Callable[[], bool] = lambda: False) -> None:
    """An address gets one message for all that are waiting, so a flood of alerts is not one of
    mail. The recipients are the study's present ones, so a corrected address is told too."""
    with lab.db.read() as tx:
        file = lab.file(tx, study)
        if not file.alert_recipients:
            return
        query = select(RaisedAlert.id, RaisedAlert.name, AlertMail).join_from(RaisedAlert, Session)
        query = query.outerjoin_from(RaisedAlert, AlertMail).where(
            REAL_AND_OPEN, RaisedAlert.study_id == study.id
        )
        rows = tx.execute(query).all()
    now, names = lab.clock(), {alert_id: name for alert_id, name, _ in rows}
    known = {(each.alert_id, each.address): each for *_, each in rows if each}
    if died := {
        a for (a, _), m in known.items() if m.state == State.SENDING and m.not_before <= now
    }:
        lost = AlertMail.alert_id.in_(died) & (AlertMail.not_before <= now)
        _record(lab, study, lost, State.UNKNOWN, "The server stopped while sending it.")
    for address in sorted(file.alert_recipients):
        # A session can raise an alert that the study has lost since. Everyone is told of that.
        others = {alert.name for alert in file.alerts if address not in alert.email}
        due = [
            alert_id
            for alert_id, name in names.items()
            for earlier in [known.get((alert_id, address))]
            if name not in others
            and (not earlier or (earlier.state == State.PENDING and earlier.not_before <= now))
        ]
        if due and not stopping():
            _send(lab, study, file, address, due[:_MOST_IN_ONE])


def _send(lab: Lab, study: Study, file: StudyFile, address: str, due: list[int]) -> None:
    now = lab.clock()
    ours = (AlertMail.address == address) & AlertMail.alert_id.in_(due)
    with lab.db.write() as tx:
        # One may have been dealt with, or erased, since it was read.
        still = select(RaisedAlert.id).join(Session).where(REAL_AND_OPEN, RaisedAlert.id.in_(due))
        locked = still.order_by(RaisedAlert.id).with_for_update(of=RaisedAlert)
        if not (alert_ids := tx.scalars(locked).all()):
            return
        new = {"address": address, "state": State.PENDING, "not_before": now}
        tx.execute(lab.db.insert_new(AlertMail), [new | {"alert_id": each} for each in alert_ids])
        claim = update(AlertMail).where(ours, AlertMail.alert_id.in_(alert_ids))
        claim = claim.where(AlertMail.state == State.PENDING, AlertMail.not_before <= now)
        claim = claim.values(
            state=State.SENDING, attempts=AlertMail.attempts + 1, not_before=now + LEASE
        )
        attempts = tx.scalars(claim.returning(AlertMail.attempts)).all()
    if not attempts:
        return
    claimed = ours & (AlertMail.not_before == now + LEASE)
    try:
        _deliver(lab, study, file, address, len(attempts))
    except Refusal as failure:
        fate: Fate = failure.fate if isinstance(failure, ServiceFailure) else "refused"
        state, wait, error = after_failure(fate, min(attempts), str(failure))
        _record(lab, study, claimed, state, error, wait)
    except Exception:
        _record(lab, study, claimed, State.UNKNOWN, "cuewave failed while sending it.")
        raise
    else:
        _record(lab, study, claimed, State.SENT)


def _deliver(lab: Lab, study: Study, file: StudyFile, address: str, count: int) -> None:
    if not mail.is_set_up(lab.settings):
        raise Refusal("The server is no longer set up to send e-mail.")
    root = (lab.settings.public_url or "").rstrip("/")
    text = (
        f'The study "{study.name}" has {count_of(count, "new alert", "new alerts")}. Sign in to '
        f"see more, and to record what you did:\n\n{root}/admin/studies/{study.name}/alerts\n\n"
        "You get this because the study's file names your address under [[alerts]].\n"
    )
    message = mail.compose(
        lab.settings,
        to=address,
        reply_to=file.contact.email,
        subject=f"Alert: {study.name}",
        text=text,
    )
    mail.send(lab.settings, message)


def _record(
    lab: Lab,
    study: Study,
    which: ColumnElement[bool],
    state: State,
    error: str = "",
    wait: timedelta = timedelta(),
) -> None:
    change = update(AlertMail).where(which, AlertMail.state == State.SENDING)
    with lab.db.write() as tx:
        error = gate.clean(tx, study.id, error)
        change = change.values(state=state, error=error, not_before=lab.clock() + wait)
        tx.connection().execute(change)
