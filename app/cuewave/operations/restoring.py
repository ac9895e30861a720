"""Going back to a backup without losing what is there, or paying anyone again."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import ColumnElement, case, delete, literal, select, update

from cuewave.conduct import audit
from cuewave.conduct.amendments.history import IS_MADE
from cuewave.conduct.lab import Lab, bring_up_to_date
from cuewave.conduct.payments import payable
from cuewave.conduct.payments.batches import OPEN_STATES
from cuewave.conduct.payments.ledger import UNSETTLED
from cuewave.conduct.payments.payable import MAY_BE_PAID
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.operations.erasing_again import erase_again, would_erase
from cuewave.operations.keeping_access import Access, keep_access
from cuewave.operations.leaving_alone import leave_alone
from cuewave.store import backup_folder, erasure_record, leftovers, presence, purge
from cuewave.store.access import SecretCheck, SignIn
from cuewave.store.backup import back_up, server_tag, tag_of
from cuewave.store.base import UtcDateTime
from cuewave.store.database import Transaction
from cuewave.store.jobs import Backup, JobFailure
from cuewave.store.payments import Batch, LedgerRow, PlatformRecord
from cuewave.store.people import Purge
from cuewave.store.replacing import clear_deleted_rows, is_empty, opened_backup, replacing
from cuewave.store.states import BatchState, Cohort, LedgerState
from cuewave.store.studies import Amendment, Study
from cuewave.store.waiting import long_work

_IN_DOUBT = LedgerRow.may_be_paid.is_(True)


@dataclass(frozen=True)
class Restored:
    amounts_held: int
    batches_unknown: int
    safety_copy: Path | None
    erased_again: list[str]
    """A sentence for each study."""
    unused_records: list[Path]
    """Other servers' records of erasures, which concern people in this backup."""
    cleared: bool
    """Whether the overwritten rows have left the database's files."""
    left_alone: list[str]
    """Withdrawals and opt-outs since the backup, in a sentence for each study."""
    access: Access
    amendments_undone: list[str]
    """The changes of each that was made since the backup."""


@long_work(alone=True)
def restore(
    lab: Lab, path: Path, *, replace: bool = False, records: Sequence[Path] = ()
) -> Restored:
    """All is prepared in a copy of the backup, so the database changes once or not at all.
    `records` are further files that list erasures."""
    home, safety_copy = lab.settings.home_folder, None
    if lab.db.is_sqlite and path.resolve() == Path(str(lab.db.engine.url.database)).resolve():
        raise Refusal(
            f"{path} is the database itself, so nothing was changed. Its backups are in "
            f"{lab.settings.backups}."
        )
    with presence.no_server(lab.db):
        bring_up_to_date(lab)
        with opened_backup(path, home, lab.secret) as db, replacing(lab.db) as load:
            with lab.db.reading() as connection:
                holds_data = not is_empty(connection)
            if holds_data and not replace:
                raise Refusal(
                    "The database holds data, which a restore would overwrite. Stop the server "
                    "and add --replace: what is there now is then backed up first."
                )
            copy = Lab(lab.settings, db, lab.secret, lab.clock, lab.actor)
            _keep_the_list_of_backups(lab, copy)
            ours, others = _records_of_erasures(lab, path)
            erased = erase_again(copy, lab, [*ours, *records])
            unused = [file for file in others if would_erase(copy, file)]
            left_alone, access = leave_alone(copy, lab), keep_access(copy, lab)
            undone = _amendments_since(copy, lab)
            held, unknown = _doubt_what_came_since(copy)
            clear_deleted_rows(db, lab.db)
            if holds_data:
                stamp = f"{lab.clock():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
                safety_copy = home / f"before-restore-{stamp}.sqlite"
                back_up(lab.db, safety_copy)
                with db.write() as tx:
                    for study_id in tx.scalars(select(Study.id)).all():
                        purge.ask_for(tx, study_id, lab.clock())
            load(db)
        cleared = _clear_the_files(lab) if holds_data else True
        return Restored(
            held, unknown, safety_copy, erased, unused, cleared, left_alone, access, undone
        )


def _amendments_since(copy: Lab, lab: Lab) -> list[str]:
    """Participants may have been told of a raise or a wave that the backup does not have."""
    made = select(Study.name, Amendment.version, Amendment.changes).join_from(Study, Amendment)
    made = made.where(IS_MADE).order_by(Study.name, Amendment.version)
    with lab.db.read() as now, copy.db.read() as then:
        studies, kept = set(then.scalars(select(Study.name))), set(then.execute(made))
        lost = [each for each in now.execute(made) if each.name in studies and each not in kept]
    return [f"{each.name}: {'. '.join(each.changes.splitlines())}." for each in lost]


