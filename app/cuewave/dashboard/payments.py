"""What is waiting to be paid or decided, and where each batch stands."""

from sqlalchemy import select

from cuewave.conduct.payments import batches, corrections, doubts, proposals, records
from cuewave.conduct.prolific import published
from cuewave.dashboard.bill import bill
from cuewave.dashboard.view import View
from cuewave.platforms.links import PLATFORMS
from cuewave.store.payments import Batch
from cuewave.store.states import BatchState


class Payments:
    def __init__(self, view: View) -> None:
        tx, study = view.tx, view.study
        self.bill = bill(view)
        if not view.is_real:
            return
        made = select(Batch).filter_by(study_id=study.id).order_by(Batch.id.desc())
        self.batches = [(each, batches.state_of(each, view.now)) for each in tx.scalars(made)]
        self.waiting = proposals.waiting(tx, study, view.now)
        self.linked = bool(published.reachable(tx, study.id))
        self.doubts = doubts.about_people(tx, study, view.file)
        self.doubtful_batches = doubts.about_batches(tx, study)
        self.compared = records.last_compared(tx, study)
        unverified = corrections.unverified(tx, study)
        self.unverified = [row for _, row in unverified]
        self.can_verify = any(not PLATFORMS[who.platform].gives_statuses for who, _ in unverified)


class BatchDetails:
    def __init__(self, view: View, number: int) -> None:
        tx, study = view.tx, view.study
        self.batch = batch = batches.find_batch(tx, study, number)
        self.state = batches.state_of(batch, view.now)
        self.platform = PLATFORMS[batch.platform]
        self.payees = batches.payees(tx, batch)
        self.by_api = (batch.platform, batch.wave) in published.reachable(tx, study.id)
        self.may_yet_show = batches.may_yet_show(batch, view.now)
        unpaid = self.state in (BatchState.CONFIRMED, BatchState.LISTED)
        self.objections = batches.objections(tx, batch) if unpaid else {}
        self.not_shown = batches.not_shown(tx, batch)
        self.stays_paid = batches.why_it_stays_paid(tx, study, batch)
        self.in_doubt = any(each.batch is batch for each in doubts.about_batches(tx, study))
