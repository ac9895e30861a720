"""Storing published data as real sessions, through the same measures and verdicts."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, insert, select

from cuewave.conduct import audit
from cuewave.conduct.identities import has_tombstone
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import places, standing
from cuewave.conduct.sessions.finishing import store_verdicts
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.identifiers import matching_form
from cuewave.errors import Refusal
from cuewave.parts.base import Answer
from cuewave.parts.registry import tasks
from cuewave.parts.task import Files, Importer, Recorded, Sessions
from cuewave.store.database import Transaction
from cuewave.store.gate import IMPORTED
from cuewave.store.people import Participant
from cuewave.store.sessions import IssuedTrial, Session, StoredResponse, Verdict
from cuewave.store.states import Cohort, SessionStatus
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile
from cuewave.study.rules import Outcome


@dataclass
class Imported:
    people: int = 0
    excluded: int = 0
    erased: int = 0
    """People who were passed over, as they had been erased from the study."""
    sessions_changed: int = 0
    sessions_unchanged: int = 0
    sessions_incomplete: int = 0
    not_evaluated: Sequence[str] = ()
    """Rules whose inputs the files lack."""


def import_published(lab: Lab, name: str, trials: Files, surveys: Files = ()) -> Imported:
    """All or nothing. What is there already is left alone, and must agree with the files."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file, version = lab.file(tx, study), study.version
    recorded = _read(file, trials, surveys)

    result = Imported()
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if study.version != version:
            raise Refusal("The study file was changed during the import. Run it again.")
        known = tx.scalars(select(Participant).filter_by(study_id=study.id, cohort=Cohort.REAL))
        everyone = {matching_form(person.subject): person for person in known}
        people, session_ids = {}, []
        keys = {key for key, _ in recorded}
        erased = {key for key in keys if has_tombstone(lab, tx, [name], IMPORTED, key)}
        result.erased = len(erased)
        for (key, wave), found in sorted(recorded.items()):
            if key in erased:
                continue
            if key not in people:
                people[key] = everyone.get(key) or _new_person(lab, tx, study, found.subject)
            if not people[key].imported or people[key].data_deleted:
                raise Refusal(
                    f"{found.subject} is a participant here already. Nothing was imported."
                )
            record = SessionRecord(tx, _session(lab, tx, study, people[key], wave), file)
            changed = _merge(lab, record, found)
            session_ids.append(record.session.id)
            result.sessions_changed += changed
            result.sessions_unchanged += not changed
            result.sessions_incomplete += record.session.status != SessionStatus.FINISHED
        result.people = len(people)
        result.excluded = sum(person.excluded for person in people.values())
        rules = select(Verdict.rule).distinct().filter_by(outcome=Outcome.NOT_EVALUATED)
        result.not_evaluated = sorted(tx.scalars(rules.where(Verdict.session_id.in_(session_ids))))
        if result.sessions_changed:
            places.recount(tx, study.id, Cohort.REAL)
            audit.record(lab, tx, "imported data", study, f"{result.sessions_changed} sessions")
    return result


def _read(file: StudyFile, trials: Files, surveys: Files) -> Sessions:
    """By the first of the study's tasks that can read the files."""
    file.check_playable()
    waves = [{name: file.parts[name] for name in wave.part_names} for wave in file.waves]
    refusals = []
    for task in (each for each in file.tasks if each.importer):
        importer: Importer = task.load("importer")
        try:
            return importer(waves, trials, surveys)
        except Refusal as refusal:
            refusals.append(str(refusal))
    able = " or ".join(task.name for task in tasks().values() if task.importer)
    raise Refusal(
        "\n".join(refusals) or f"This study has no {able} task, so nothing can be imported."
    )


def _new_person(lab: Lab, tx: Transaction, study: Study, subject: str) -> Participant:
    if len(subject) > 100 or "/" in subject or not subject.isprintable():
        raise Refusal(f"The subject {subject[:100]!r} must be one short line, without a slash.")
    person = Participant(study_id=study.id, cohort=Cohort.REAL, subject=subject, imported=True)
    person.source = IMPORTED
    person.seed, person.cell, person.enrolled_at = "", "", lab.clock()
    tx.add(person)
    tx.flush()
    return person


def _session(lab: Lab, tx: Transaction, study: Study, person: Participant, wave: int) -> Session:
    session = tx.scalar(select(Session).filter_by(participant_id=person.id, wave=wave))
    if session is None:
        planned = lab.file(tx, study).wave(wave)
        session = Session(
            participant=person, study_id=study.id, cohort=Cohort.REAL, wave=wave, sitting=1
        )
        session.day, session.plan, session.version = planned.day, planned.part_names, study.version
        session.status, session.token = SessionStatus.PARTIAL, secrets.token_urlsafe(24)
        session.started_at = session.deadline_at = session.last_seen_at = lab.clock()
        tx.add(session)
        tx.flush()
    return session


def _merge(lab: Lab, record: SessionRecord, found: Recorded) -> bool:
    """Adds the parts that the session lacks, and says whether there were any."""
    session, person = record.session, record.session.participant
    if not (found.has_trials or record.runs):
        # A mistyped subject would otherwise leave its real owner unjudged by the survey rules.
        raise Refusal(
            f"The surveys have session {session.wave} of {found.subject!r}, and no trial file "
            "does. Add its trials, or correct or remove that row. Nothing was imported."
        )
    new = [name for name in found.answers if name not in record.runs]
    for name in found.answers.keys() - new:
        if [a.rows for a in record.answers(name)] != [a.rows for a in found.answers[name]]:
            raise Refusal(
                f"Session {session.wave} of {found.subject} was imported before, with other "
                f"{name} data. Nothing was imported. Use a new study for the changed files."
            )
    for name in new:
        _store(record, name, found.answers[name])
        record.supply(name, found.answers[name])
        record.conclude(name)
        record.runs[name].measures = record.measures[name] | found.measures.get(name, {})
    if new and (found.complete or session.status == SessionStatus.FINISHED):
        session.status, session.finished_at = SessionStatus.FINISHED, lab.clock()
        if session.wave == 1:
            person.anchor_at = session.finished_at
        record.tx.execute(delete(Verdict).filter_by(session_id=session.id))
        store_verdicts(record)
    if new:
        standing.review(record.tx, person, recount=False)
    return bool(new)


def _store(record: SessionRecord, name: str, answers: Sequence[Answer]) -> None:
    connection, session_id = record.tx.connection(), record.session.id
    first = record.next_seq()
    keyed = [
        ({"session_id": session_id, "seq": seq, "part": name, "export": answer.trial.table}, answer)
        for seq, answer in enumerate(answers, first)
    ]
    unshown = {"step": first, "show": {}, "key": {}, "progress": 0}
    trials = [key | unshown | {"kind": answer.trial.kind} for key, answer in keyed]
    connection.execute(insert(IssuedTrial), trials)
    responses = [key | {"tab": 1, "data": {}, "rows": answer.rows} for key, answer in keyed]
    connection.execute(insert(StoredResponse), responses)
