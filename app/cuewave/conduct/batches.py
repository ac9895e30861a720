"""Claiming what is owed into batches, and paying them by hand. No amount is ever in two."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import ColumnElement, func, select, update

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.ledger import APPROVAL, BONUS
from cuewave.conduct.studies import find_study
from cuewave.errors import NotFound, Refusal
from cuewave.money import format_amount, format_minor, from_minor
from cuewave.platforms.base import Payee
from cuewave.platforms.links import PLATFORMS
from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.payments import Batch, LedgerRow
from cuewave.store.people import REAL, Identity, Participant
from cuewave.store.studies import Study
from cuewave.study.launch import estimates
from cuewave.study.model import StudyFile

OPEN_STATES = ("confirmed", "listed", "sending", "unknown")
SENDING_LEASE = timedelta(minutes=10)
# Prolific moves money over some minutes, so its silence means nothing before this.
SETTLING_TIME = timedelta(hours=1)
_MOST_PEOPLE = 5000
# The most that Prolific advises in one call.
_PEOPLE_A_BATCH = {(Prolific.name, BONUS): 200, (Prolific.name, APPROVAL): 1000}


@dataclass(frozen=True)
class Group:
    """What can be paid together: a platform takes one list for each of its studies."""

    wave: int
    platform: str
    route: str


@dataclass(frozen=True)
class Waiting:
    group: Group
    people: int
    total: int
    currency: str


@dataclass(frozen=True)
class Proposal:
    """The next batch of a group, as it is shown for confirming."""

    row_ids: list[int]
    by_subject: dict[str, int]
    currency: str
    people_left_over: int

    @property
    def total(self) -> int:
        return sum(self.by_subject.values())


def _payable(study: Study, now: datetime) -> list[ColumnElement[bool]]:
    ours = [LedgerRow.study_id == study.id, LedgerRow.cohort == REAL]
    return [*ours, LedgerRow.state == "owed", LedgerRow.due_at <= now]


def waiting(tx: Transaction, study: Study, now: datetime) -> list[Waiting]:
    key = (LedgerRow.wave, Identity.platform, LedgerRow.route, LedgerRow.currency)
    query = (
        select(*key, func.count(LedgerRow.participant_id.distinct()), func.sum(LedgerRow.amount))
        .join(Identity, Identity.participant_id == LedgerRow.participant_id)
        .where(*_payable(study, now))
        .group_by(*key)
        .order_by(*key)
    )
    return [
        Waiting(Group(wave, platform, route), people, total, currency)
        for wave, platform, route, currency, people, total in tx.execute(query)
    ]


def propose(lab: Lab, tx: Transaction, study: Study, group: Group) -> Proposal:
    file = lab.file(tx, study)
    query = (
        select(LedgerRow.id, Participant.subject, LedgerRow.amount, LedgerRow.currency)
        .join(Participant, Participant.id == LedgerRow.participant_id)
        .join(Identity)
        .where(*_payable(study, lab.clock()), Identity.platform == group.platform)
        .where(LedgerRow.wave == group.wave, LedgerRow.route == group.route)
        .order_by(LedgerRow.id)
    )
    rows = defaultdict(list)
    for row in tx.execute(query):
        rows[row.subject].append(row)
    chosen = list(rows)[: _PEOPLE_A_BATCH.get((group.platform, group.route), _MOST_PEOPLE)]
    for subject in chosen:
        _check_plausible(
            file, group, subject, [(row.amount, row.currency) for row in rows[subject]]
        )
    return Proposal(
        [row.id for subject in chosen for row in rows[subject]],
        {subject: sum(row.amount for row in rows[subject]) for subject in chosen},
        file.pay.currency,
        len(rows) - len(chosen),
    )


def _check_plausible(
    file: StudyFile, group: Group, subject: str, amounts: Sequence[tuple[int, str]]
) -> None:
    pay = file.pay
    for minor, currency in amounts:
        if currency != pay.currency:
            raise Refusal(
                f"{subject} is owed {format_minor(minor, currency)}, but the study pays in "
                f"{pay.currency}. On their page, write it off and add the converted amount."
            )
    total = from_minor(sum(minor for minor, _ in amounts), pay.currency)
    if total > pay.largest_amount and total > _most_a_session_earns(file, group.wave):
        raise Refusal(
            f"{subject} would get {format_amount(total, pay.currency)}, which is implausible. "
            "Correct it on their page, or raise `largest_amount` under [pay]."
        )


def _most_a_session_earns(file: StudyFile, wave: int) -> Decimal:
    estimate = estimates(file)[wave - 1]
    return estimate.wave.base_pay + estimate.largest_bonus


def confirm(lab: Lab, name: str, group: Group, expected_total: int) -> int:
    """`expected_total` is what the researcher saw, so that nothing else can be claimed."""
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        proposal = propose(lab, tx, study, group)
        if not proposal.row_ids:
            raise Refusal("Nothing is waiting here any more. It may be in a batch already.")
        total = format_minor(proposal.total, proposal.currency)
        if proposal.total != expected_total:
            raise Refusal(f"The total has changed to {total}. Look it over, and confirm again.")
        batch = Batch(study_id=study.id, currency=proposal.currency, total=proposal.total)
        batch.wave, batch.platform, batch.route = group.wave, group.platform, group.route
        batch.state, batch.created_at = "confirmed", lab.clock()
        tx.add(batch)
        tx.flush()
        claim = update(LedgerRow).filter_by(state="owed", route=group.route)
        claim = claim.where(LedgerRow.id.in_(proposal.row_ids))
        claimed = tx.connection().execute(claim.values(state="batched", batch_id=batch.id))
        if claimed.rowcount != len(proposal.row_ids):
            raise Refusal("An amount changed just now. Look the total over, and confirm again.")
        audit.record(lab, tx, f"confirmed batch {batch.id}", study, total)
        return batch.id


def find_batch(tx: Transaction, study: Study, batch_id: int) -> Batch:
    batch = tx.get(Batch, batch_id)
    if batch is None or batch.study_id != study.id:
        raise NotFound(f"This study has no batch {batch_id}.")
    return batch


def state_of(batch: Batch, now: datetime) -> str:
    """A payment whose sender never reported back has an unknown outcome."""
    abandoned = batch.attempted_at and now > batch.attempted_at + SENDING_LEASE
    return "unknown" if batch.state == "sending" and abandoned else batch.state


def may_yet_show(batch: Batch, now: datetime) -> bool:
    """Whether a payment could have been made and still be missing from Prolific's records."""
    recent = batch.attempted_at is not None and now < batch.attempted_at + SETTLING_TIME
    return recent and state_of(batch, now) == "unknown"


