"""For Methods: how many scores rest on questionnaires with skipped items."""

from dataclasses import dataclass

from sqlalchemy import select

from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.dashboard.view import View
from cuewave.parts.questionnaire import PRORATED, Questionnaire
from cuewave.store.people import Participant
from cuewave.store.sessions import PartRun, Session


@dataclass
class Scale:
    part: str
    name: str
    items: int
    treatment: str
    complete: int = 0
    prorated: int = 0
    unknown: int = 0


def scales_with_skipping(view: View) -> list[Scale]:
    """Counts included sessions."""
    scales = [
        Scale(part_name, name, len(numbers), treatment)
        for part_name, part in view.file.parts_in_use.items()
        if isinstance(part, Questionnaire)
        for name, numbers in part.subscales.items()
        if (treatment := part.when_items_are_missing(name))
    ]
    query = (
        select(PartRun.name, PartRun.measures, Session.dropped_parts)
        .join_from(PartRun, Session)
        .join(Participant)
        .where(view.sessions, SESSION_INCLUDED, PartRun.name.in_({each.part for each in scales}))
    )
    for part_name, measures, dropped in view.tx.connection().execute(query) if scales else ():
        if not measures or part_name in dropped:
            continue
        for scale in (each for each in scales if each.part == part_name):
            if measures.get(scale.name) is None:
                scale.unknown += 1
            elif scale.name in measures.get(PRORATED, ()):
                scale.prorated += 1
            else:
                scale.complete += 1
    return scales
