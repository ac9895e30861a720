"""Forgetting one person altogether, or who everyone in a closed study was.

One small transaction decides each. The bulky rows go afterwards, a few at a time, and the scheduler
finishes what was interrupted.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import ColumnElement, delete, func, select, update

from cuewave.conduct import audit
from cuewave.conduct.alerts.resolving import check_none_open
from cuewave.conduct.identities import identity_of, tombstone_digest
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments.ledger import UNSETTLED
from cuewave.conduct.sessions import places, windows
from cuewave.conduct.sessions.locks import lock_participant
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.conduct.studies.mentions import studies_that_may_name
from cuewave.core.identifiers import matching_form
from cuewave.core.money import format_minor
from cuewave.errors import NotFound, Refusal
from cuewave.operations.corrections import find_participant
from cuewave.store import erasure_record, leftovers, people_lists, purge, sweep
from cuewave.store.access import AuditEntry, SentForm
from cuewave.store.batches import ROWS_A_TURN, batched, turn
from cuewave.store.database import Transaction
from cuewave.store.gate import IDENTITIES, IMPORTED, IS_UNMARKED, mark_the_unmarked, names_of
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Deletion, Identity, IdentityMark, Participant, Tombstone
from cuewave.store.prolific import ProlificAccount
from cuewave.store.redaction import Name, Names
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort, StudyState
from cuewave.store.studies import Study
from cuewave.store.waiting import OUTAGES, long_work

_PEOPLE_A_SWEEP = 20_000


@long_work()
def erase(lab: Lab, name: str, subject: str, *, again: bool = False) -> bool:
    """What stays is a count, amounts that belong to nobody, and a hash that bars the ID. Like the
    next two, it says whether the bytes have left the database's files too. `again` repeats it in
    a backup that is being restored, where nothing may stand in its way."""

    def check(tx: Transaction) -> None:
        if person.cohort == Cohort.REAL and not again:
            check_none_open(tx, Session.participant_id == person.id)
            _check_settled(tx, LedgerRow.participant_id == person.id, "This person is")

    with lab.db.read() as tx:
        study = find_study(tx, name)
        person = find_participant(tx, study, subject)
        check(tx)
        names = _names(tx, Identity.participant_id == person.id)
        names.add([Name(person.subject, person.study_id, person.id, chosen_by_lab=True)])
    with _forgetting(lab, study, names, "erased a participant", leaving=person.id) as tx:
        person = lock_participant(tx, find_participant(tx, study, subject).id)
        study = find_study(tx, name, lock=True)
        check(tx)
        erasure_record.note(tx, study, person)
        theirs = LedgerRow.participant_id == person.id
        if person.cohort == Cohort.REAL:
            ids = _ids_of(filter(None, [identity_of(tx, person)]))
            ids = [(IMPORTED, person.subject)] if person.imported else ids
            _leave_tombstones(lab, tx, study.id, _digests(lab, ids))
            # The exact time and the researcher's notes could still point at them.
            day = person.enrolled_at.replace(hour=0, minute=0, second=0, microsecond=0)
            unowned = update(LedgerRow).where(theirs).values(session_id=None, note="")
            tx.execute(unowned.values(created_at=day, due_at=day))
            study.erased_count += 1
        else:
            tx.execute(delete(LedgerRow).where(theirs))
        mentions = update(AuditEntry).filter_by(study=name, subject=person.subject)
        tx.execute(mentions.values(subject=None, detail=""))
        if person.imported:
            leftovers.abandon_imports(tx, study.id)
        leftovers.remove_people(tx, [person.id], lab.clock())
        places.recount(tx, study.id, person.cohort)
    return _finish(lab, again)


@long_work()
def remove_invitee(lab: Lab, name: str, identity_id: int, *, again: bool = False) -> bool:
    """For someone who was given a personal link and has not used it."""

    def find(tx: Transaction) -> Identity:
        unused = select(Identity).filter_by(id=identity_id, study_id=study.id, participant_id=None)
        if (identity := tx.scalar(unused)) is None:
            raise NotFound("That link has been used or removed already.")
        return identity

    with lab.db.read() as tx:
        study = find_study(tx, name)
        names = Names(names_of([find(tx)]))
    with _forgetting(lab, study, names, "removed an unused personal link") as tx:
        study = find_study(tx, name, lock=True)
        erasure_record.note(tx, study, find(tx))
        unused = delete(Identity).filter_by(id=identity_id, participant_id=None)
        if tx.connection().execute(unused).rowcount != 1:
            raise NotFound("That link has been used or removed already.")
    return _finish(lab, again)


@long_work()
def unlink(lab: Lab, name: str, *, again: bool = False) -> bool:
    """Deletes every platform ID and e-mail address, and keeps the data."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        if not again:
            _check_can_unlink(lab, tx, study)
        names = _names(tx, Identity.study_id == study.id)
    with _forgetting(lab, study, names, "unlinked the study", everyone=True) as tx:
        study = find_study(tx, name, lock=True)
        if not again:
            _check_can_unlink(lab, tx, study)
        tx.execute(delete(ProlificAccount).filter_by(study_id=study.id))
        tx.add(Deletion(study_id=study.id))
        study.unlinked_at = lab.clock()
    return _finish(lab, again)


