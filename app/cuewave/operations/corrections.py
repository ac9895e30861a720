"""What a researcher can do for one person. Each takes a reason, which the audit log keeps."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from sqlalchemy import delete, select

from cuewave.conduct.identities import identity_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments.corrections import PayCorrection
from cuewave.conduct.sessions import plans, standing, windows
from cuewave.conduct.sessions.locks import lock_participant
from cuewave.conduct.sessions.withdrawal import finish_deleting, withdraw_person
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.words import a_reason
from cuewave.errors import NotFound, Refusal
from cuewave.store import gate
from cuewave.store.database import Transaction
from cuewave.store.invitations import Invitation
from cuewave.store.people import Extension, Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort, Override, SessionStatus, StudyState
from cuewave.store.studies import Study

MAX_EXTENSION_HOURS = 24 * 365
_VERBS = {Override.INCLUDE: "kept", Override.EXCLUDE: "dropped", None: "let the rules decide on"}


def find_participant(tx: Transaction, study: Study, subject: str) -> Participant:
    query = select(Participant).filter_by(study_id=study.id, subject=subject)
    person = tx.scalar(query.order_by(Participant.id).limit(1)) if subject.isprintable() else None
    if person is None:
        raise NotFound(f'"{study.name}" has no participant "{subject}".')
    return person


class Correction(PayCorrection):
    def override(self, decision: Override | None) -> None:
        """None hands the decision back to the rules. Nobody is included without their first
        wave, so including a person takes that back too."""
        self._check_has_data()
        first = next(iter(self._standing().values()), None)
        if first and decision == Override.INCLUDE and first.dropped:
            first.override = Override.INCLUDE
        elif first and decision is None and first.override == self.person.override:
            first.override = None
        self.person.override, self.person.override_reason = decision, decision and self.reason
        action = f"overrode the rules: {decision}" if decision else "removed the override"
        self._review_and_record(action)

    def override_session(self, wave: int, decision: Override | None) -> None:
        """`include` keeps it with all of its parts, whichever rules would drop them."""
        self._check_has_data()
        session = self._standing().get(wave)
        if session is None or session.status != SessionStatus.FINISHED:
            raise Refusal("They have no finished session in that wave.")
        session.override = decision
        self._review_and_record(f"{_VERBS[decision]} day {session.day}")

    def extend(self, wave: int, hours: float) -> None:
        """By so many hours from when the window closes or, if it has closed, from now."""
        if not 0 < hours <= MAX_EXTENSION_HOURS:
            raise Refusal(f"Extend by more than 0 hours and at most {MAX_EXTENSION_HOURS:,}.")
        if (session := self._standing().get(wave)) and session.status == SessionStatus.FINISHED:
            raise Refusal("They have finished that wave. To have them do it again, void it.")
        closes_at = max(self._closing_time(wave), self.lab.clock()) + timedelta(hours=hours)
        self._move_closing(wave, closes_at)
        self._record(f"extended day {self.file.wave(wave).day} by {hours:g} hours")

    def void(self, wave: int) -> None:
        """The session's data are kept, marked as excluded, and the wave can be begun again."""
        session = self._standing().get(wave)
        if session is None:
            raise Refusal("There is no session in that wave to void.")
        if self.person.imported:
            raise Refusal("An imported session can't be run again. Exclude the person instead.")
        study = self.tx.get_one(Study, session.study_id)
        if self.person.cohort == Cohort.REAL and study.state == StudyState.CLOSED:
            raise Refusal(
                "The study is closed, so the wave could not be played again. Reopen the study, or "
                "leave the session out of the analyses instead."
            )
        now = session.voided_at = self.lab.clock()
        session.void_reason = self.reason
        plans.review_waves(self.tx, self.file, self.person)
        if wave > 1 and self.person.anchor_at:
            fresh = windows.closing(self.file.wave(wave), now, self._closing_time(wave))
            self._move_closing(wave, fresh)
        elif not any(later > 1 for later in self._standing()):
            self.person.anchor_at = None
        self._review_and_record(f"voided day {session.day}")

    def undo_void(self, wave: int) -> None:
        sittings = [s for s in standing.sessions_of(self.tx, self.person) if s.wave == wave]
        if not (sittings and sittings[-1].voided_at):
            raise Refusal("A void can be undone only until they begin that wave again.")
        session = sittings[-1]
        if session.status == SessionStatus.ACTIVE and self.person.withdrawn_at:
            raise Refusal("They have withdrawn, so that session can't be taken up again.")
        if identity := identity_of(self.tx, self.person):
            voids = sum(bool(each.voided_at) for each in sittings)
            self.tx.execute(
                delete(Invitation).filter_by(identity_id=identity.id, wave=wave, round=voids)
            )
        session.voided_at = session.void_reason = None
        if wave == 1:
            self.person.anchor_at = self.person.anchor_at or session.finished_at
        self._review_and_record(f"undid the void of day {session.day}")

    def withdraw(self, *, delete_data: bool) -> None:
        withdraw_person(self.lab, self.tx, self.person, delete_data=delete_data)
        self._record("withdrew the person" + " and deleted their data" * delete_data)

    def reinstate(self) -> None:
        """For a withdrawal that the person says was not theirs."""
        person = self.person
        if person.data_are_gone:
            raise Refusal("Their data have been deleted, so they can't be brought back.")
        person.withdrawn_at, person.data_deleted, person.deletion_unconfirmed = None, False, False
        self._review_and_record("undid the withdrawal")

    def _check_has_data(self) -> None:
        if self.person.data_are_gone:
            raise Refusal("Their answers have been deleted, so there is nothing to decide about.")

    def _standing(self) -> dict[int, Session]:
        return standing.standing_sessions(standing.sessions_of(self.tx, self.person))

    def _closing_time(self, wave: int) -> datetime:
        if wave == 1 and (session := self._standing().get(1)) and session.is_active:
            return session.deadline_at
        for window in windows.follow_up_windows(self.tx, self.file, self.person):
            if window.wave == wave:
                return window.closes_at
        raise Refusal("This person has no window for that wave. Follow-ups count from day 0.")

    def _move_closing(self, wave: int, closes_at: datetime) -> None:
        extension = Extension(participant_id=self.person.id, wave=wave, closes_at=closes_at)
        extension.reason = self.reason
        self.tx.merge(extension)
        if (session := self._standing().get(wave)) and session.is_active:
            session.deadline_at = windows.deadline(wave, closes_at)

    def _review_and_record(self, action: str) -> None:
        standing.review(self.tx, self.person)
        plans.review_waves(self.tx, self.file, self.person)
        self._record(action)


@contextmanager
def correcting(lab: Lab, name: str, subject: str, reason: str) -> Iterator[Correction]:
    reason = a_reason(reason)
    with lab.db.write() as tx:
        study = find_study(tx, name)
        person = lock_participant(tx, find_participant(tx, study, subject).id)
        reason = gate.clean(tx, study.id, reason)
        had_data = not person.data_are_gone
        yield Correction(lab, tx, lab.file(tx, study), person, reason)
        deleted = had_data and person.data_are_gone
    if deleted:
        finish_deleting(lab)
