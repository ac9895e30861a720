"""Paying a batch through Prolific's API, and finding out what became of one."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import batches, payable, records
from cuewave.conduct.prolific import published
from cuewave.conduct.prolific.account import client
from cuewave.conduct.prolific.bonus_records import BonusRecords, Evidence
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.identifiers import matching_form
from cuewave.core.money import format_minor
from cuewave.errors import Refusal
from cuewave.platforms.base import Payee
from cuewave.platforms.failure import ServiceFailure, advising
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import ProlificApi
from cuewave.store.payments import Batch, LedgerRow
from cuewave.store.states import BatchState, PayRoute
from cuewave.store.states import SubmissionStatus as Status
from cuewave.store.studies import Study

_NOT_OURS = "This batch is not for a study that cuewave published on Prolific."
_NOT_PAID = "Nothing was paid."
_FOUND_UNPAID = "Prolific's records show it unpaid"


def _load(lab: Lab, name: str, batch_id: int) -> tuple[Study, Batch, str]:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        batch = batches.find_batch(tx, study, batch_id)
        if remote_id := published.reachable(tx, study.id).get((batch.platform, batch.wave)):
            return study, batch, remote_id
    raise Refusal(_NOT_OURS)


def _listing(lab: Lab, study: Study, batch: Batch) -> records.Listing:
    if (listing := records.refresh(lab, study, batch.platform, batch.wave)) is None:
        raise Refusal(_NOT_OURS)
    return listing


def pay(lab: Lab, name: str, batch_id: int) -> None:
    """Leaves the batch accepted. It is paid once Prolific's records show it."""
    study, batch, remote_id = _load(lab, name, batch_id)
    batches.check_state(batch, lab.clock(), (BatchState.CONFIRMED,))
    with advising(_NOT_PAID):
        listing = _listing(lab, study, batch)
    with lab.db.read() as tx:
        batches.check_payable(tx, batch)
        payees = batches.payees(tx, batch)
    theirs = [listing.by_person.get(matching_form(payee.platform_id)) for payee in payees]
    if None in theirs:
        raise Refusal("Someone in this batch is not in that study on Prolific. Pay it by hand.")
    if batch.note == _FOUND_UNPAID and not _evidence(lab, study, batch, listing).surely_unpaid:
        batches.move(lab, name, batch_id, (BatchState.CONFIRMED,), BatchState.UNKNOWN)
        raise Refusal("Prolific now shows payments that may be this batch's. Nothing was sent.")
    with client(lab, study.id) as api:
        prepared = batch.route == PayRoute.BONUS and _prepare(api, batch, payees, remote_id)
        # Committed before the money moves: if we die now, the batch is unknown, never payable.
        attempt = batches.move(lab, name, batch_id, (BatchState.CONFIRMED,), BatchState.SENDING)
        try:
            if prepared:
                api.pay_bonuses(prepared)
            elif ids := [s.id for s in theirs if s and s.id and s.status != Status.APPROVED]:
                api.approve(ids)
        except ServiceFailure as failure:
            state, advice = BatchState.CONFIRMED, _NOT_PAID
            if failure.fate == "unknown":
                state, advice = BatchState.UNKNOWN, "It may have paid, so do not pay again."
            batches.conclude(lab, name, attempt, state, failure.summary)
            raise Refusal(f"{failure} {advice}") from failure
    batches.conclude(lab, name, attempt, BatchState.ACCEPTED)


def _prepare(api: ProlificApi, batch: Batch, payees: Sequence[Payee], remote_id: str) -> str:
    lines = Prolific().payment_list(payees, approval=False)
    with advising(_NOT_PAID):
        prepared, understood = api.prepare_bonuses(remote_id, lines)
    if understood != batch.total:
        theirs, ours = (format_minor(n, batch.currency) for n in (understood, batch.total))
        raise Refusal(f"Prolific reads this batch as {theirs}, not {ours}. {_NOT_PAID}")
    return prepared


def settle_unknown(lab: Lab, study: Study) -> None:
    with lab.db.read() as tx:
        query = select(Batch.id).filter_by(study_id=study.id).where(Batch.attempted_at.is_not(None))
        query = query.where(Batch.state.in_(batches.ON_ITS_WAY)).order_by(Batch.id)
        attempted = tx.scalars(query).all()
    for batch_id in attempted:
        with suppress(Refusal):
            settle(lab, study.name, batch_id)


def settle(lab: Lab, name: str, batch_id: int) -> BatchState:
    """Reads Prolific's records about a batch that was sent, and gives its state afterwards.
    It never pays: a batch found unpaid waits for the researcher again."""
    study, batch, _ = _load(lab, name, batch_id)
    # Taken before the records are read, so that they are no older than the wait.
    now = lab.clock()
    if (state := batches.state_of(batch, now)) not in (BatchState.ACCEPTED, BatchState.UNKNOWN):
        return state
    evidence = _evidence(lab, study, batch, _listing(lab, study, batch))
    batches.note_shown(lab, batch, evidence.shown)
    if all(evidence.shown.values()):
        return batches.conclude(lab, name, batch, BatchState.PAID, "Seen on Prolific")
    if evidence.surely_unpaid and batch.attempted_at and not batches.may_yet_show(batch, now):
        return batches.conclude(lab, name, batch, BatchState.CONFIRMED, _FOUND_UNPAID)
    return state


def _evidence(lab: Lab, study: Study, batch: Batch, listing: records.Listing) -> Evidence:
    if batch.route != PayRoute.APPROVAL:
        return BonusRecords(lab, study, listing).evidence(batch)
    with lab.db.read() as tx:
        accounts = payable.accounts(tx, LedgerRow.batch_id == batch.id)
    shown = {account.person_id: account.status == Status.APPROVED for account in accounts}
    # Approving again does no harm, so a batch that was partly approved may go again.
    return Evidence(shown, surely_unpaid=True)
