"""A study's amendments: those that were made, and the one that is proposed."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.store.base import unstored_copy
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort
from cuewave.store.studies import Amendment, Study
from cuewave.study.amendable import Amending

IS_MADE = Amendment.made_at.is_not(None)
_ONLY_WORDING = "Changed wording, or settings that are no part of the design"


def made(tx: Transaction, study_id: int) -> Sequence[Amendment]:
    """In order, so that the first is amendment 1."""
    query = select(Amendment).filter_by(study_id=study_id).where(IS_MADE)
    return tx.scalars(query.order_by(Amendment.version)).all()


def proposed(tx: Transaction, study: Study) -> Amendment | None:
    """Any save gets a higher number, and so overtakes it."""
    query = select(Amendment).filter_by(study_id=study.id, dropped=False)
    return tx.scalar(query.where(Amendment.version > study.version))


def as_amended(study: Study, amendment: Amendment) -> Study:
    """For reading, checking and piloting a proposal as the study itself would be."""
    return unstored_copy(study, version=amendment.version)


def never_in_force(tx: Transaction, study: Study) -> set[int]:
    query = select(Amendment.version).filter_by(study_id=study.id).where(~IS_MADE)
    return set(tx.scalars(query))


def first_to_have(tx: Transaction, study_id: int, wave: int) -> Amendment | None:
    """For a wave that the launch did not have, the amendment that added it."""
    return next((each for each in made(tx, study_id) if each.waves >= wave), None)


def latest_correction(tx: Transaction, study_id: int) -> int:
    """The version whose rules and measures hold for all earlier sessions too, or 0."""
    query = select(func.max(Amendment.version)).filter_by(study_id=study_id, rejudges=True)
    return tx.scalar(query.where(IS_MADE)) or 0


def add(
    tx: Transaction, study: Study, version: int, found: Amending, reason: str = ""
) -> Amendment:
    amendment = Amendment(study_id=study.id, version=version, reason=reason)
    amendment.changes = "\n".join(found.summary) or _ONLY_WORDING
    amendment.waves, amendment.rejudges = len(found.after.waves), found.rejudges
    tx.add(amendment)
    return amendment


def mark_made(lab: Lab, tx: Transaction, study: Study, amendment: Amendment) -> int:
    """Gives its number."""
    amendment.made_at = lab.clock()
    number = len(made(tx, study.id))
    detail = f"amendment {number}, version {amendment.version}: {amendment.reason}"
    audit.record(lab, tx, "amended the study", study, detail.removesuffix(": "))
    return number


@dataclass(frozen=True)
class Tally:
    sessions: int
    included: int

    def __str__(self) -> str:
        return f"{self.sessions:,} ({self.included:,} included)"


@dataclass(frozen=True)
class Listed:
    number: int
    amendment: Amendment
    before: Tally
    after: Tally

    @property
    def changes(self) -> list[str]:
        return self.amendment.changes.split("\n")

    def __str__(self) -> str:
        reason = self.amendment.reason or "saved without a reason"
        return (
            f"Amendment {self.number}, {self.amendment.made_at:%-d %b %Y} ({reason}): "
            f"{'. '.join(self.changes)}. Sessions: {self.before} before, {self.after} after."
        )


def listed(
    tx: Transaction, study: Study, cohorts: Sequence[Cohort] = (Cohort.REAL,)
) -> list[Listed]:
    """Each with the sessions begun before and after it, as the `sessions` table has them."""
    if not (amendments := made(tx, study.id)):
        return []
    query = (
        select(Session.version, func.count(), func.count().filter(SESSION_INCLUDED))
        .join(Participant)
        .where(Session.study_id == study.id, Session.cohort.in_(cohorts), ~Participant.data_deleted)
    )
    counts = tx.execute(query.group_by(Session.version)).all()

    def tally(amendment: Amendment, *, after: bool) -> Tally:
        rows = [row for row in counts if (row.version >= amendment.version) == after]
        return Tally(sum(row[1] for row in rows), sum(row[2] for row in rows))

    return [
        Listed(number, each, tally(each, after=False), tally(each, after=True))
        for number, each in enumerate(amendments, 1)
    ]
