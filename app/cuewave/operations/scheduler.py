"""The background work of `cuewave serve`. Any number of these may run at once, or none for a
while: what is due is always worked out afresh from the database and the clock."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy import delete, select

from cuewave.conduct.alerts.mailing import send_alerts
from cuewave.conduct.amendments import added_waves, rejudging
from cuewave.conduct.invitations import planning, sending
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.prolific import reconciliation
from cuewave.conduct.prolific import sync as prolific_sync
from cuewave.conduct.sessions import steps
from cuewave.core.tracebacks import frames_and_types
from cuewave.errors import Refusal
from cuewave.operations import backups, erasure, sent_forms
from cuewave.store import blobs, presence
from cuewave.store.jobs import JobFailure
from cuewave.store.studies import Study
from cuewave.store.waiting import long_work

_EVERY_S = 30
_LONGEST_PAUSE_S = 1800
_SETTLE_EVERY_TICKS = 20
_log = logging.getLogger(__name__)
_Job = Callable[[Lab, Study], None]


@long_work()
def tick(lab: Lab, *, settle: bool = True, stopping: Callable[[], bool] = lambda: False) -> None:
    lab = replace(lab, actor="scheduler")
    with lab.db.read() as tx:
        studies = tx.scalars(select(Study).where(Study.launched_at.is_not(None))).all()
        failing = {(each.study_id, each.job) for each in tx.scalars(select(JobFailure))}
    for_each_study: dict[str, _Job] = {
        "Ending answered sessions": _if_playable(steps.end_answered_sessions),
        "Planning invitations": _if_playable(planning.plan),
        "Keeping Prolific in step": prolific_sync.keep_in_step,
        "Sending invitations": _if_playable(partial(sending.send_pending, stopping=stopping)),
        "Looking for messages on Prolific": partial(sending.look_for_unknown, stopping=stopping),
    }
    for_the_server: dict[str, Callable[[Lab], object]] = {
        "Forgetting old forms": sent_forms.forget_old,
        "Judging earlier sessions by corrected rules": rejudging.catch_up_everywhere,
        "Deciding who gets an added wave": added_waves.catch_up_everywhere,
    }
    if settle:
        for_each_study["Noting what the tasks declare"] = Lab.keep_descriptions
        for_each_study["Settling batches"] = prolific_payments.settle_unknown
        for_each_study["Checking held amounts"] = reconciliation.recheck_holds
        for_the_server["Searching older text for new IDs"] = erasure.sweep_for_new_names
        for_the_server["Clearing unused study files"] = _clear_unused_files
    for_the_server["Clearing deleted data from the files"] = erasure.finish_deletions
    jobs: list[tuple[Study | None, str, Callable[[], object]]] = [
        # Before all else, as one study's invitations can take minutes.
        (study, "Sending alerts", partial(send_alerts, lab, study, stopping))
        for study in studies
    ]
    jobs += [
        (study, label, partial(job, lab, study))
        for study in studies
        for label, job in for_each_study.items()
    ]
    jobs += [(None, label, partial(job, lab)) for label, job in for_the_server.items()]
    for study, label, job in jobs:
        if stopping():
            return
        study_id, error = study.id if study else None, None
        try:
            job()
        except Exception as failure:
            # One job's trouble must not hold up the rest.
            _log_failure(f"{label} failed" + (f" for {study.name}" if study else ""), failure)
            error = str(failure) if isinstance(failure, Refusal) else type(failure).__name__
        if (error is not None) != ((study_id, label) in failing):
            _note(lab, study_id, label, error)


def _clear_unused_files(lab: Lab) -> None:
    blobs.clear_unused(lab.db, lab.clock())


def _if_playable(job: _Job) -> _Job:
    """While a study's task is not installed, nobody is invited to it or finished in it."""

    def run(lab: Lab, study: Study) -> None:
        with lab.db.read() as tx:
            file = lab.file(tx, study)
        if not file.why_unplayable:
            job(lab, study)

    return run


def _note(lab: Lab, study_id: int | None, label: str, error: str | None) -> None:
    try:
        with lab.db.write() as tx:
            tx.execute(delete(JobFailure).filter_by(study_id=study_id, job=label))
            if error is not None:
                tx.add(JobFailure(study_id=study_id, job=label, since=lab.clock(), error=error))
    except Exception as failure:
        _log_failure(f"The outcome of a job ({label}) could not be recorded", failure)


def _log_failure(what: str, failure: BaseException) -> None:
    _log.error("%s:\n%s", what, frames_and_types(failure))


class Scheduler(threading.Thread):
    def __init__(self, lab: Lab) -> None:
        super().__init__(name="scheduler", daemon=True)
        self._lab = lab
        self._stopping = threading.Event()
        presence.begin_serving(lab.db)

    def run(self) -> None:
        # In a thread of its own, so that no invitation waits for a backup or its disk.
        threading.Thread(target=self._keep_backups, name="backups", daemon=True).start()
        ticks = 0
        while not self._stopping.is_set():
            settle = ticks % _SETTLE_EVERY_TICKS == 0
            try:
                tick(self._lab, settle=settle, stopping=self._stopping.is_set)
            except Exception as error:
                _log_failure("The scheduler could not read the studies", error)
            ticks += 1
            self._stopping.wait(_EVERY_S)

    def _keep_backups(self) -> None:
        pause_s = 0.0
        while not self._stopping.wait(pause_s):
            began = time.monotonic()
            try:
                backups.keep_up(self._lab)
            except Exception as error:
                _log_failure("The backups could not be looked after", error)
            # A backup that fails late must not keep the disk busy all day.
            pause_s = min(max(_EVERY_S, 10 * (time.monotonic() - began)), _LONGEST_PAUSE_S)

    def stop(self, patience_s: float) -> None:
        """Gives a message that is on its way the time to be recorded as sent."""
        self._stopping.set()
        self.join(patience_s)
