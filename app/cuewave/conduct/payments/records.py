"""Keeping what a platform says about each person and wave, and acting on it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import func, insert, select, update

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import payable
from cuewave.conduct.payments.payable import (
    ABSENT,
    APPROVED,
    LISTED,
    SCREENED_OUT,
    TOO_NEW,
    UNCLEAR,
)
from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.sessions import standing
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.identifiers import matching_form
from cuewave.core.words import count_of
from cuewave.errors import NotFound, Refusal
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import Submission
from cuewave.store.database import Transaction
from cuewave.store.payments import APPROVAL, LedgerRow, PlatformRecord
from cuewave.store.people import REAL, Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study

_UNPAID_FIRST = (*payable.ENDED_UNPAID, UNCLEAR, *payable.UNDER_WAY, SCREENED_OUT)


@dataclass(frozen=True)
class Visitor:
    """Someone who began a wave by a Prolific link."""

    identity: Identity
    person_id: int
    subject: str
    sessions: list[Session]

    @property
    def finished_at(self) -> datetime | None:
        return next((each.finished_at for each in self.sessions if each.status == "finished"), None)


@dataclass(frozen=True)
class Listing:
    """Prolific's submissions for one wave."""

    submissions: Sequence[Submission]
    read_at: datetime
    complete_to: datetime | None
    """A session that began by then would be among them. A file may be far older than its upload."""

    @cached_property
    def by_person(self) -> dict[str, Submission]:
        """Of one person's several submissions, the one that is nearest to paying speaks."""
        order = (*_UNPAID_FIRST, *payable.SUBMITTED)
        ranked = sorted(self.submissions, key=lambda each: order.index(_status(each)))
        return {matching_form(each.participant_id): each for each in ranked}

    def status_of(self, visitor: Visitor) -> str:
        if submission := self.by_person.get(visitor.identity.match):
            return _status(submission)
        covered = self.complete_to and visitor.sessions[0].started_at <= self.complete_to
        return ABSENT if covered else TOO_NEW


def _status(submission: Submission) -> str:
    return submission.status if submission.status in payable.PROLIFIC_STATUSES else UNCLEAR


def visitors(tx: Transaction, study: Study, wave: int) -> list[Visitor]:
    query = (
        select(Identity, Session, Participant.subject)
        .join(Participant, Participant.id == Identity.participant_id)
        .join(Session, Session.participant_id == Participant.id)
        .where(Identity.study_id == study.id, Identity.platform == Prolific.name)
        .where(Session.wave == wave, Session.cohort == REAL)
        .order_by(Session.id)
    )
    found: dict[int, Visitor] = {}
    for identity, session, subject in tx.execute(query):
        visitor = Visitor(identity, session.participant_id, subject, [])
        found.setdefault(identity.id, visitor).sessions.append(session)
    return list(found.values())


def last_compared(tx: Transaction, study: Study) -> dict[int, datetime]:
    """By wave, when Prolific last said anything."""
    query = select(PlatformRecord.wave, func.max(PlatformRecord.seen_at))
    query = query.filter_by(study_id=study.id, outdated=False).where(
        PlatformRecord.status != LISTED
    )
    return dict(tx.execute(query.group_by(PlatformRecord.wave).order_by(PlatformRecord.wave)).all())


