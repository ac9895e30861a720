"""One simulation of a study at a time: who has it, how far it has come, and how it ended.

All of it is kept in the database, so it holds across processes and replicas.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from threading import Event, Thread

from sqlalchemy import ColumnElement, bindparam, func, select, update

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.conduct.studies.versions import same_design
from cuewave.errors import Refusal
from cuewave.store.database import Transaction
from cuewave.store.studies import Study
from cuewave.store.waiting import OUTAGES
from cuewave.study.model import StudyFile

CLAIM_LASTS = timedelta(minutes=1)
"""Without renewal, which is how long a simulation that crashed keeps the next one out."""

_STOPPED = "It was stopped from the dashboard."
_DIED = "Its process was stopped, as when the server restarts or runs out of memory."
_STUDY = select(Study).filter_by(id=bindparam("study")).execution_options(populate_existing=True)
_COUNT = update(Study).filter_by(id=bindparam("study"), rehearsal_key=bindparam("key"))
_COUNT = _COUNT.values(rehearsal_done=bindparam("done"))


@dataclass(frozen=True)
class Claim:
    """The sole right to change a study's simulated people."""

    lab: Lab
    study: Study
    file: StudyFile
    key: str

    def check(self, tx: Transaction, *, between_people: bool) -> Study:
        """Called before each session, so that a run which was suspended adds nothing to the next.
        One that is asked to stop first takes its present person to the end."""
        study = tx.scalar(_STUDY, {"study": self.study.id})
        if study is None:
            raise Refusal("The study was deleted during the rehearsal.")
        if study.rehearsal_key != self.key:
            raise Refusal("This rehearsal stalled, and another has taken its place.")
        if study.rehearsal_ending and between_people:
            raise Refusal(f"The rehearsal ended early. {study.rehearsal_ending}")
        if between_people and self.lab.db.health.is_short_of_room(self.lab.settings.home):
            raise Refusal(
                "The server's disk is nearly full, and the rest is kept for real participants. "
                "Rehearse with fewer people, or free some space."
            )
        if not same_design(self.lab, tx, study, self.study.version):
            raise Refusal("The design was changed during the rehearsal.")
        return study

    def count(self, tx: Transaction, done: int) -> None:
        tx.connection().execute(_COUNT, {"study": self.study.id, "key": self.key, "done": done})

    @contextmanager
    def held(self) -> Iterator[None]:
        """Renews it during the block, and then gives it up, saying why if the block failed."""
        over = Event()
        renewing = Thread(target=self._renew_until, args=(over,), daemon=True)
        renewing.start()
        try:
            try:
                yield
            finally:
                over.set()
                renewing.join()
        except BaseException as error:
            with suppress(*OUTAGES):
                self.give_up(_in_words(error))
            raise
        self._store(rehearsal_key=None, rehearsal_seen_at=None, rehearsal_ending=None)

    def give_up(self, why: str = _DIED) -> None:
        """It changes nothing once the simulation is over, and the first reason stands."""
        self._store(
            rehearsal_seen_at=None, rehearsal_ending=func.coalesce(Study.rehearsal_ending, why)
        )

    def is_live(self) -> bool:
        with self.lab.db.read() as tx:
            study = tx.get(Study, self.study.id)
        return bool(study and study.rehearsal_key == self.key and is_running(self.lab, study))

    def _renew_until(self, over: Event) -> None:
        """Not once it is asked to stop, so that one which hangs can be stopped too."""
        while not over.wait(CLAIM_LASTS.total_seconds() / 4):
            with suppress(*OUTAGES):
                self._store(Study.rehearsal_ending.is_(None), rehearsal_seen_at=self.lab.clock())

    def _store(self, *only_if: ColumnElement[bool], **values: object) -> None:
        ours = update(Study).filter_by(id=self.study.id, rehearsal_key=self.key)
        with self.lab.db.write() as tx:
            tx.execute(ours.where(*only_if).values(**values))


def _in_words(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OUTAGES):
        return "The database was not available."
    if isinstance(error, Exception):
        return f"It met an error ({type(error).__name__}), which `cuewave simulate` shows in full."
    return _DIED


def take_claim(
    lab: Lab, name: str, action: str, detail: str = "", people: int | None = None
) -> Claim:
    """It lapses unless it is `held` within a minute."""
    key = secrets.token_hex(8)
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if is_running(lab, study):
            raise Refusal(
                f'A rehearsal of "{name}" is running. Try again when it is over or, if it has '
                "crashed, in a minute."
            )
        study.rehearsal_key, study.rehearsal_seen_at = key, lab.clock()
        study.rehearsal_size, study.rehearsal_done, study.rehearsal_ending = people, 0, None
        audit.record(lab, tx, action, study, detail)
        return Claim(lab, study, lab.file(tx, study), key)


def handed_over(lab: Lab, study_id: int, key: str) -> Claim:
    """The claim that another process took for this one."""
    with lab.db.read() as tx:
        study = tx.get_one(Study, study_id)
        ours = Claim(lab, study, lab.file(tx, study), key)
        ours.check(tx, between_people=False)
        return ours


def ask_to_stop(lab: Lab, name: str) -> None:
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if is_running(lab, study) and not study.rehearsal_ending:
            study.rehearsal_ending = _STOPPED
            audit.record(lab, tx, "stopped a rehearsal", study)


def is_running(lab: Lab, study: Study) -> bool:
    seen_at = study.rehearsal_seen_at
    return seen_at is not None and abs(lab.clock() - seen_at) < CLAIM_LASTS


def others_running(lab: Lab, name: str) -> int:
    """How many other studies are being rehearsed."""
    claimed = select(Study).where(Study.rehearsal_seen_at.is_not(None), Study.name != name)
    with lab.db.read() as tx:
        return sum(is_running(lab, study) for study in tx.scalars(claimed))


@dataclass(frozen=True)
class Progress:
    """Of a study's latest simulation."""

    done: int
    size: int
    running: bool
    ending: str | None
    """Why it ended early or, while it is running, is about to."""


def progress_of(lab: Lab, study: Study) -> Progress | None:
    if study.rehearsal_size is None:
        return None
    running = is_running(lab, study)
    died = bool(study.rehearsal_key) and not running
    ending = study.rehearsal_ending or (_DIED if died else None)
    return Progress(study.rehearsal_done or 0, study.rehearsal_size, running, ending)
