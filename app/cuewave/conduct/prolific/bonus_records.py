"""What Prolific's records show of bonuses. They list amounts, without dates or batches."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import ColumnElement, func, select, update

from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import batches, payable
from cuewave.conduct.payments.records import Listing
from cuewave.conduct.prolific.account import client
from cuewave.conduct.sessions.locks import lock_study
from cuewave.core.identifiers import matching_form
from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.payments import Batch, LedgerRow, PlatformRecord
from cuewave.store.people import Identity
from cuewave.store.states import BatchState, LedgerState, PayRoute
from cuewave.store.studies import Study

# Each person takes a call, so the rest wait for the next round.
_MOST_BATCHES, _MOST_PEOPLE = 2, 200
_PAID, _ACCEPTED = Batch.state == BatchState.PAID, Batch.state == BatchState.ACCEPTED


@dataclass(frozen=True)
class Evidence:
    shown: dict[int, bool]
    """By person, whether their amount is on record."""
    surely_unpaid: bool


@dataclass(frozen=True)
class BonusRecords:
    lab: Lab
    study: Study
    listing: Listing

    @cached_property
    def _submission_ids(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for each in self.listing.submissions:
            if each.id:
                found[matching_form(each.participant_id)].append(each.id)
        return found

    def _on_record(self, people: dict[int, str]) -> dict[int, Counter[int]]:
        """For those of them who have a submission."""
        with client(self.lab, self.study.id) as api:
            return {
                person: Counter(amount for each in ids for amount in api.bonuses_paid(each))
                for person, match in people.items()
                if (ids := self._submission_ids.get(match))
            }

    def _booked(self, tx: Transaction, *where: ColumnElement[bool]) -> dict[int, Counter[int]]:
        """For each person, their amounts in such batches of this wave's bonuses."""
        query = (
            select(LedgerRow.participant_id, func.sum(LedgerRow.amount))
            .join(Batch)
            .where(Batch.study_id == self.study.id, Batch.wave == self.listing.wave)
            .where(Batch.route == PayRoute.BONUS, *where)
            .group_by(LedgerRow.participant_id, LedgerRow.batch_id)
        )
        amounts: dict[int, Counter[int]] = defaultdict(Counter)
        for person, amount in tx.execute(query):
            if person is not None:
                amounts[person][amount] += 1
        return amounts

    def evidence(self, batch: Batch) -> Evidence:
        """Equal amounts can't be told apart, so a batch that Prolific accepted is taken to have
        paid first, and otherwise the earlier. Any bonus that our other batches don't explain leaves
        it in doubt that this one is unpaid."""
        paid = _PAID & (Batch.id != batch.id) & LedgerRow.shown.is_not(False)
        ahead = (Batch.id < batch.id) & Batch.state.in_((BatchState.LISTED, *batches.ON_ITS_WAY))
        if batch.state == BatchState.ACCEPTED:
            ahead &= _ACCEPTED
        elif batch.state != BatchState.PAID:
            ahead |= _ACCEPTED
        with self.lab.db.read() as tx:
            people = _people(tx, LedgerRow.batch_id == batch.id)
            own, surely = self._booked(tx, Batch.id == batch.id), self._booked(tx, paid)
            if batch.state == BatchState.PAID:
                paid &= (Batch.id < batch.id) | LedgerRow.shown.is_(True)
            perhaps = self._booked(tx, paid | ahead)
        found = self._on_record(people)
        return Evidence(
            {who: who in found and own[who] <= found[who] - perhaps[who] for who in people},
            all(who in found and found[who] <= surely[who] for who in people),
        )

    def check_paid_batches(self, *which: ColumnElement[bool]) -> None:
        """Those that are booked as paid on someone's word."""
        unseen = select(LedgerRow.batch_id).filter_by(
            study_id=self.study.id, wave=self.listing.wave
        )
        unseen = unseen.where(LedgerRow.shown.is_not(True), LedgerRow.participant_id.is_not(None))
        query = select(Batch).filter_by(platform=Prolific.name, route=PayRoute.BONUS).where(_PAID)
        query = query.where(Batch.id.in_(unseen.where(*which).correlate_except(LedgerRow)))
        with self.lab.db.read() as tx:
            chosen = tx.scalars(query.order_by(Batch.id.desc()).limit(_MOST_BATCHES)).all()
        for batch in reversed(chosen):
            batches.note_shown(self.lab, batch, self.evidence(batch).shown)

    def check_since_restore(self) -> None:
        """Frees the bonuses of people for whom Prolific lists nothing that the backup lacks."""
        restored_at, wave = self.study.restored_at, self.listing.wave
        if restored_at is None or self.listing.read_at < restored_at + batches.SETTLING_TIME:
            return
        ours = (LedgerRow.study_id == self.study.id, LedgerRow.wave == wave)
        records = select(PlatformRecord.participant_id, PlatformRecord.bonuses_agree)
        records = records.filter_by(study_id=self.study.id, wave=wave)
        with self.lab.db.read() as tx:
            held = (LedgerRow.state == LedgerState.HELD) & (LedgerRow.route == PayRoute.BONUS)
            people = _people(tx, *ours, held & LedgerRow.may_be_paid)
            agree, paid = dict(tx.execute(records).all()), self._booked(tx, _PAID)
        waiting = [who for who in people if people[who] in self._submission_ids]
        waiting = [who for who in waiting if not agree.get(who)]
        waiting.sort(key=lambda who: agree.get(who) is not None)
        if found := self._on_record({who: people[who] for who in waiting[:_MOST_PEOPLE]}):
            with self.lab.db.write() as tx:
                lock_study(tx, self.study.id)
                for who, amounts in found.items():
                    record = update(PlatformRecord).filter_by(participant_id=who, wave=wave)
                    tx.execute(record.values(bonuses_agree=amounts == paid[who]))
                payable.review_wave(tx, list(found), wave)


def _people(tx: Transaction, *with_an_amount: ColumnElement[bool]) -> dict[int, str]:
    query = select(Identity.participant_id, Identity.match).filter_by(platform=Prolific.name)
    query = query.join(LedgerRow, LedgerRow.participant_id == Identity.participant_id)
    return {who: match for who, match in tx.execute(query.where(*with_an_amount)) if who}
