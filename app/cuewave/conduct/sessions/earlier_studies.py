"""Whom `only_after` lets in."""

from sqlalchemy import Select, false, or_, select
from sqlalchemy.orm import aliased

from cuewave.conduct.identities import took_part_in
from cuewave.store.database import Transaction
from cuewave.store.people import Identity, Participant
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

_THERE = aliased(Identity)


def admitted(file: StudyFile, platform: str) -> Select[str]:
    """The matching forms of their IDs. They are those whom the earlier study would invite back."""
    sources = (
        (Study.name == study) & (Participant.group == group) if group else Study.name == study
        for study, group in file.recruitment.sources
    )
    return (
        select(_THERE.match)
        .join(Participant, Participant.id == _THERE.participant_id)
        .join(Study, Study.id == Participant.study_id)
        .where(_THERE.platform == platform, or_(false(), *sources))
        .where(Participant.cohort == Cohort.REAL, Participant.included)
        .where(Participant.withdrawn_at.is_(None))
    )


def admits(tx: Transaction, file: StudyFile, platform: str, match: str) -> bool:
    theirs = admitted(file, platform).where(_THERE.match == match).limit(1)
    return not file.recruitment.only_after or tx.scalar(theirs) is not None


def allow_list(tx: Transaction, file: StudyFile, platform: str) -> set[str]:
    """Their IDs as the platform spells them, less those whom `not_after` turns away."""
    query = admitted(file, platform).with_only_columns(_THERE.platform_id)
    barred = took_part_in(file.recruitment.not_after, platform)
    return set(tx.scalars(query.where(_THERE.match.not_in(barred))))