def _check_can_unlink(lab: Lab, tx: Transaction, study: Study) -> None:
    if study.state != StudyState.CLOSED:
        raise Refusal("Close the study first: nobody can come back once it is unlinked.")
    playing = select(func.count()).select_from(Session)
    playing = playing.filter_by(study_id=study.id, cohort=Cohort.REAL)
    if count := tx.scalar(playing.where(windows.under_way(lab.clock()))):
        raise Refusal(
            f"{count} of its sessions can still be finished, and would then have to be paid. "
            "Wait for their time to run out, or withdraw those people."
        )
    for other, who in studies_that_may_name(lab, tx, study):
        sources = dict(lab.file(tx, other).recruitment.sources)
        if study.name in sources and other.state != StudyState.CLOSED:
            raise Refusal(
                f"Its people could no longer be let into {who}, which names it in `only_after`. "
                "First close that study, or take this one out there."
            )
    check_none_open(tx, Session.study_id == study.id)
    real = (LedgerRow.study_id == study.id) & (LedgerRow.cohort == Cohort.REAL)
    _check_settled(tx, real, "Participants are")


@long_work()
def finish_deletions(lab: Lab) -> None:
    _delete_the_rest(lab)
    purge.attempt(lab.db, lab.clock(), unhurried=True)


def _finish(lab: Lab, again: bool) -> bool:
    if again:
        _delete_the_rest(lab)
        return False
    erasure_record.copy_out(lab.db, lab.settings)
    # It is decided, so a busy database must not make it look as if it had failed.
    with suppress(*OUTAGES):
        _delete_the_rest(lab)
        return purge.attempt(lab.db, lab.clock())
    return False


def _delete_the_rest(lab: Lab) -> None:
    with lab.db.read() as tx:
        unlinkings = tx.scalars(select(Deletion).filter_by(participant_id=None)).all()
    for unlinking in unlinkings:
        _delete_identities(lab, unlinking)
    leftovers.clear(lab.db, lab.clock())


