"""Paying a batch through Prolific's API, and finding out what became of one."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select

from cuewave.conduct import batches, prolific_account
from cuewave.conduct.lab import Lab
from cuewave.conduct.ledger import APPROVAL
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.money import format_minor, to_minor
from cuewave.platforms.base import Payee, matching_form
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import ProlificApi
from cuewave.store.payments import Batch

# Prolific moves money over some minutes, so its silence means nothing before this.
SETTLING_TIME = timedelta(hours=1)


def _load(lab: Lab, name: str, batch_id: int) -> tuple[Batch, list[Payee], str]:
    with lab.db.read() as tx:
        batch = batches.find_batch(tx, find_study(tx, name), batch_id)
        remote = prolific_account.remote_wave(tx, batch.study_id, batch.wave)
        if batch.platform != Prolific.name or not (remote and remote.remote_id):
            raise Refusal("This batch is not for a study that cuewave made on Prolific.")
        return batch, batches.payees(tx, batch), remote.remote_id


def pay(lab: Lab, name: str, batch_id: int) -> None:
    batch, payees, remote_id = _load(lab, name, batch_id)
    with prolific_account.client(lab, batch.study_id) as api:
        prepared = None if batch.route == APPROVAL else _prepare(api, batch, payees, remote_id)
        # Committed before the money moves: if we die now, the batch is unknown, never payable.
        batches.move(lab, name, batch_id, ("confirmed",), "sending")
        try:
            if prepared is None:
                api.approve(remote_id, [payee.platform_id for payee in payees])
            else:
                api.pay_bonuses(prepared)
        except ServiceFailure as failure:
            state = "unknown" if failure.fate == "unknown" else "confirmed"
            batches.move(lab, name, batch_id, ("sending", "unknown"), state, failure.summary)
            advice = "It may have paid, so do not pay again." if state == "unknown" else ""
            raise Refusal(f"{failure} {advice or 'Nothing was paid.'}") from failure
    batches.move(lab, name, batch_id, ("sending", "unknown"), "paid")


def _prepare(api: ProlificApi, batch: Batch, payees: Sequence[Payee], remote_id: str) -> str:
    lines = Prolific().payment_list(payees, approval=False)
    prepared, understood = api.prepare_bonuses(remote_id, lines)
    if understood != batch.total:
        theirs, ours = (format_minor(n, batch.currency) for n in (understood, batch.total))
        raise Refusal(f"Prolific reads this batch as {theirs}, not {ours}. Nothing was paid.")
    return prepared


def settle(lab: Lab, name: str, batch_id: int) -> str:
    """Reads Prolific's records about a batch of unknown outcome, and gives its state afterwards.
    It never pays: a batch found unpaid waits for the researcher again."""
    batch, payees, remote_id = _load(lab, name, batch_id)
    if (state := batches.state_of(batch, lab.clock())) != "unknown":
        return state
    earlier = _earlier_bonuses(lab, batch)
    paid, surely_unpaid = [], []
    with prolific_account.client(lab, batch.study_id) as api:
        theirs = {matching_form(each.participant_id): each for each in api.submissions(remote_id)}
        for payee in payees:
            submission = theirs.get(matching_form(payee.platform_id))
            if batch.route == APPROVAL:
                found, before = int(bool(submission and submission.status == "APPROVED")), 0
            else:
                bonuses = api.bonuses_paid(submission.id) if submission and submission.id else []
                found = bonuses.count(to_minor(payee.amount, batch.currency))
                before = earlier[payee.platform_id, payee.amount]
            paid.append(found > before)
            surely_unpaid.append(found == 0)
    if all(paid):
        return batches.move(lab, name, batch_id, ("unknown",), "paid", "Seen on Prolific").state
    waited = batch.attempted_at and lab.clock() >= batch.attempted_at + SETTLING_TIME
    if waited and any(surely_unpaid) and not any(paid):
        note = "Prolific's records show no payment"
        return batches.move(lab, name, batch_id, ("unknown",), "confirmed", note).state
    return "unknown"


def _earlier_bonuses(lab: Lab, batch: Batch) -> Counter[tuple[str, object]]:
    """How often our other batches may have paid each person each amount in this wave."""
    same = {key: getattr(batch, key) for key in ("study_id", "wave", "platform", "route")}
    others = select(Batch).filter_by(**same).where(Batch.id != batch.id)
    with lab.db.read() as tx:
        sent = tx.scalars(others.where(Batch.state.not_in(("confirmed", "cancelled")))).all()
        payees = (payee for other in sent for payee in batches.payees(tx, other))
        return Counter((payee.platform_id, payee.amount) for payee in payees)
