"""Deleting a draft, with its versions, files and rehearsal, if it holds nothing of real people."""

from sqlalchemy import delete, select, update

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import find_study, is_frozen
from cuewave.conduct.studies.mentions import studies_that_may_name
from cuewave.errors import Refusal
from cuewave.store import blobs, leftovers, purge
from cuewave.store.access import AuditEntry
from cuewave.store.database import Transaction
from cuewave.store.people import Identity, Import
from cuewave.store.prolific import ProlificWave
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.store.waiting import long_work


def why_it_stays(lab: Lab, tx: Transaction, study: Study) -> str | None:
    if study.launched_at:
        return "it has been launched. Close it instead."
    if is_frozen(tx, study) or study.erased_count:
        return "it holds, or has held, real or imported data."
    if tx.scalar(select(Import.key).filter_by(study_id=study.id).limit(1)):
        return "data are being imported into it."
    if tx.scalar(select(Identity.id).filter_by(study_id=study.id, participant_id=None).limit(1)):
        return "it holds people's personal links. Remove them under Recruitment first."
    if purge.is_pending(tx, study.id):
        return "what was removed from it has yet to be cleared from the database. Try again later."
    for other, who in studies_that_may_name(lab, tx, study):
        recruitment = lab.file(tx, other).recruitment
        if study.name in (*recruitment.not_after, *dict(recruitment.sources)):
            return f"{who} names it in `not_after` or `only_after`. Take it out there first."
    return None


def check_deletable(lab: Lab, tx: Transaction, study: Study) -> None:
    if why := why_it_stays(lab, tx, study):
        raise Refusal(f'"{study.name}" can\'t be deleted, as {why}')


@long_work()
def delete_draft(lab: Lab, name: str, study_id: int) -> str:
    """`study_id` is of the study that was asked about, as a new one may have taken its name."""
    with lab.db.read() as tx:
        # This parses the other studies' files, which nobody should wait for.
        check_deletable(lab, tx, find_study(tx, name))
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if study.id != study_id:
            raise Refusal(f'"{name}" is now another study, so nothing was deleted.')
        check_deletable(lab, tx, study)
        on_prolific = tx.scalars(select(ProlificWave.remote_id).filter_by(study_id=study.id)).all()
        audit.record(lab, tx, "deleted the draft", study)
        tx.flush()
        # The log goes by name, and the owners of a later study must not be shown these entries.
        tx.execute(update(AuditEntry).filter_by(study=name).values(study=f"{name} (deleted)"))
        leftovers.set_aside(tx, Session.study_id == study.id, lab.clock())
        tx.execute(delete(Study).filter_by(id=study.id))
    leftovers.clear(lab.db, lab.clock())
    blobs.clear_unused(lab.db, lab.clock())
    remote = " Its drafts on Prolific are still there, so delete them yourself." * any(on_prolific)
    return f"The draft {name} is deleted.{remote}"