def _delete_identities(lab: Lab, unlinking: Deletion) -> None:
    """Every tombstone comes first, so that whoever has lost their identity is barred already."""
    ours = Identity.study_id == unlinking.study_id
    with lab.db.read() as tx:
        everyone = tx.scalars(select(Identity.id).where(ours).order_by(Identity.id)).all()
        real = select(Identity).where(ours).join(Participant).filter_by(cohort=Cohort.REAL)
        ids = _ids_of(tx.scalars(real))
    for digests in batched(_digests(lab, ids), ROWS_A_TURN // 2):
        with turn(lab.db) as tx:
            _leave_tombstones(lab, tx, unlinking.study_id, digests)
    for some in batched(everyone):
        with turn(lab.db) as tx:
            tx.connection().execute(delete(Identity).where(ours, Identity.id.in_(some)))
    with turn(lab.db) as tx:
        tx.execute(delete(Deletion).filter_by(id=unlinking.id))


@long_work()
def sweep_for_new_names(lab: Lab) -> None:
    """Someone may have been named before they arrived or were invited."""
    with lab.db.reading() as connection:
        # A replica that is still on an older release enrols people without marks.
        unmarked = connection.scalars(select(Identity.id).where(IS_UNMARKED)).all()
    for some in batched(unmarked):
        with turn(lab.db) as tx:
            mark_the_unmarked(tx.connection(), Identity.id.in_(some))
    with lab.db.reading() as connection:
        if not (purge.is_small(lab.db, connection) or purge.is_quiet(connection, lab.clock())):
            return
        unswept = select(IdentityMark.identity_id).filter_by(swept=False)
        query = IDENTITIES.where(Identity.id.in_(unswept)).limit(_PEOPLE_A_SWEEP)
        if not (new := connection.execute(query).all()):
            return
        found = sweep.mentions(connection, Names(names_of(new)))
    sweep.take_back_in_turns(lab.db, found)
    for some in batched(each.id for each in new):
        done = update(IdentityMark).where(IdentityMark.identity_id.in_(some))
        with turn(lab.db) as tx:
            tx.connection().execute(done.values(swept=True))


def _names(tx: Transaction, whose: ColumnElement[bool]) -> Names:
    return Names(names_of(tx.execute(IDENTITIES.where(whose))))


@contextmanager
def _forgetting(
    lab: Lab,
    study: Study,
    names: Names,
    action: str,
    *,
    leaving: int | None = None,
    everyone: bool = False,
) -> Iterator[Transaction]:
    """The transaction that decides. These names leave all stored text before it, as afterwards
    nothing would know them. What the person who is `leaving` wrote goes with them."""
    with lab.db.reading() as connection:
        found = sweep.mentions(connection, names, except_by=leaving)
        files = people_lists.rewritten(connection, study.id, names, everyone=everyone)
    sweep.take_back_in_turns(lab.db, found)
    with turn(lab.db) as tx:
        yield tx
        tx.flush()
        people_lists.rewrite_versions(tx.connection(), study.id, names, files)
        # These are encrypted, so can't be searched, and a reload would show them again.
        tx.execute(update(SentForm).where(SentForm.sealed.is_not(None)).values(sealed=None))
        purge.ask_for(tx, study.id, lab.clock())
        audit.record(lab, tx, action, study)


def _check_settled(tx: Transaction, whose: ColumnElement[bool], who_is: str) -> None:
    query = select(func.sum(LedgerRow.amount), LedgerRow.currency).group_by(LedgerRow.currency)
    if sums := tx.execute(query.where(whose, LedgerRow.state.in_(UNSETTLED))).all():
        owed = " and ".join(format_minor(total, currency) for total, currency in sums)
        raise Refusal(f"{who_is} still owed {owed}. Pay that or write it off first.")


def _ids_of(identities: Iterable[Identity]) -> list[tuple[str, str]]:
    return [(each.platform, id_) for each in identities for id_ in (each.match, each.email) if id_]


def _digests(lab: Lab, ids: Iterable[tuple[str, str]]) -> list[str]:
    """Sorted, so that their order in the table does not follow the order of enrolment."""
    return sorted({tombstone_digest(lab, platform, matching_form(id_)) for platform, id_ in ids})


def _leave_tombstones(lab: Lab, tx: Transaction, study_id: int, digests: Iterable[str]) -> None:
    if rows := [{"study_id": study_id, "digest": digest} for digest in digests]:
        tx.execute(lab.db.insert_new(Tombstone), rows)
