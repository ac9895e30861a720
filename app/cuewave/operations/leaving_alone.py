"""Repeating, in the copy of a backup, the withdrawals and opt-outs that were made since."""

from collections.abc import Iterator

from sqlalchemy import select

from cuewave.conduct.alerts.resolving import REAL_AND_OPEN
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.withdrawal import withdraw_person
from cuewave.core.words import count_of
from cuewave.store.alerts import RaisedAlert
from cuewave.store.database import Transaction
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort
from cuewave.store.studies import Study


def leave_alone(copy: Lab, replaced: Lab) -> list[str]:
    """Gives a sentence for each study in which there were any."""
    report = []
    with replaced.db.read() as now, copy.db.write() as tx:
        for later in now.scalars(select(Study).order_by(Study.name)).all():
            study_id = tx.scalar(select(Study.id).filter_by(salt=later.salt))
            if study_id and (done := list(_repeat(copy, tx, study_id, now, later))):
                report.append(f"{later.name}: {', '.join(done)}.")
    return report


def _repeat(
    copy: Lab, tx: Transaction, study_id: int, now: Transaction, later: Study
) -> Iterator[str]:
    withdrawals = opt_outs = strangers = 0
    links = select(Identity).filter_by(study_id=study_id)
    people = select(Participant).filter_by(study_id=study_id, cohort=Cohort.REAL)

    opted_out = (
        select(Identity).filter_by(study_id=later.id).where(Identity.opted_out_at.is_not(None))
    )
    no_mail = {each: each.opted_out_at for each in now.scalars(opted_out)}
    gone = select(Participant).filter_by(study_id=later.id, cohort=Cohort.REAL)
    gone = gone.where(Participant.withdrawn_at.is_not(None))
    for each, identity in now.execute(gone.outerjoin(Identity).add_columns(Identity)).all():
        if person := tx.scalar(people.filter_by(subject=each.subject, seed=each.seed)):
            if not person.withdrawn_at:
                person.withdrawn_at = each.withdrawn_at
                withdraw_person(copy, tx, person, delete_data=False)
                withdrawals += 1
        elif identity:
            # The backup may have their link as unused, and would invite them to day 0.
            no_mail.setdefault(identity, each.withdrawn_at)

    for identity, since in no_mail.items():
        link = identity.link_key and tx.scalar(links.filter_by(link_key=identity.link_key))
        if not link:
            strangers += 1
        elif not link.opted_out_at:
            link.opted_out_at = since
            opt_outs += 1

    if withdrawals:
        yield f"kept {count_of(withdrawals, 'withdrawal', 'withdrawals')}"
    if opt_outs:
        yield f"kept {count_of(opt_outs, 'opt-out', 'opt-outs')} from e-mail"
    if strangers:
        some = count_of(strangers, "person", "people")
        yield f"the backup lacks {some} whom you must not add again"
    if lost := _lost_alerts(tx, study_id, now, later):
        yield f"the backup lacks these open alerts, which still need you: {', '.join(lost)}"


def _lost_alerts(tx: Transaction, study_id: int, now: Transaction, later: Study) -> list[str]:
    query = select(RaisedAlert.name, Participant.subject, Session.day).join_from(
        RaisedAlert, Session
    )
    query = query.join_from(Session, Participant).order_by(RaisedAlert.id)
    kept = set(tx.execute(query.where(Session.study_id == study_id)).all())
    waiting = now.execute(query.where(Session.study_id == later.id, REAL_AND_OPEN))
    return [f"{row.name} of {row.subject} on day {row.day}" for row in waiting if row not in kept]
