"""How many people have come how far."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select

from cuewave.conduct.sessions import windows
from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.conduct.studies.versions import added_after_launch
from cuewave.dashboard.view import View
from cuewave.store.people import Participant
from cuewave.store.sessions import Session, TurnedAway
from cuewave.store.states import SessionStatus, StudyState

FINISHED = (Session.status == SessionStatus.FINISHED) & Session.voided_at.is_(None)


class Retention:
    """Of the included people whom the wave is for. Someone is `due` once their window has opened,
    and `still_open` while they are due and not finished, with time left. Nobody is due for a wave
    that was added after their window for it had closed."""

    def __init__(self, view: View, position: int) -> None:
        wave, running = view.file.wave(position), view.study.state != StudyState.CLOSED
        finish = (Session.participant_id == Participant.id) & (Session.wave == position) & FINISHED
        back, opened = Session.id.is_not(None), windows.has_opened(wave, view.now)
        dated = ~Participant.imported & Participant.anchor_at.is_not(None)
        expected = ~back & dated & Participant.withdrawn_at.is_(None) & running
        added_at = added_after_launch(view.lab, view.tx, view.study, position)
        offered = opened & windows.closes_after(position, wave, added_at) if added_at else opened
        count, theirs = func.count().filter, back | windows.is_theirs(position, wave)
        query = select(
            count(back),
            count(back & Participant.imported),
            count(~back & dated & offered),
            count(~back & ~dated),
            count(expected & windows.is_open(position, wave, view.now)),
            count(expected & ~opened & windows.has_opened(wave, view.now + timedelta(days=7))),
        ).outerjoin_from(Participant, Session, finish)
        found = view.tx.execute(query.where(view.people, Participant.included, theirs)).one()
        self.returned, imported, absent, undated, self.still_open, self.opening_this_week = found
        # Imported people have no dates, so a wave counts as held for them once it has data.
        self.due = self.returned + absent + undated * bool(imported)


@dataclass(frozen=True)
class WaveCount:
    day: int
    retention: Retention | None
    """None for day 0."""
    started: int = 0
    consented: int = 0
    finished: int = 0
    included: int = 0
    excluded: int = 0
    """Finishers whose person is excluded."""
    deleted: int = 0
    """Other finishers who have had their answers deleted."""

    @property
    def dropped(self) -> int:
        """Finishers who stay in the study, but whose session a rule leaves out."""
        return self.finished - self.included - self.excluded - self.deleted


def wave_counts(view: View) -> list[WaveCount]:
    """Someone whose session was voided has still arrived, and has not finished."""
    people = func.count(Session.participant_id.distinct())
    consented = Session.consented_at.is_not(None) | Participant.imported | FINISHED
    left_out = (Participant.excluded, ~Participant.excluded & Participant.data_deleted)
    query = (
        select(Session.wave, people, people.filter(consented), func.count().filter(FINISHED))
        .add_columns(func.count().filter(SESSION_INCLUDED))
        .add_columns(*(func.count().filter(FINISHED & why) for why in left_out))
        .join(Participant)
        .where(view.people)
        .group_by(Session.wave)
    )
    reached = {wave: counts for wave, *counts in view.tx.execute(query)}
    return [
        WaveCount(wave.day, Retention(view, n) if n > 1 else None, *reached.get(n, ()))
        for n, wave in enumerate(view.file.waves, 1)
    ]


def turned_away(view: View) -> dict[str, int]:
    """Clicks, not people: nothing identifies someone who was not let in."""
    query = select(TurnedAway.reason, TurnedAway.clicks).filter_by(study_id=view.study.id)
    query = query.order_by(TurnedAway.reason)
    return dict(view.tx.execute(query).all()) if view.is_real else {}
