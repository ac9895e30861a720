"""Which parts of a session, and which later waves, are for a person."""

from collections.abc import Callable, Sequence

from cuewave.conduct.sessions.facts import facts_of, finished_sessions
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.standing import sessions_of
from cuewave.parts.conditions import Condition, SessionFacts
from cuewave.parts.form import Form
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.study.model import StudyFile, Wave


def is_given(record: SessionRecord, name: str) -> bool:
    """Call it on reaching a part. It also settles every later part that can be settled, for good,
    so that progress and pay count only what is still to come."""
    session = record.session
    if session.undecided and name not in record.runs:
        # Someone who is screened out is paid their share of the whole, so that must not shrink.
        ahead = not _may_be_screened_out(record)
        for each in [other for other in session.undecided if ahead or other == name]:
            outcome = _outcome(record, each, reached=each == name)
            if isinstance(outcome, bool):
                record.settle(each, given=outcome)
    return name in session.plan


def _may_be_screened_out(record: SessionRecord) -> bool:
    session, file = record.session, record.file
    to_come = (file.parts[name] for name in session.plan if name not in record.runs)
    awaits_group = bool(file.groups) and session.wave == 1 and not session.participant.group
    return awaits_group or any(
        isinstance(part, Form) and any(question.eligible for question in part.questions)
        for part in to_come
    )


def _outcome(record: SessionRecord, name: str, *, reached: bool) -> Condition | bool:
    facts, session, file = record.facts, record.session, record.file

    def is_to_come(test: Condition) -> bool:
        unfinished = (each for each in session.plan if each not in facts.today.measures)
        return test.day_read(facts) == facts.day and bool(test.sources(unfinished, facts))

    condition = file.parts[name].who_gets_it
    outcome = (
        condition.narrowed(facts, lambda t: not reached and is_to_come(t)) if condition else True
    )
    if outcome is True and facts.skipped_ahead:
        # Such a pilot meets conditions that exclude each other, and gets the first of those parts.
        given = (each for each in session.plan if each not in (session.undecided or ()))
        return all(file.go_together(name, each) for each in given if file.parts[each].written_when)
    return outcome


def forget(tx: Transaction, file: StudyFile, person: Participant) -> None:
    """For someone whose answers are deleted, which their parts and waves would give away."""
    person.waves_met = None
    by_answers = {name for name, part in file.parts.items() if part.written_when}
    for session in sessions_of(tx, person) if by_answers else ():
        session.plan = [name for name in session.plan if name not in by_answers]
        session.undecided = None


def review_waves(
    tx: Transaction,
    file: StudyFile,
    person: Participant,
    earlier: Callable[[int], SessionFacts] | None = None,
) -> None:
    """Call it after any change to which of their sessions are finished and stand."""
    if any(wave.when for wave in file.waves) and not person.data_are_gone:
        earlier = earlier or finished_sessions(tx, file, person.id)
        derive_waves(file, person, sessions_of(tx, person), earlier)


def meets(
    file: StudyFile, wave: Wave, person: Participant, earlier: Callable[[int], SessionFacts]
) -> bool:
    """Whether the wave's condition, if it has one, holds by their sessions before it."""
    eve = wave.day - 1
    return not wave.when or bool(
        wave.when.holds(facts_of(file, person, eve, earlier(eve), earlier))
    )


def derive_waves(
    file: StudyFile,
    person: Participant,
    sessions: Sequence[Session],
    earlier: Callable[[int], SessionFacts],
) -> None:
    """A wave that they have begun stays theirs."""
    met = {session.wave for session in sessions}
    met.update(n for n, wave in enumerate(file.waves, 1) if meets(file, wave, person, earlier))
    marks = [str(n if n in met else -n) for n, wave in enumerate(file.waves, 1) if wave.when]
    person.waves_met = ";".join(["", *marks, ""]) if marks else None
