"""The background work of `cuewave serve`. Any number of these may run at once, or none for a
while: what is due is always worked out afresh from the database and the clock."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy import select

from cuewave.conduct import invitations, prolific_groups, prolific_payments, reconciliation
from cuewave.conduct.lab import Lab
from cuewave.store.studies import Study

_EVERY_S = 30
_SETTLE_EVERY_TICKS = 20
_log = logging.getLogger(__name__)


def tick(lab: Lab, *, settle: bool = True, stopping: Callable[[], bool] = lambda: False) -> None:
    lab = replace(lab, actor="scheduler")
    with lab.db.read() as tx:
        studies = tx.scalars(select(Study).where(Study.launched_at.is_not(None))).all()
    jobs: dict[str, Callable[[Lab, Study], None]] = {
        "Planning invitations": invitations.plan,
        "Updating allow-lists": prolific_groups.sync_groups,
        "Sending invitations": partial(invitations.send_pending, stopping=stopping),
    }
    if settle:
        jobs["Settling batches"] = prolific_payments.settle_unknown
        jobs["Checking held amounts"] = reconciliation.recheck_holds
    for study in studies:
        for label, job in jobs.items():
            if stopping():
                return
            try:
                job(lab, study)
            except Exception as error:
                # One study's trouble must not hold up the rest. The error's own text is left
                # out, as it may name a participant.
                _log.error("%s failed for %s: %s", label, study.name, type(error).__name__)


class Scheduler(threading.Thread):
    def __init__(self, lab: Lab, every_s: float = _EVERY_S) -> None:
        super().__init__(name="scheduler", daemon=True)
        self._lab, self._every_s = lab, every_s
        self._stopping = threading.Event()

    def run(self) -> None:
        ticks = 0
        while not self._stopping.is_set():
            settle = ticks % _SETTLE_EVERY_TICKS == 0
            try:
                tick(self._lab, settle=settle, stopping=self._stopping.is_set)
            except Exception as error:
                _log.error("The scheduler could not read the studies: %s", type(error).__name__)
            ticks += 1
            self._stopping.wait(self._every_s)

    def stop(self, patience_s: float) -> None:
        """Gives a message that is on its way the time to be recorded as sent."""
        self._stopping.set()
        self.join(patience_s)