def check_state(batch: Batch, now: datetime, allowed: Collection[str]) -> None:
    if (state := state_of(batch, now)) not in allowed:
        words = {"listed": "being paid by hand", "unknown": "of unknown outcome"}.get(state, state)
        raise Refusal(f"Batch {batch.id} is {words}, so that can't be done with it.")


def payees(tx: Transaction, batch: Batch) -> list[Payee]:
    query = (
        select(Identity, LedgerRow.session_id, LedgerRow.amount)
        .join(LedgerRow, LedgerRow.participant_id == Identity.participant_id)
        .where(LedgerRow.batch_id == batch.id)
        .order_by(LedgerRow.id)
    )
    totals: Counter[str] = Counter()
    submissions = {}
    for identity, session_id, amount in tx.execute(query):
        totals[identity.platform_id] += amount
        if submission := identity.submissions.get(str(session_id), {}).get("id"):
            submissions[identity.platform_id] = submission
    # A personal link's key is no submission, and must not travel with a payment list.
    shown = submissions if PLATFORMS[batch.platform].approves else {}
    return [Payee(who, shown.get(who), from_minor(n, batch.currency)) for who, n in totals.items()]


def _locked(tx: Transaction, name: str, batch_id: int) -> tuple[Study, Batch]:
    """Changes to a batch take turns, so each sees the state that the one before left."""
    study = find_study(tx, name)
    batch = find_batch(tx, study, batch_id)
    tx.refresh(batch, with_for_update={"key_share": True})
    return study, batch


def _set_state(
    lab: Lab, tx: Transaction, study: Study, batch: Batch, state: str, note: str = ""
) -> None:
    batch.state, batch.note = state, note
    rows = update(LedgerRow).filter_by(batch_id=batch.id)
    if state == "sending":
        batch.attempted_at = lab.clock()
    elif state == "paid":
        batch.paid_at = lab.clock()
        tx.execute(rows.values(state="paid"))
    elif state == "cancelled":
        tx.execute(rows.values(state="owed", batch_id=None))
    total = format_minor(batch.total, batch.currency)
    audit.record(lab, tx, f"batch {batch.id}: {state}", study, f"{total} {note}".strip())


def move(lab: Lab, name: str, batch_id: int, allowed: Collection[str], state: str) -> Batch:
    """Changes a batch's state only if it is still one of those `allowed`."""
    with lab.db.write() as tx:
        study, batch = _locked(tx, name, batch_id)
        check_state(batch, lab.clock(), allowed)
        if state == "cancelled" and may_yet_show(batch, lab.clock()):
            raise Refusal(
                "A payment can take an hour to show on Prolific, so this batch can't be called "
                "unpaid until an hour after it was sent."
            )
        _set_state(lab, tx, study, batch, state)
        return batch


def conclude(lab: Lab, name: str, attempt: Batch, state: str, note: str = "") -> str:
    """Records what became of one attempt to pay, and gives the batch's state. News of an attempt
    that has been settled since, or followed by another, changes nothing."""
    with lab.db.write() as tx:
        study, batch = _locked(tx, name, attempt.id)
        if batch.state in ("sending", "unknown") and batch.attempted_at == attempt.attempted_at:
            _set_state(lab, tx, study, batch, state, note)
        return batch.state


def take_list(lab: Lab, name: str, batch_id: int) -> str:
    """From now on the batch may have been paid by hand, so the API will not pay it."""
    batch = move(lab, name, batch_id, ("confirmed", "listed"), "listed")
    with lab.db.read() as tx:
        people = payees(tx, batch)
    return PLATFORMS[batch.platform].payment_list(people, approval=batch.route == APPROVAL)


def mark_paid(lab: Lab, name: str, batch_id: int) -> None:
    move(lab, name, batch_id, ("confirmed", "listed", "unknown"), "paid")


def mark_unpaid(lab: Lab, name: str, batch_id: int) -> None:
    """The researcher has checked that no money moved. Its amounts are owed again."""
    move(lab, name, batch_id, ("confirmed", "listed", "unknown"), "cancelled")
