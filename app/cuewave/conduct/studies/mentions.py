"""The studies that depend on another for who may take part."""

from collections.abc import Iterator

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.store.database import Transaction
from cuewave.store.studies import Study, StudyVersion


def studies_that_may_name(lab: Lab, tx: Transaction, study: Study) -> Iterator[tuple[Study, str]]:
    """Those whose present text holds its name, each with what the researcher may be told of it."""
    others = select(Study).join(StudyVersion).where(Study.id != study.id)
    present = others.where(StudyVersion.number == Study.version)
    for other in tx.scalars(present.where(StudyVersion.text.contains(study.name))).all():
        is_known = lab.granted is None or other.name in lab.granted
        yield other, other.name if is_known else "another study"
