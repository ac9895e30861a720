"""How many people have come how far."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select

from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.dashboard.view import View
from cuewave.store.people import Extension, Participant
from cuewave.store.sessions import Event, Session


@dataclass
class Retention:
    """Of the people who are included."""

    due: int = 0
    """Their window has opened."""
    returned: int = 0
    still_open: int = 0
    """Due and not finished, with time left."""
    opening_this_week: int = 0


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
    finished = (Session.status == "finished") & Session.voided_at.is_(None)
    consented = Session.consented_at.is_not(None) | Participant.imported | finished
    left_out = (Participant.excluded, ~Participant.excluded & Participant.data_deleted)
    query = (
        select(Session.wave, people, people.filter(consented), func.count().filter(finished))
        .add_columns(func.count().filter(SESSION_INCLUDED))
        .add_columns(*(func.count().filter(finished & why) for why in left_out))
        .join(Participant)
        .where(view.people)
        .group_by(Session.wave)
    )
    reached = {wave: counts for wave, *counts in view.tx.execute(query)}
    retention = _retention(view) if len(view.file.waves) > 1 else {}
    return [
        WaveCount(wave.day, retention.get(position), *reached.get(position, ()))
        for position, wave in enumerate(view.file.waves, 1)
    ]


def _retention(view: View) -> dict[int, Retention]:
    read = view.tx.connection().execute
    eligible = view.people & Participant.included
    columns = (Participant.id, Participant.anchor_at, Participant.imported)
    people = read(select(*columns, Participant.withdrawn_at.is_(None)).where(eligible)).all()
    imported = {person_id for person_id, _, was_imported, _ in people if was_imported}
    returned, extended = defaultdict(set), defaultdict(set)
    finishes = select(Session.wave, Session.participant_id).filter_by(status="finished")
    for position, person_id in read(finishes.where(view.sessions, Session.wave > 1)).all():
        returned[position].add(person_id)
    extensions = select(Extension.wave, Extension.participant_id).join(Participant)
    for position, person_id in read(extensions.where(eligible, Extension.closes_at > view.now)):
        extended[position].add(person_id)

    running, counts = view.study.state != "closed", {}
    for position, wave in enumerate(view.file.waves[1:], 2):
        count = counts[position] = Retention()
        opened_by = view.now - timedelta(days=wave.day)
        closed_by = opened_by - timedelta(hours=wave.window_hours)
        week_on = opened_by + timedelta(days=7)
        # Imported people have no dates, so a wave counts as held for them once it has data.
        held = not imported.isdisjoint(returned[position])
        for person_id, anchor_at, was_imported, stays in people:
            if person_id in returned[position]:
                count.due += 1
                count.returned += 1
            elif was_imported or anchor_at is None:
                count.due += held
            elif anchor_at <= opened_by:
                count.due += 1
                has_time = anchor_at > closed_by or person_id in extended[position]
                count.still_open += running and stays and has_time
            else:
                count.opening_this_week += running and stays and anchor_at <= week_on
    return counts


def turned_away(view: View) -> dict[str, int]:
    """Clicks, not people: nothing identifies someone who was not let in."""
    query = select(Event.detail, func.count()).filter_by(study_id=view.study.id, session_id=None)
    query = query.filter_by(kind="turned-away").group_by(Event.detail).order_by(Event.detail)
    return dict(view.tx.execute(query).all()) if view.is_real else {}
