"""A study's rehearsal data: removing them, and whether they still fit the design."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import delete, select

from cuewave.conduct.amendments import history
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import places
from cuewave.conduct.simulation.claims import Claim, is_running, take_claim
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.conduct.studies.pilots import needed_pilots
from cuewave.conduct.studies.versions import same_design
from cuewave.core.words import count_of
from cuewave.store import leftovers
from cuewave.store.batches import batched, turn
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import REHEARSAL, Cohort
from cuewave.store.studies import Study

ENDED_EARLY = "The last rehearsal stopped early, so these data are incomplete. Rehearse again."


@contextmanager
def replacing_people(ours: Claim) -> Iterator[None]:
    """Makes way for new simulated people, and keeps the claim meanwhile."""
    with ours.held():
        remove_people(ours)
        yield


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
    ours = take_claim(lab, name, "discarded rehearsal data")
    with ours.held():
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
    if is_running(lab, study):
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
        return ENDED_EARLY
    return None
