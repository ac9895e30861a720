"""Whom a proposed amendment would affect. Nothing here writes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import func, select

from cuewave.conduct.amendments.rejudging import Measures, Standard, concerned
from cuewave.conduct.sessions import plans, standing, windows
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.verdicts import verdicts_of
from cuewave.core.money import format_amount
from cuewave.core.words import count_of
from cuewave.store.base import unstored_copy
from cuewave.store.batches import batched
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session, Verdict
from cuewave.store.states import Cohort, SessionStatus, StudyState
from cuewave.store.studies import Study
from cuewave.study.launch import cost, estimates
from cuewave.study.model import StudyFile
from cuewave.study.rules import Outcome


@dataclass(frozen=True)
class PersonChange:
    subject: str
    was_included: bool
    is_included: bool
    overridden: bool
    verdicts: tuple[str, ...]

    @property
    def standing(self) -> str:
        word = "included" if self.is_included else "left out"
        if self.is_included != self.was_included:
            return f"becomes {word}"
        return f"stays {word}" + ", and your decision stands" * self.overridden


@dataclass
class MeasureChange:
    renewed: int = 0
    lost: int = 0
    had_a_value: int = 0
    has_a_value: int = 0


@dataclass
class Rejudged:
    sessions: int = 0
    people: list[PersonChange] = field(default_factory=list)
    measures: dict[tuple[str, str], MeasureChange] = field(default_factory=dict)
    """By part and measure."""

    @property
    def taken_in(self) -> int:
        return sum(each.is_included > each.was_included for each in self.people)

    @property
    def left_out(self) -> int:
        return sum(each.is_included < each.was_included for each in self.people)


def rejudged(tx: Transaction, study: Study, standard: Standard, now: datetime) -> Rejudged:
    found, owners = Rejudged(), defaultdict(set)
    query = select(Session.participant_id, Session.id).join(Participant)
    for person_id, session_id in tx.execute(query.where(concerned(study, now))):
        owners[person_id].add(session_id)
    for some in batched(owners):
        people = tx.scalars(select(Participant).where(Participant.id.in_(some))).all()
        sessions, verdicts = defaultdict(list), defaultdict(list)
        theirs = select(Session).where(Session.participant_id.in_(some))
        for session in tx.scalars(theirs.order_by(Session.wave, Session.id)):
            sessions[session.participant_id].append(session)
        stored = select(Verdict).join(Session).where(Session.participant_id.in_(some))
        for verdict in tx.scalars(stored):
            verdicts[verdict.session_id].append(verdict)
        due = [each for one in people for each in sessions[one.id] if each.id in owners[one.id]]
        judged = {
            record.session: _judged(standard, record, found) for record in standard.records(tx, due)
        }
        for person in people:
            old = {session: verdicts[session.id] for session in sessions[person.id]}
            new = {session: judged.get(session, old[session]) for session in old}
            if change := _person_change(person, old, new):
                found.people.append(change)
    found.people.sort(key=lambda each: (each.was_included == each.is_included, each.subject))
    return found


def _judged(standard: Standard, record: SessionRecord, found: Rejudged) -> list[Verdict]:
    measures = standard.measured_again(record)
    _count_measures(standard.file, record.measures, measures, found)
    if record.session.status != SessionStatus.FINISHED:
        return []
    found.sessions += 1
    return verdicts_of(record, record.measures | measures)[1]


def _count_measures(file: StudyFile, old: Measures, new: Measures, found: Rejudged) -> None:
    for part, values in new.items():
        for name in (column.name for column in file.parts[part].measure_columns()):
            count = found.measures.setdefault((part, name), MeasureChange())
            was, now = old[part].get(name), values.get(name)
            count.renewed += now not in (was, None)
            count.lost += was is not None and now is None
            count.had_a_value += was is not None
            count.has_a_value += now is not None


def _person_change(
    person: Participant, old: standing.Failures, new: standing.Failures
) -> PersonChange | None:
    changes = tuple(each for one in old for each in _verdict_changes(one, old[one], new[one]))
    if not changes:
        return None
    failed = {
        unstored_copy(session): [each for each in verdicts if each.outcome == Outcome.FAILED]
        for session, verdicts in new.items()
    }
    standing.derive(after := unstored_copy(person), list(failed), failed)
    overridden = bool(person.override or any(session.override for session in old))
    return PersonChange(person.subject, person.included, after.included, overridden, changes)


def _verdict_changes(
    session: Session, old: Sequence[Verdict], new: Sequence[Verdict]
) -> Iterator[str]:
    """To pass a rule is no different from not being subject to it."""

    def result(verdict: Verdict | None) -> str:
        if verdict is None:
            return "not applied"
        failed = verdict.outcome == Outcome.FAILED
        return f"failed ({verdict.effect})" if failed else verdict.outcome

    before, after = ({each.rule: each for each in verdicts} for verdicts in (old, new))
    for rule in sorted(before.keys() | after.keys()):
        was, now = result(before.get(rule)), result(after.get(rule))
        if was != now and {was, now} != {"not applied", Outcome.PASSED}:
            value = (after.get(rule) or before[rule]).value
            at = "" if value is None else f", at {value:g}"
            yield f"Day {session.day}, {rule}: {was} → {now}{at}"


def about_rejudging(
    tx: Transaction, study: Study, file: StudyFile, found: Rejudged
) -> Iterator[str]:
    counts = select(func.count()).where(Participant.study_id == study.id, Participant.included)
    before = tx.scalars(counts.where(Participant.cohort == Cohort.REAL)).one()
    after, capacity = before + found.taken_in - found.left_out, file.recruitment.capacity
    yield (
        f"{count_of(found.sessions, 'finished session is', 'finished sessions are')} judged again, "
        f"and the first verdicts are kept. Included people: {before:,} now, {after:,} afterwards"
        + (f", for {capacity:,} places." if capacity else ".")
    )
    for (part, name), count in found.measures.items():
        if count.renewed:
            sessions = count_of(count.renewed, "session", "sessions")
            yield f"{part}.{name} gets a new value in {sessions}, from the stored rows."
        if count.lost:
            sessions = count_of(count.lost, "session", "sessions")
            yield f"{part}.{name} loses its value in {sessions}, as the stored rows give none."
    if found.left_out:
        yield "People who become left out free their place, and are invited to no later wave."
    if found.taken_in and file.waves[1:] and study.state != StudyState.CLOSED:
        yield (
            "People who become included are invited to the waves that are still open to them. A "
            "window that has closed can be extended on the person's page."
        )
    yield "Judging again changes no pay. A bonus that is held stays so until you release it."


def about_meanings(before: StudyFile, after: StudyFile) -> Iterator[str]:
    """Methods shows a rule's sentence, which may well name the old threshold."""
    earlier = {rule.name: rule for rule in before.rules_in_force}
    for rule in after.rules_in_force:
        if (old := earlier.get(rule.name, rule)) != rule and old.meaning == rule.meaning != "":
            yield f'Check that the `meaning` of {rule.name} is still true: "{rule.meaning}"'


