"""What an import makes of one person, worked out in memory. Nothing here writes."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm.attributes import set_committed_value

from cuewave.conduct.sessions import plans, standing
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.verdicts import verdicts_of
from cuewave.errors import Refusal
from cuewave.parts.base import Json
from cuewave.parts.conditions import SessionFacts
from cuewave.parts.task import Recorded
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import PartRun, Session, Verdict
from cuewave.store.staging import StagedSession
from cuewave.store.states import Cohort, SessionStatus
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile
from cuewave.study.rules import Effect, Outcome
from cuewave.study.screening import first_fit


class ImportedPerson:
    def __init__(
        self,
        tx: Transaction,
        study: Study,
        file: StudyFile,
        person: Participant,
        stored: Sequence[Session],
    ) -> None:
        """`tx` is for reading. The parts that are begun in it are never flushed."""
        tx.autoflush = False
        self.tx, self.study, self.file, self.person = tx, study, file, person
        self.sessions = {session.wave: self._load(session) for session in stored}

    def _load(self, session: Session) -> StagedSession:
        set_committed_value(session, "participant", self.person)
        verdicts = self.tx.scalars(select(Verdict).filter_by(session_id=session.id)).all()
        return StagedSession(session, SessionRecord(self.tx, session, self.file).runs, verdicts)

    def _begin(self, wave: int, now: datetime) -> StagedSession:
        planned, study = self.file.wave(wave), self.study
        session = Session(participant=self.person, study_id=study.id, cohort=Cohort.REAL)
        session.wave, session.day, session.sitting = wave, planned.day, 1
        session.plan, session.version = planned.part_names, study.version
        session.status = SessionStatus.PARTIAL
        session.started_at = session.deadline_at = session.last_seen_at = now
        return StagedSession(session)

    def merge(self, wave: int, found: Recorded, now: datetime) -> bool:
        """Adds the parts that the session lacks, and says whether there were any."""
        if wave not in self.sessions:
            self.sessions[wave] = self._begin(wave, now)
        staged = self.sessions[wave]
        record, session = _UnstoredRecord(self, staged), staged.session
        if not (new := _new_parts(record, found)):
            return False
        staged.rows_kept = record.next_seq() - 1 if session.id else 0
        for name in new:
            staged.answers[name] = answers = list(found.answers[name])
            record.supply(name, answers)
            record.conclude(name)
            record.runs[name].measures = record.measures[name] | found.measures.get(name, {})
        if found.complete or session.status == SessionStatus.FINISHED:
            session.status, session.finished_at = SessionStatus.FINISHED, now
            if wave == 1:
                self.person.anchor_at = now
                # Their data exist, so no quota applies and nobody is screened out.
                self.person.group = self.person.group or first_fit(self.file, record.facts).group
            _, staged.verdicts = verdicts_of(record)
        failed = {each.session: _failed(each) for _, each in sorted(self.sessions.items())}
        standing.derive(self.person, list(failed), failed)
        plans.derive_waves(self.file, self.person, list(failed), self.facts_on)
        return True

    def facts_on(self, day: int) -> SessionFacts:
        staged = self.sessions.get(self.file.position_of(day) or 0)
        if not staged or staged.session.status != SessionStatus.FINISHED:
            return SessionFacts()
        record = _UnstoredRecord(self, staged)
        for name, answers in staged.answers.items():
            record.supply(name, list(answers))
        return record.own_facts


def _failed(staged: StagedSession) -> list[Verdict]:
    return [each for each in staged.verdicts if each.outcome == Outcome.FAILED]


def _new_parts(record: SessionRecord, found: Recorded) -> list[str]:
    wave = record.session.wave
    if not (found.has_trials or record.runs):
        # A mistyped subject would otherwise leave its real owner unjudged by the survey rules.
        raise Refusal(
            f"The surveys have session {wave} of {found.subject!r}, and no trial file "
            "does. Add its trials, or correct or remove that row. Nothing was imported."
        )
    for name in found.answers.keys() & record.runs.keys():
        if [a.rows for a in record.answers(name)] != [a.rows for a in found.answers[name]]:
            raise Refusal(
                f"Session {wave} of {found.subject} was imported before, with other "
                f"{name} data. Nothing was imported. Use a new study for the changed files."
            )
    return [name for name in found.answers if name not in record.runs]


class _UnstoredRecord(SessionRecord):
    """Knows the person's parts from memory, where the database may not have them yet."""

    def __init__(self, theirs: ImportedPerson, staged: StagedSession) -> None:
        super().__init__(theirs.tx, staged.session, theirs.file)
        self._staged, self.earlier_facts = staged, theirs.facts_on
        self._others = [each for _, each in sorted(theirs.sessions.items()) if each is not staged]

    @cached_property
    def runs(self) -> dict[str, PartRun]:
        return self._staged.runs

    @cached_property
    def _other_runs(self) -> list[tuple[str, str, Json | None]]:
        def is_sound(staged: StagedSession, run: PartRun) -> bool:
            dropping = (each for each in _failed(staged) if each.effect == Effect.DROP_SESSION)
            return not any(f";{run.name}." in f";{each.measure}" for each in dropping)

        runs = [(staged, run) for staged in self._others for run in staged.runs.values()]
        runs.sort(key=lambda each: is_sound(*each))
        return [(run.name, run.type, run.measures) for _, run in runs]
