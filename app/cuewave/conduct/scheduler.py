"""The background work of `cuewave serve`. Any number of these may run at once, or none for a
while: what is due is always worked out afresh from the database and the clock."""

import logging
import threading
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select

from cuewave.conduct import batches, invitations, prolific_payments, prolific_studies
from cuewave.conduct.lab import Lab
from cuewave.errors import Refusal
from cuewave.store.payments import Batch
from cuewave.store.studies import Study

_EVERY_S = 30
_SETTLE_EVERY_TICKS = 20
_log = logging.getLogger(__name__)


def tick(lab: Lab, *, settle: bool = True) -> None:
    lab = replace(lab, actor="scheduler")
    with lab.db.read() as tx:
        studies = tx.scalars(select(Study).where(Study.launched_at.is_not(None))).all()
    jobs = [invitations.plan, prolific_studies.sync_groups, invitations.send_pending]
    for study in studies:
        for job in [*jobs, _settle_unknown_batches] if settle else jobs:
            try:
                job(lab, study)
            except Exception as error:
                # One study's trouble must not hold up the rest. The error's own text is left
                # out, as it may name a participant.
                _log.error("%s failed for %s: %s", job.__name__, study.name, type(error).__name__)


def _settle_unknown_batches(lab: Lab, study: Study) -> None:
    with lab.db.read() as tx:
        query = select(Batch).filter_by(study_id=study.id)
        attempted = tx.scalars(query.where(Batch.state.in_(("sending", "unknown")))).all()
    for batch in attempted:
        if batch.attempted_at and batches.state_of(batch, lab.clock()) == "unknown":
            with suppress(Refusal):
                prolific_payments.settle(lab, study.name, batch.id)


class Scheduler(threading.Thread):
    def __init__(self, lab: Lab) -> None:
        super().__init__(name="scheduler", daemon=True)
        self._lab = lab
        self._stopping = threading.Event()

    def run(self) -> None:
        ticks = 0
        while not self._stopping.is_set():
            try:
                tick(self._lab, settle=ticks % _SETTLE_EVERY_TICKS == 0)
            except Exception as error:
                _log.error("The scheduler could not read the studies: %s", type(error).__name__)
            ticks += 1
            self._stopping.wait(_EVERY_S)

    def stop(self, patience_s: float) -> None:
        """Gives a message that is on its way the time to be recorded as sent."""
        self._stopping.set()
        self.join(patience_s)
