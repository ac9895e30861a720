"""What a researcher can do for one person. Each takes a reason, which the audit log keeps."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import delete, select

from cuewave.conduct import places
from cuewave.conduct.finishing import review_exclusion
from cuewave.conduct.identities import identity_of, without_identity
from cuewave.conduct.lab import Lab
from cuewave.conduct.locks import lock_participant
from cuewave.conduct.pay_corrections import PayCorrection
from cuewave.conduct.studies import find_study
from cuewave.conduct.windows import GRACE, follow_up_windows
from cuewave.conduct.withdrawal import withdraw_person
from cuewave.errors import NotFound, Refusal
from cuewave.store.database import Transaction
from cuewave.store.outreach import Invitation
from cuewave.store.people import Extension, Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study

MAX_EXTENSION_HOURS = 24 * 365


def find_participant(tx: Transaction, study: Study, subject: str) -> Participant:
    query = select(Participant).filter_by(study_id=study.id, subject=subject)
    person = tx.scalar(query.order_by(Participant.id).limit(1)) if subject.isprintable() else None
    if person is None:
        raise NotFound(f'"{study.name}" has no participant "{subject}".')
    return person


class Correction(PayCorrection):
    def override(self, decision: Literal["include", "exclude"] | None) -> None:
        """None hands the decision back to the rules."""
        self.person.override, self.person.override_reason = decision, decision and self.reason
        self._review()
        self._record(f"overrode the rules: {decision}" if decision else "removed the override")

    def extend(self, wave: int, hours: float) -> None:
        """By so many hours from when the window closes or, if it has closed, from now."""
        if not 0 < hours <= MAX_EXTENSION_HOURS:
            raise Refusal(f"Extend by more than 0 hours and at most {MAX_EXTENSION_HOURS:,}.")
        if (session := self._standing_session(wave)) and session.status == "finished":
            raise Refusal("They have finished that wave. To have them do it again, void it.")
        closes_at = max(self._closing_time(wave), self.lab.clock()) + timedelta(hours=hours)
        self._move_closing(wave, closes_at)
        self._record(f"extended day {self.file.wave(wave).day} by {hours:g} hours")

    def void(self, wave: int) -> None:
        """The session's data are kept, marked as excluded, and the wave can be begun again."""
        session = self._standing_session(wave)
        if session is None:
            raise Refusal("There is no session in that wave to void.")
        if self.person.imported:
            raise Refusal("An imported session can't be run again. Exclude the person instead.")
        now = session.voided_at = self.lab.clock()
        session.void_reason = self.reason
        if wave > 1 and self.person.anchor_at:
            fresh = now + timedelta(hours=self.file.wave(wave).window_hours)
            self._move_closing(wave, max(fresh, self._closing_time(wave)))
        elif not any(map(self._standing_session, range(2, len(self.file.waves) + 1))):
            self._forget_follow_ups()
        self._review()
        self._record(f"voided day {session.day}")

    def withdraw(self, *, delete_data: bool) -> None:
        withdraw_person(self.lab, self.tx, self.person, delete_data=delete_data)
        self._record("withdrew the person" + " and deleted their data" * delete_data)

    def reinstate(self) -> None:
        """For a withdrawal that the person says was not theirs."""
        person = self.person
        if person.data_deleted and not person.deletion_unconfirmed:
            raise Refusal("Their data have been deleted, so they can't be brought back.")
        person.withdrawn_at, person.data_deleted, person.deletion_unconfirmed = None, False, False
        self._review()
        self._record("undid the withdrawal")

    def _standing_session(self, wave: int) -> Session | None:
        query = select(Session).filter_by(participant_id=self.person.id, wave=wave)
        latest = self.tx.scalar(query.order_by(Session.id.desc()).limit(1))
        return latest if latest and not latest.voided_at else None

    def _forget_follow_ups(self) -> None:
        """They will count from the day 0 that stands, with new dates and new invitations."""
        self.person.anchor_at = None
        self.tx.execute(delete(Extension).filter_by(participant_id=self.person.id))
        if identity := identity_of(self.tx, self.person):
            sent = delete(Invitation).filter_by(identity_id=identity.id)
            self.tx.execute(sent.where(Invitation.wave > 1))

    def _closing_time(self, wave: int) -> datetime:
        if wave == 1 and (session := self._standing_session(1)) and session.status == "active":
            return session.deadline_at
        for window in follow_up_windows(self.tx, self.file, self.person):
            if window.wave == wave:
                return window.closes_at
        raise Refusal("This person has no window for that wave. Follow-ups count from day 0.")

    def _move_closing(self, wave: int, closes_at: datetime) -> None:
        extension = Extension(participant_id=self.person.id, wave=wave, closes_at=closes_at)
        extension.reason = self.reason
        self.tx.merge(extension)
        if (session := self._standing_session(wave)) and session.status == "active":
            session.deadline_at = closes_at + GRACE * (wave > 1)

    def _review(self) -> None:
        review_exclusion(self.tx, self.person)
        places.recount(self.tx, self.person.study_id, self.person.cohort)


@contextmanager
def correcting(lab: Lab, name: str, subject: str, reason: str) -> Iterator[Correction]:
    reason = " ".join(reason.replace("\0", "").split())
    if not 0 < len(reason) <= 1000:
        raise Refusal("Give a reason, in at most 1,000 characters.")
    with lab.db.write() as tx:
        study = find_study(tx, name)
        person = lock_participant(tx, find_participant(tx, study, subject).id)
        # Reasons reach exports and analysts, so who the person is must not be in one.
        reason = without_identity(reason, identity_of(tx, person))
        yield Correction(lab, tx, lab.file(tx, study), person, reason)
