"""Deciding the condition of an added wave for the people who came before it.

What is left to do follows from the database, so it can be stopped anywhere and done by anyone."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select

from cuewave.conduct.amendments import history
from cuewave.conduct.amendments.rejudging import Standard
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import plans
from cuewave.conduct.sessions.locks import lock_participant
from cuewave.conduct.sessions.windows import is_decided
from cuewave.errors import NotFound
from cuewave.store.batches import batched, turn
from cuewave.store.people import Participant
from cuewave.store.states import Cohort
from cuewave.store.studies import Amendment, Study

_PEOPLE_A_TURN = 10


def catch_up_everywhere(lab: Lab) -> None:
    amended = select(Amendment.study_id).where(history.IS_MADE)
    with lab.db.read() as tx:
        studies = tx.scalars(select(Study).where(Study.id.in_(amended))).all()
    for study in studies:
        catch_up(lab, study)


def catch_up(lab: Lab, study: Study) -> None:
    with lab.db.read() as tx:
        study = tx.get_one(Study, study.id)
        waves = enumerate(lab.file(tx, study).waves, 1)
        if not (last := max((position for position, wave in waves if wave.when), default=0)):
            return
        query = select(Participant.id).filter_by(study_id=study.id, cohort=Cohort.REAL)
        query = query.where(Participant.anchor_at.is_not(None), ~is_decided(last))
        has_data = ~Participant.data_deleted | Participant.deletion_unconfirmed
        if not (ids := tx.scalars(query.where(has_data).order_by(Participant.id)).all()):
            return
        # The present file has the measures of the latest correction, which most sessions have too.
        corrected = history.latest_correction(tx, study.id) or study.version
        standard = replace(Standard.of(lab, tx, study, study.version), version=corrected)
    for some in batched(ids, _PEOPLE_A_TURN):
        with turn(lab.db) as tx:
            for person_id in some:
                with suppress(NotFound):
                    person = lock_participant(tx, person_id)
                    plans.review_waves(tx, standard.file, person, standard.past(tx, person_id))