def about_new_waves(
    tx: Transaction, study: Study, before: StudyFile, standard: Standard, now: datetime
) -> Iterator[str]:
    after, query = standard.file, select(Participant).filter_by(study_id=study.id)
    query = query.filter_by(cohort=Cohort.REAL, included=True, imported=False, withdrawn_at=None)
    people = tx.scalars(query).all() if after.waves[len(before.waves) :] else ()
    added = list(enumerate(estimates(after), 1))[len(before.waves) :]
    for position, each in added:
        anchors = [
            person.anchor_at
            for person in people
            if plans.meets(after, each.wave, person, standard.past(tx, person.id))
        ]
        their = (windows.window_of(position, each.wave, at) for at in anchors if at)
        when = Counter((now >= one.opens_at) + (now >= one.closes_at) for one in their)
        yield (
            f"Day {each.wave.day} pays {format_amount(each.wave.base_pay, after.pay.currency)} for "
            f"about {count_of(each.minutes, 'minute', 'minutes')}. Of the people included now, it "
            f"opens later for {when[0]:,} and is open at once for {when[1]:,}. For {when[2]:,} "
            "its window has passed: they are not invited unless you extend it."
            + f" For {len(people) - len(anchors):,} its condition does not hold, or not yet."
            * bool(each.wave.when)
        )
    if added:
        yield (
            "Earlier participants were told nothing of an added wave, and some that they had "
            "finished. Check that their consent lets you invite them again, or begin the wave "
            "with a consent part. Nobody who withdrew is invited."
        )
        yield "Once it is made, Recruitment has its links and code, and makes its Prolific draft."
        if study.state == StudyState.CLOSED:
            yield "The study is closed, so nobody can begin the wave until you reopen it."


def about_windows(
    tx: Transaction,
    study: Study,
    before: StudyFile,
    after: StudyFile,
    found: Rejudged,
    now: datetime,
) -> Iterator[str]:
    counted = len(after.waves) > len(before.waves)
    for position, (old, new) in enumerate(zip(before.waves[1:], after.waves[1:], strict=False), 2):
        if new.window_hours > old.window_hours:
            finished = select(Session.participant_id).filter_by(study_id=study.id, wave=position)
            query = select(func.count(Participant.id)).filter_by(
                study_id=study.id, cohort=Cohort.REAL, included=True, withdrawn_at=None
            )
            query = query.filter_by(imported=False).where(
                windows.is_open(position, new, now),
                ~windows.is_open(position, old, now),
                Participant.id.not_in(finished.filter_by(status=SessionStatus.FINISHED)),
            )
            people = count_of(tx.scalars(query).one(), "person", "people")
            yield f"Day {new.day} opens again for {people} whose window had closed."
            counted = True
    if counted and (found.taken_in or found.left_out):
        yield (
            "Those counts are from before the correction, which takes in "
            f"{count_of(found.taken_in, 'person', 'people')} and leaves out {found.left_out:,}."
        )


def about_cost(before: StudyFile, after: StudyFile) -> Iterator[str]:
    old, new = cost(before), cost(after)
    if old.one_person != new.one_person:
        in_all = f" All included people cost at most {new.included}." if new.included else ""
        yield f"One person costs at most {new.one_person}, where it was {old.one_person}.{in_all}"
    if any(a.base_pay < b.base_pay for a, b in zip(before.waves, after.waves, strict=False)):
        yield (
            "A raise is for sessions begun from now on. A platform keeps the reward that it "
            "published, so the rest is paid as a bonus."
        )
