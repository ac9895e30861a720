"""Handing planned messages to a platform or a mail server. None that may have gone goes again."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import ColumnElement, Update, delete, exists, select, update

from cuewave.conduct.invitations import messages
from cuewave.conduct.invitations.due import people_due
from cuewave.conduct.invitations.planning import Mailing
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific import published
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.errors import Refusal
from cuewave.platforms.failure import Fate, SenderRefused, ServiceFailure
from cuewave.store import gate
from cuewave.store.invitations import Invitation
from cuewave.store.states import InvitationKind, InvitationRoute
from cuewave.store.states import InvitationState as State
from cuewave.store.studies import Study

LEASE = timedelta(minutes=10)
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(minutes=1), timedelta(minutes=30)
# They span about two hours, which leaves the researcher most of the window.
_MOST_ATTEMPTS = 9
# A service that is down takes a whole time-out for each message, which would hold up the rest.
_FAILURES_IN_A_ROW = 3


def send_pending(lab: Lab, study: Study, stopping: Callable[[], bool]) -> None:
    _doubt_unrecorded(lab, study)
    ready = (Invitation.state == State.PENDING) & (Invitation.not_before <= lab.clock())
    ready &= Invitation.study_id == study.id
    with lab.db.read() as tx:
        query = select(Invitation.id, Invitation.route).where(ready)
        rows = tx.execute(query.order_by(Invitation.not_before, Invitation.id)).all()
    failures: Counter[InvitationRoute] = Counter()
    for row_id, route in rows:
        if stopping() or failures[route] >= _FAILURES_IN_A_ROW:
            continue
        claim = update(Invitation).filter_by(id=row_id).where(ready).returning(Invitation)
        claim = claim.values(state=State.SENDING, attempts=Invitation.attempts + 1)
        with lab.db.write() as tx:
            row = tx.scalar(claim.values(attempted_at=lab.clock(), not_before=lab.clock() + LEASE))
        if row is None:
            continue
        try:
            _send(lab, study.name, row)
            failures[route] = 0
        except Refusal as failure:
            fate = failure.fate if isinstance(failure, ServiceFailure) else "refused"
            _record_failure(lab, row, fate, str(failure))
            failures[route] = 0 if fate == "refused" else failures[route] + 1
            others = update(Invitation).filter_by(route=route).where(ready)
            if isinstance(failure, SenderRefused):
                # Trying each of them with a wrong password could get the account locked.
                _change(lab, row.study_id, others.values(state=State.FAILED), str(failure))
            elif fate == "unknown" and failures[route] == _FAILURES_IN_A_ROW:
                # Or a bad quarter of an hour would leave every message in doubt.
                _change(lab, row.study_id, others.values(not_before=lab.clock() + LEASE))
        except Exception:
            _record_failure(lab, row, "unknown", "cuewave failed while sending it.")
            raise


def _send(lab: Lab, name: str, row: Invitation) -> None:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file = lab.file(tx, study)
        still = people_due(tx, study, file, lab.clock(), wave=row.wave, identity_id=row.identity_id)
    due = next((each for each in still if each.round == row.round), None)
    if due is None or (due.started and row.kind == InvitationKind.INVITE):
        with lab.db.writing() as connection:
            connection.execute(delete(Invitation).where(_this_attempt(row)))
        return
    deliver = messages.by_email if row.route == InvitationRoute.EMAIL else messages.by_platform
    deliver(lab, study, file, due, row.kind)
    sent = update(Invitation).where(_this_message(row))
    _change(lab, study.id, sent.values(state=State.SENT, sent_at=lab.clock(), error=""))


def _this_message(row: Invitation) -> ColumnElement[bool]:
    """SQLite gives a deleted row's id to the next."""
    return (Invitation.id == row.id) & (Invitation.attempted_at == row.attempted_at)


def _this_attempt(row: Invitation) -> ColumnElement[bool]:
    """After our lease has run out, the researcher may have decided about it."""
    return _this_message(row) & Invitation.state.in_((State.SENDING, State.UNKNOWN))


def after_failure(fate: Fate, attempts: int, error: str) -> tuple[State, timedelta, str]:
    """A message's state, how long to wait before another try, and what to tell the researcher."""
    state, wait = State.FAILED, timedelta()
    if fate == "unknown":
        state = State.UNKNOWN
    elif fate == "try-later" and attempts < _MOST_ATTEMPTS:
        state = State.PENDING
        wait = min(_LONGEST_WAIT, _SHORTEST_WAIT * 2 ** (attempts - 1))
    elif fate == "try-later":
        error = f"Given up after {attempts} tries. {error}"
    return state, wait, error


def _record_failure(lab: Lab, row: Invitation, fate: Fate, error: str) -> None:
    state, wait, error = after_failure(fate, row.attempts, error)
    change = update(Invitation).where(_this_attempt(row))
    _change(lab, row.study_id, change.values(state=state, not_before=lab.clock() + wait), error)


def _change(lab: Lab, study_id: int, change: Update, error: str = "") -> None:
    with lab.db.write() as tx:
        if error:
            change = change.values(error=gate.clean(tx, study_id, error))
        tx.connection().execute(change)


def _doubt_unrecorded(lab: Lab, study: Study) -> None:
    """Messages whose fate nobody lived to record, or whose record a restore has undone."""
    doubt = update(Invitation).filter_by(study_id=study.id).values(state=State.UNKNOWN)
    died = (Invitation.state == State.SENDING) & (Invitation.not_before <= lab.clock())
    if _has_any(lab, study, died):
        _change(lab, study.id, doubt.where(died), "The server stopped while sending it.")
    if study.restored_at:
        earlier = (Invitation.state == State.PENDING) & (Invitation.not_before < study.restored_at)
        if _has_any(lab, study, earlier):
            doubt = doubt.where(earlier).values(attempted_at=Invitation.not_before)
            _change(lab, study.id, doubt, "It fell due before a backup was restored.")


def _has_any(lab: Lab, study: Study, such: ColumnElement[bool]) -> bool:
    with lab.db.read() as tx:
        return bool(tx.scalar(select(exists().where(Invitation.study_id == study.id, such))))


def look_for_unknown(lab: Lab, study: Study, stopping: Callable[[], bool]) -> None:
    """A message in the person's thread on their platform was sent. Its absence proves nothing."""
    now, unknown = lab.clock(), Invitation.state == State.UNKNOWN
    ready = (Invitation.route != InvitationRoute.EMAIL) & (Invitation.not_before <= now)
    if not _has_any(lab, study, unknown & ready):
        return
    with lab.db.read() as tx:
        mailing = Mailing(lab, tx, study)
    for due, row in mailing.in_trouble(State.UNKNOWN):
        if stopping():
            return
        if row.route == InvitationRoute.EMAIL or row.not_before > now or not row.attempted_at:
            continue
        this = update(Invitation).filter_by(id=row.id, study_id=study.id).where(unknown)
        # Each wait is as long as all before it.
        wait = max(now - row.attempted_at, _SHORTEST_WAIT)
        _change(lab, study.id, this.values(not_before=now + wait))
        text = messages.wording(mailing.file, [due], row.kind)
        try:
            found = published.has_message(lab, study.id, due.platform_id, text, row.attempted_at)
        except Refusal:
            # The message is shown as in doubt already, and the others can wait for the next round.
            return
        if found:
            sent = this.values(state=State.SENT, sent_at=row.attempted_at, error="")
            _change(lab, study.id, sent)