def _records_of_erasures(lab: Lab, backup: Path) -> tuple[list[Path], list[Path]]:
    """Those of this server and of the one that made the backup, and then the rest. What someone
    erased in a trial copy of the server must not be erased in the real one."""
    ours = {erasure_record.file_name(tag) for tag in (server_tag(lab.db), tag_of(backup))}
    folders = {lab.settings.backups.resolve(), backup.parent.resolve()}
    found = sorted(file for each in folders for file in each.glob(erasure_record.file_name("*")))
    return [f for f in found if f.name in ours], [f for f in found if f.name not in ours]


def _keep_the_list_of_backups(lab: Lab, copy: Lab) -> None:
    """The backup's own list is old, and may be another server's."""
    with lab.db.read() as now, copy.db.write() as tx:
        tx.execute(delete(Backup))
        tx.execute(delete(JobFailure).filter_by(study_id=None))
        if listed := backup_folder.listed(now):
            for each in listed:
                tx.merge(each)
        else:
            backup_folder.list_again(tx, lab.db, lab.settings.backups)


def _clear_the_files(lab: Lab) -> bool:
    """If it can't now, the server does so later."""
    if not purge.rewrite_files(lab.db, tables_are_new=True):
        return False
    with lab.db.writing() as connection:
        if not leftovers.any_remain(connection):
            connection.execute(delete(Purge))
    return True


def _doubt_what_came_since(lab: Lab) -> tuple[int, int]:
    """Gives how many amounts are held, and how many batches have become unknown."""
    with lab.db.write() as tx:
        target = tx.connection()
        target.execute(delete(SecretCheck))
        # Or a cookie that was signed out after the backup would work again.
        target.execute(delete(SignIn))
        target.execute(update(Study).values(restored_at=lab.clock()))

        # The backup can't know what was paid after it was made, or what Prolific has said since.
        target.execute(update(PlatformRecord).values(outdated=True, bonuses_agree=None))
        unpaid = update(LedgerRow).filter_by(cohort=Cohort.REAL)
        unpaid = unpaid.where(LedgerRow.state.in_(payable.UNBATCHED))
        by_hand = (LedgerRow.state == LedgerState.HELD) & ~LedgerRow.held_by_platform
        note = case(
            (~by_hand, MAY_BE_PAID),
            (LedgerRow.note.contains(MAY_BE_PAID), LedgerRow.note),
            else_=LedgerRow.note + f". {MAY_BE_PAID}",
        )
        hold = unpaid.values(state=LedgerState.HELD, may_be_paid=True, held_by_platform=~by_hand)
        held = target.execute(hold.values(note=note))
        unfinished = update(Batch).where(Batch.state.in_(OPEN_STATES))
        # Prolific's silence about an attempt counts only from now.
        attempted_at = case((Batch.attempted_at.is_not(None), literal(lab.clock(), UtcDateTime)))
        doubt = {"state": BatchState.UNKNOWN, "note": MAY_BE_PAID, "attempted_at": attempted_at}
        unknown = target.execute(unfinished.values(doubt))
        audit.record(lab, tx, "restored a backup")
        return held.rowcount, unknown.rowcount


def release_restored(lab: Lab, name: str, *, nobody_lost: bool = False) -> int:
    """The researcher has checked that none of what is still held was paid. With `nobody_lost`,
    nobody took part between the backup and the restore, so later pay is not in doubt either.
    Bonuses that Prolific's records speak against stay held. Gives how many those are."""

    def releasable(tx: Transaction, whose: ColumnElement[bool]) -> set[LedgerRow]:
        doubted = select(LedgerRow).where(whose, _IN_DOUBT, LedgerRow.state.in_(UNSETTLED))
        return set(tx.scalars(doubted)) - set(payable.seem_paid_since_backup(tx, whose))

    def release(tx: Transaction, theirs: ColumnElement[bool]) -> int:
        for row in releasable(tx, theirs):
            row.may_be_paid, row.note = False, row.note.removesuffix(f". {MAY_BE_PAID}")
        payable.review(tx, theirs)
        return len(payable.seem_paid_since_backup(tx, theirs))

    with lab.db.read() as tx:
        count = len(releasable(tx, LedgerRow.study_id == find_study(tx, name).id))
    # The decision is on the record first, as the amounts follow a few people at a time.
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if nobody_lost:
            study.restored_at = None
        detail = count_of(count, "amount", "amounts") + ", and all later ones" * nobody_lost
        audit.record(lab, tx, "released amounts held since a restore", study, detail)
    return payable.change_in_turns(lab.db, study.id, release, _IN_DOUBT)