def refresh(lab: Lab, name: str, wave: int) -> Listing | None:
    """Asks the API. None if this wave has no study of ours on Prolific."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        remote = prolific_account.published_waves(tx, study.id).get(wave)
    if remote is None:
        return None
    asked_at = lab.clock()
    with prolific_account.client(lab, study.id) as api:
        listing = Listing(api.submissions(remote.study_id), asked_at, asked_at)
    keep(lab, name, wave, listing, from_file=False)
    return listing


def keep(lab: Lab, name: str, wave: int, listing: Listing, *, from_file: bool) -> set[int]:
    """Gives the people about whom something newer was known already."""
    with lab.db.read() as tx:
        ours = visitors(tx, find_study(tx, name), wave)
    said = {visitor.person_id: listing.status_of(visitor) for visitor in ours}
    if not from_file:
        said = {person: status for person, status in said.items() if status != TOO_NEW}
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        taken = _store(tx, study, wave, said, listing.read_at, from_file)
        _judge_approvals(tx, study, wave)
        # Any wave, as an ID that is verified in one is verified in all.
        doubted = (LedgerRow.wave == wave) | LedgerRow.unverified
        payable.review(tx, LedgerRow.study_id == study.id, doubted)
    for visitor in ours:
        if visitor.person_id in taken and (status := said[visitor.person_id]) != TOO_NEW:
            _tell_standing(lab, visitor, known=status != ABSENT)
    return said.keys() - taken


def _store(
    tx: Transaction, study: Study, wave: int, said: dict[int, str], at: datetime, from_file: bool
) -> set[int]:
    """In bulk, as participants' saves may be waiting for the database."""
    stored = select(PlatformRecord.participant_id, PlatformRecord.status, PlatformRecord.seen_at)
    before = {row[0]: row for row in tx.execute(stored.filter_by(study_id=study.id, wave=wave))}
    not_erased = set(tx.scalars(select(Participant.id).filter_by(study_id=study.id)))
    taken = {
        who
        for who in said.keys() & not_erased
        if who not in before
        or (before[who].seen_at <= at and _can_follow(before[who].status, said[who], from_file))
    }
    shared = {"wave": wave, "study_id": study.id, "seen_at": at, "outdated": False}
    for change, people in ((insert, taken - before.keys()), (update, taken & before.keys())):
        if rows := [{"participant_id": who, "status": said[who]} | shared for who in people]:
            tx.execute(change(PlatformRecord), rows)
    for row in tx.scalars(select(LedgerRow).filter_by(study_id=study.id, wave=wave, released=True)):
        row.released = row.participant_id not in taken
    return taken


def _can_follow(old: str, new: str, from_file: bool) -> bool:
    """A submission never vanishes, begins again or is unpaid again, so news that it has is old."""
    if old in (new, TOO_NEW):
        return True
    if new in (ABSENT, TOO_NEW) or old in (APPROVED, SCREENED_OUT):
        return False
    if from_file and old in payable.SUBMITTED:
        return new not in (*payable.UNDER_WAY, "TIMED OUT")
    return not (from_file and old in payable.ENDED_UNPAID and new in payable.UNDER_WAY)


def _judge_approvals(tx: Transaction, study: Study, wave: int) -> None:
    """Sets the batches of approvals that are booked as paid against the records."""
    record = select(PlatformRecord.status == APPROVED).where(
        PlatformRecord.participant_id == LedgerRow.participant_id,
        PlatformRecord.wave == wave,
        PlatformRecord.status.not_in((TOO_NEW, LISTED)),
    )
    booked = update(LedgerRow).filter_by(study_id=study.id, wave=wave, route=APPROVAL, state="paid")
    booked = booked.where(LedgerRow.batch_id.is_not(None), LedgerRow.shown.is_not(True))
    tx.flush()
    tx.connection().execute(booked.values(shown=record.scalar_subquery()))


def _tell_standing(lab: Lab, visitor: Visitor, *, known: bool) -> None:
    if any(session.unknown_to_platform == known for session in visitor.sessions):
        # Its own transaction, as a person is locked before their study. They may be erased by now.
        with suppress(NotFound), lab.db.write() as tx:
            standing.set_known_to_platform(tx, visitor.sessions[0], known)


def verify_ids(lab: Lab, name: str, text: str) -> int:
    """`text` is any list or export from MTurk, Connect or SONA. The IDs in it are real, and it says
    nothing of the others. Gives how many people it named."""
    named = {matching_form(word) for word in re.findall(r"[\w-]+", text)}
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        query = (
            select(Identity.match, LedgerRow.participant_id, LedgerRow.wave)
            .join(LedgerRow, LedgerRow.participant_id == Identity.participant_id)
            .where(Identity.study_id == study.id, Identity.platform != Prolific.name)
            .where(LedgerRow.unverified)
        )
        found = {(person, wave) for match, person, wave in tx.execute(query) if match in named}
        if not found:
            raise Refusal("None of the IDs that wait to be verified is in that list.")
        for person_id, wave in found:
            record = PlatformRecord(participant_id=person_id, wave=wave, study_id=study.id)
            record.status, record.seen_at, record.outdated = LISTED, lab.clock(), False
            tx.merge(record)
        payable.review(tx, LedgerRow.study_id == study.id, LedgerRow.unverified.is_(True))
        count = len({person_id for person_id, _ in found})
        audit.record(lab, tx, "verified IDs", study, count_of(count, "person", "people"))
        return count
