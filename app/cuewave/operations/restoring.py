"""Going back to a backup without losing what is there, or paying anyone again."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import case, delete, literal, select, update

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import payable
from cuewave.conduct.payments.batches import OPEN_STATES
from cuewave.conduct.payments.ledger import UNSETTLED
from cuewave.conduct.payments.payable import MAY_BE_PAID
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.store.access import SecretCheck, SignIn
from cuewave.store.backup import back_up, copy_rows, is_empty, opened_backup
from cuewave.store.base import UtcDateTime
from cuewave.store.payments import Batch, LedgerRow, PlatformRecord
from cuewave.store.states import BatchState, Cohort, LedgerState
from cuewave.store.studies import Study


@dataclass(frozen=True)
class Restored:
    amounts_held: int
    batches_unknown: int
    safety_copy: Path | None


def restore(lab: Lab, path: Path, *, replace: bool = False) -> Restored:
    home, safety_copy = lab.settings.home_folder, None
    with opened_backup(path, home, lab.secret) as source, lab.db.write() as tx:
        target = tx.connection()
        if not is_empty(target):
            if not replace:
                raise Refusal(
                    "The database holds data, which a restore would overwrite. Stop the server "
                    "and add --replace: what is there now is then backed up first."
                )
            stamp = f"{lab.clock():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
            safety_copy = home / f"before-restore-{stamp}.sqlite"
            back_up(lab.db, safety_copy)
        copy_rows(source, target)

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
        return Restored(held.rowcount, unknown.rowcount, safety_copy)


def release_restored(lab: Lab, name: str, *, nobody_lost: bool = False) -> int:
    """The researcher has checked that none of what is still held was paid. With `nobody_lost`,
    nobody took part between the backup and the restore, so later pay is not in doubt either.
    Bonuses that Prolific's records speak against stay held. Gives how many those are."""
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        doubted = select(LedgerRow).filter_by(study_id=study.id, may_be_paid=True)
        kept = set(payable.seem_paid_since_backup(tx, LedgerRow.study_id == study.id))
        rows = set(tx.scalars(doubted.where(LedgerRow.state.in_(UNSETTLED)))) - kept
        for row in rows:
            row.may_be_paid, row.note = False, row.note.removesuffix(f". {MAY_BE_PAID}")
        if nobody_lost:
            study.restored_at = None
        payable.review(tx, LedgerRow.study_id == study.id)
        detail = count_of(len(rows), "amount", "amounts") + ", and all later ones" * nobody_lost
        audit.record(lab, tx, "released amounts held since a restore", study, detail)
        return len(kept)
