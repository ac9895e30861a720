"""The one transaction that ends a session: verdicts, ledger, finish."""

from datetime import datetime

from sqlalchemy import delete, select

from cuewave.conduct.amendments import rejudging
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import ledger
from cuewave.conduct.sessions import plans, standing
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.verdicts import verdicts_of
from cuewave.store.database import Transaction
from cuewave.store.invitations import Invitation
from cuewave.store.people import Extension, Identity, Participant
from cuewave.store.states import Cohort, SessionStatus
from cuewave.store.studies import Study


def finish(lab: Lab, record: SessionRecord, now: datetime) -> None:
    session, person = record.session, record.session.participant
    session.status = SessionStatus.FINISHED
    session.finished_at = session.last_seen_at = now
    if session.wave == 1 and person.anchor_at is None:
        person.anchor_at = now
        if session.sitting > 1:
            _forget_follow_ups(record.tx, person)
    # Its first verdicts and its pay follow from the version that it began with.
    if correction := rejudging.correction_since(lab, record):
        rejudging.measure_as_begun(lab, record)
    else:
        record.earlier_facts = rejudging.corrected_past(lab, record.tx, session, record.file)
    judgements, verdicts = verdicts_of(record)
    record.tx.add_all(verdicts)
    ledger.credit_finished(record, now, [each.rule.name for each in judgements if each.holds_bonus])
    if correction:
        rejudging.judge_again(correction, record.tx, session)
    standing.review(record.tx, person)
    # An amendment may have added a wave since it began.
    study, is_real = record.tx.get_one(Study, session.study_id), session.cohort == Cohort.REAL
    file = lab.file(record.tx, study) if is_real else record.file
    plans.review_waves(
        record.tx, file, person, rejudging.corrected_past(lab, record.tx, session, file)
    )


def _forget_follow_ups(tx: Transaction, person: Participant) -> None:
    """After a void they count from the new day 0, with new dates and new invitations."""
    tx.execute(delete(Extension).filter_by(participant_id=person.id))
    theirs = select(Identity.id).filter_by(participant_id=person.id)
    tx.execute(delete(Invitation).where(Invitation.identity_id.in_(theirs), Invitation.wave > 1))
