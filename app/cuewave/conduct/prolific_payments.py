"""Paying a batch through Prolific's API, and finding out what became of one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from sqlalchemy import select

from cuewave.conduct import batches, prolific_account
from cuewave.conduct.lab import Lab
from cuewave.conduct.ledger import APPROVAL
from cuewave.conduct.reconciliation import obstacle
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.identifiers import matching_form
from cuewave.money import format_minor, to_minor
from cuewave.platforms.base import Payee
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import ProlificApi, Submission, by_person
from cuewave.store.payments import Batch, LedgerRow
from cuewave.store.people import Identity, Participant
from cuewave.store.studies import Study


def _load(lab: Lab, name: str, batch_id: int) -> tuple[Batch, list[Payee], str]:
    with lab.db.read() as tx:
        batch = batches.find_batch(tx, find_study(tx, name), batch_id)
        remote = prolific_account.published_waves(tx, batch.study_id).get(batch.wave)
        if batch.platform != Prolific.name or remote is None:
            raise Refusal("This batch is not for a study that cuewave published on Prolific.")
        return batch, batches.payees(tx, batch), remote.study_id


def pay(lab: Lab, name: str, batch_id: int) -> None:
    batch, payees, remote_id = _load(lab, name, batch_id)
    batches.check_state(batch, lab.clock(), ("confirmed",))
    with prolific_account.client(lab, batch.study_id) as api:
        theirs = by_person(api.submissions(remote_id))
        _check_still_payable(lab, batch, theirs)
        prepared = None if batch.route == APPROVAL else _prepare(api, batch, payees, remote_id)
        submissions = [theirs[matching_form(payee.platform_id)] for payee in payees]
        # Committed before the money moves: if we die now, the batch is unknown, never payable.
        attempt = batches.move(lab, name, batch_id, ("confirmed",), "sending")
        try:
            if prepared:
                api.pay_bonuses(prepared)
            elif ids := [each.id for each in submissions if each.id and not each.is_approved]:
                api.approve(ids)
        except ServiceFailure as failure:
            state = "unknown" if failure.fate == "unknown" else "confirmed"
            batches.conclude(lab, name, attempt, state, failure.summary)
            advice = "It may have paid, so do not pay again." if state == "unknown" else ""
            raise Refusal(f"{failure} {advice or 'Nothing was paid.'}") from failure
    batches.conclude(lab, name, attempt, "paid")


def _check_still_payable(lab: Lab, batch: Batch, theirs: Mapping[str, Submission]) -> None:
    """A submission can be returned, or a late one accepted, after the batch was confirmed."""
    query = (
        select(LedgerRow, Identity.match, Participant.subject)
        .join(Participant, Participant.id == LedgerRow.participant_id)
        .join(Identity)
        .where(LedgerRow.batch_id == batch.id)
    )
    with lab.db.read() as tx:
        for row, match, subject in tx.execute(query):
            if why := obstacle(row, theirs.get(match)):
                raise Refusal(
                    f"{subject} can't be paid in this batch. {why}. Nothing was paid: cancel the "
                    "batch and review it again."
                )


def _prepare(api: ProlificApi, batch: Batch, payees: Sequence[Payee], remote_id: str) -> str:
    lines = Prolific().payment_list(payees, approval=False)
    prepared, understood = api.prepare_bonuses(remote_id, lines)
    if understood != batch.total:
        theirs, ours = (format_minor(n, batch.currency) for n in (understood, batch.total))
        raise Refusal(f"Prolific reads this batch as {theirs}, not {ours}. Nothing was paid.")
    return prepared


def settle_unknown(lab: Lab, study: Study) -> None:
    with lab.db.read() as tx:
        query = select(Batch.id).filter_by(study_id=study.id).where(Batch.attempted_at.is_not(None))
        attempted = tx.scalars(query.where(Batch.state.in_(("sending", "unknown")))).all()
    for batch_id in attempted:
        with suppress(Refusal):
            settle(lab, study.name, batch_id)


def settle(lab: Lab, name: str, batch_id: int) -> str:
    """Reads Prolific's records about a batch of unknown outcome, and gives its state afterwards.
    It never pays: a batch found unpaid waits for the researcher again."""
    batch, payees, remote_id = _load(lab, name, batch_id)
    # Taken before the records are read, so that they are no older than the wait.
    now = lab.clock()
    if (state := batches.state_of(batch, now)) != "unknown":
        return state
    with prolific_account.client(lab, batch.study_id) as api:
        theirs = defaultdict(list)
        for each in api.submissions(remote_id):
            theirs[matching_form(each.participant_id)].append(each)
        people = [(payee, theirs[matching_form(payee.platform_id)]) for payee in payees]
        if batch.route == APPROVAL:
            paid = all(any(each.is_approved for each in own) for _, own in people)
            # Approving again does no harm, so a batch that was partly approved may go again.
            unpaid = not paid
        else:
            paid, unpaid = _bonus_evidence(lab, api, batch, people)
    if paid:
        return batches.conclude(lab, name, batch, "paid", "Seen on Prolific")
    if unpaid and batch.attempted_at and not batches.may_yet_show(batch, now):
        return batches.conclude(lab, name, batch, "confirmed", "Prolific's records show it unpaid")
    return "unknown"


def _bonus_evidence(
    lab: Lab, api: ProlificApi, batch: Batch, people: Sequence[tuple[Payee, list[Submission]]]
) -> tuple[bool, bool]:
    """Whether it was surely paid, and whether it surely was not. Any bonus on record that our
    other batches don't explain leaves the second in doubt, whatever its amount."""
    surely = _other_bonuses(lab, batch, ("paid",))
    perhaps = _other_bonuses(lab, batch, ("paid", "listed", "sending", "unknown"))
    paid = unpaid = True
    for payee, own in people:
        on_record = Counter(n for each in own if each.id for n in api.bonuses_paid(each.id))
        paid &= to_minor(payee.amount, batch.currency) in on_record - perhaps[payee.platform_id]
        unpaid &= bool(own) and not on_record - surely[payee.platform_id]
    return paid, unpaid


def _other_bonuses(lab: Lab, batch: Batch, states: Collection[str]) -> dict[str, Counter[int]]:
    """For each person, the amounts in this wave's other batches."""
    same = {key: getattr(batch, key) for key in ("study_id", "wave", "platform", "route")}
    others = select(Batch).filter_by(**same).where(Batch.id != batch.id, Batch.state.in_(states))
    amounts: dict[str, Counter[int]] = defaultdict(Counter)
    with lab.db.read() as tx:
        for other in tx.scalars(others).all():
            for payee in batches.payees(tx, other):
                amounts[payee.platform_id][to_minor(payee.amount, other.currency)] += 1
    return amounts
