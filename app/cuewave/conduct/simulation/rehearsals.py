"""A study's rehearsal data: one simulation at a time, and whether they still fit the design."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from threading import Event, Thread

from sqlalchemy import delete, select, update
from sqlalchemy.exc import OperationalError

from cuewave.conduct import audit
from cuewave.conduct.amendments import history
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import places
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.conduct.studies.pilots import needed_pilots
from cuewave.conduct.studies.versions import same_design
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.store import leftovers
from cuewave.store.batches import batched, turn
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import REHEARSAL, Cohort
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

CLAIM_LASTS = timedelta(minutes=1)
"""Without renewal, which is how long a simulation that crashed keeps the next one out."""


@dataclass(frozen=True)
class Claim:
    """The sole right to change a study's simulated people. It is kept in the database, so it holds
    across processes and replicas."""

    lab: Lab
    study: Study
    file: StudyFile
    key: str

    def check(self) -> None:
        """Called before each step, so that a run which was suspended adds nothing to the next."""
        with self.lab.db.read() as tx:
            study = tx.get_one(Study, self.study.id)
            if study.rehearsal_key != self.key:
                raise Refusal("This rehearsal stalled, and another has taken its place.")
            if not same_design(self.lab, tx, study, self.study.version):
                raise Refusal("The design was changed during the rehearsal. Rehearse again.")

    def store(self, **values: object) -> None:
        ours = update(Study).filter_by(id=self.study.id, rehearsal_key=self.key)
        with self.lab.db.write() as tx:
            tx.execute(ours.values(**values))

    def renew_until(self, over: Event) -> None:
        while not over.wait(CLAIM_LASTS.total_seconds() / 4):
            with suppress(OperationalError):
                self.store(rehearsal_seen_at=self.lab.clock())


@contextmanager
def claim(lab: Lab, name: str, action: str, detail: str = "") -> Iterator[Claim]:
    key = secrets.token_hex(8)
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if _is_running(lab, study):
            raise Refusal(
                f'A rehearsal of "{name}" is running. Try again when it is over or, if it has '
                "crashed, in a minute."
            )
        study.rehearsal_key, study.rehearsal_seen_at = key, lab.clock()
        audit.record(lab, tx, action, study, detail)
        ours = Claim(lab, study, lab.file(tx, study), key)
    over = Event()
    renewing = Thread(target=ours.renew_until, args=(over,), daemon=True)
    renewing.start()
    left: str | None = key
    try:
        yield ours
        left = None
    finally:
        over.set()
        renewing.join()
        ours.store(rehearsal_key=left, rehearsal_seen_at=None)


def _is_running(lab: Lab, study: Study) -> bool:
    seen_at = study.rehearsal_seen_at
    return seen_at is not None and abs(lab.clock() - seen_at) < CLAIM_LASTS


def remove_people(ours: Claim, pilots: Sequence[int] = ()) -> None:
    """Removes every simulated person, and these pilots."""
    lab, study_id = ours.lab, ours.study.id
    with lab.db.read() as tx:
        query = select(Participant.id).filter_by(study_id=study_id, cohort=Cohort.SIMULATED)
        people = [*tx.scalars(query), *pilots]
    for some in batched(people):
        with turn(lab.db) as tx:
            tx.execute(delete(LedgerRow).where(LedgerRow.participant_id.in_(some)))
            leftovers.remove_people(tx, some, lab.clock())
            for cohort in REHEARSAL:
                places.recount(tx, study_id, cohort)
    leftovers.clear(lab.db, lab.clock())


def discard_outdated(lab: Lab, name: str) -> None:
    """Removes the simulated people, and the pilots of an earlier design."""
    with claim(lab, name, "discarded rehearsal data") as ours:
        with lab.db.read() as tx:
            outdated, kept = _outdated(lab, tx, ours.study), _kept(lab, tx, ours.study)
        pilots = {person for person, cohort in outdated.items() if cohort == Cohort.PILOT}
        remove_people(ours, sorted(pilots - kept))


def _kept(lab: Lab, tx: Transaction, study: Study) -> set[int | None]:
    """Adding a measure must not cost the researcher another pilot."""
    return set() if study.launched_at else set(needed_pilots(lab, tx, study).values())


def _outdated(lab: Lab, tx: Transaction, study: Study) -> dict[int, Cohort]:
    """Those who went through another design than the present or proposed one, with their cohort."""
    ours = (Session.study_id == study.id, Session.cohort.in_(REHEARSAL))
    versions = tx.scalars(select(Session.version).where(*ours).distinct()).all()
    proposal = history.proposed(tx, study)
    designs = [study, history.as_amended(study, proposal)] if proposal else [study]
    earlier = [n for n in versions if not any(same_design(lab, tx, each, n) for each in designs)]
    query = select(Session.participant_id, Session.cohort)
    return dict(tx.execute(query.where(*ours, Session.version.in_(earlier))).all())


def rehearsal_warning(lab: Lab, name: str) -> str | None:
    """Why the rehearsal data do not show the study as it now is, for every page and export."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        outdated = _outdated(lab, tx, study)
        only_kept = bool(outdated) and outdated.keys() <= _kept(lab, tx, study)
    if _is_running(lab, study):
        return "A rehearsal is running, so these data are incomplete."
    if only_kept:
        return (
            "The pilot of your own experiment went through an earlier design, so its stored "
            "verdicts and amounts may not fit the study file. It still allows the launch, and is "
            "kept until then."
        )
    if counts := Counter(outdated.values()):
        kinds = (
            (Cohort.SIMULATED, "simulated person", "simulated people"),
            (Cohort.PILOT, "pilot", "pilots"),
        )
        who = " and ".join(count_of(counts[kind], *words) for kind, *words in kinds if counts[kind])
        return (
            f"This rehearsal is out of date: {who} went through an earlier design, so its days, "
            "verdicts and amounts may not fit the study file. Discard it under Setup, and "
            "rehearse again."
        )
    if study.rehearsal_key:
        return "The last rehearsal stopped early, so these data are incomplete. Rehearse again."
    return None
