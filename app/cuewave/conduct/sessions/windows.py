"""When a wave is open to a person. It follows from the clock, so no job has to have run."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, func, select, true

from cuewave.store.database import Transaction
from cuewave.store.people import Extension, Participant
from cuewave.store.sessions import IS_ACTIVE, Session
from cuewave.study.model import StudyFile, Wave

GRACE = timedelta(hours=2)
_EXTENDED = select(Extension.wave, Extension.closes_at).filter_by(
    participant_id=bindparam("person")
)


@dataclass(frozen=True)
class Window:
    wave: int
    day: int
    opens_at: datetime
    closes_at: datetime

    def is_open(self, now: datetime) -> bool:
        return self.opens_at <= now < self.closes_at


def opening(day: int, anchor_at: datetime) -> datetime:
    """A day is 24 hours, whatever the clocks do where the person lives."""
    return anchor_at + timedelta(days=day)


def closing(wave: Wave, opens_at: datetime, extended_to: datetime | None = None) -> datetime:
    usual = opens_at + timedelta(hours=wave.window_hours)
    return max(usual, extended_to or usual)


def time_to_closing(wave: Wave) -> timedelta:
    """From the end of day 0."""
    return timedelta(days=wave.day, hours=wave.window_hours)


def deadline(position: int, closes_at: datetime) -> datetime:
    """A follow-up that was begun in its window may be finished a little after it."""
    return closes_at + GRACE * (position > 1)


def window_of(
    position: int, wave: Wave, anchor_at: datetime, extended_to: datetime | None = None
) -> Window:
    opens_at = opening(wave.day, anchor_at)
    return Window(position, wave.day, opens_at, closing(wave, opens_at, extended_to))


def is_offered(position: int, wave: Wave, waves_met: str | None) -> bool:
    return not wave.when or f";{position};" in (waves_met or "")


def is_decided(position: int) -> ColumnElement[bool]:
    """For a query on participants: whether that wave's condition has been tried on them."""
    marks = func.coalesce(Participant.waves_met, "")
    return marks.contains(f";{position};") | marks.contains(f";-{position};")


def is_theirs(position: int, wave: Wave) -> ColumnElement[bool]:
    """For a query on participants, as are the next three: whether its condition holds for them."""
    return (
        func.coalesce(Participant.waves_met, "").contains(f";{position};") if wave.when else true()
    )


def has_opened(wave: Wave, now: datetime) -> ColumnElement[bool]:
    return Participant.anchor_at <= now - timedelta(days=wave.day)


def closes_after(position: int, wave: Wave, moment: datetime) -> ColumnElement[bool]:
    extended = select(Extension.participant_id).filter_by(wave=position).correlate(None)
    has_time = Participant.anchor_at > moment - time_to_closing(wave)
    return has_time | Participant.id.in_(extended.where(Extension.closes_at > moment))


def is_open(position: int, wave: Wave, now: datetime) -> ColumnElement[bool]:
    return is_theirs(position, wave) & has_opened(wave, now) & closes_after(position, wave, now)


def in_time(session: Session | Row[*tuple[Any, ...]], now: datetime) -> bool:
    return now <= session.deadline_at


def under_way(now: datetime) -> ColumnElement[bool]:
    """For a query on sessions: those that can still be finished."""
    return IS_ACTIVE & (Session.deadline_at >= now)


def follow_up_windows(tx: Transaction, file: StudyFile, person: Participant) -> list[Window]:
    """Empty until the person has finished day 0. A wave that is not for them has none."""
    if person.anchor_at is None:
        return []
    extended = dict(tx.execute(_EXTENDED, {"person": person.id}).all())
    return [
        window_of(position, wave, person.anchor_at, extended.get(position))
        for position, wave in enumerate(file.waves[1:], 2)
        if is_offered(position, wave, person.waves_met)
    ]
