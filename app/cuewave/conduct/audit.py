"""The record of who changed, paid or exported what."""

from cuewave.conduct.lab import Lab
from cuewave.store import gate
from cuewave.store.access import AuditEntry
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.studies import Study


def record(
    lab: Lab,
    tx: Transaction,
    action: str,
    about: Study | Participant | None = None,
    detail: str = "",
) -> None:
    """Called inside the change's own transaction, so that neither exists without the other."""
    person = about if isinstance(about, Participant) else None
    study = tx.get_one(Study, about.study_id) if isinstance(about, Participant) else about
    tx.add(
        AuditEntry(
            at=lab.clock(),
            actor=lab.actor,
            action=action,
            study=study.name if study else None,
            subject=person.subject if person else None,
            detail=gate.clean(tx, study.id, detail) if study and detail else detail,
        )
    )
