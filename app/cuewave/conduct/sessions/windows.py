"""When a wave is open to a person. It follows from the clock, so no job has to have run."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from cuewave.store.database import Transaction
from cuewave.store.people import Extension, Participant
from cuewave.study.model import StudyFile, Wave

GRACE = timedelta(hours=2)


@dataclass(frozen=True)
class Window:
    wave: int
    day: int
    opens_at: datetime
    closes_at: datetime

    def is_open(self, now: datetime) -> bool:
        return self.opens_at <= now < self.closes_at


def window_of(
    position: int, wave: Wave, anchor_at: datetime, extended_to: datetime | None = None
) -> Window:
    """A day is 24 hours, whatever the clocks do where the person lives."""
    opens_at = anchor_at + timedelta(days=wave.day)
    closes_at = opens_at + timedelta(hours=wave.window_hours)
    return Window(position, wave.day, opens_at, max(closes_at, extended_to or closes_at))


def follow_up_windows(tx: Transaction, file: StudyFile, person: Participant) -> list[Window]:
    """Empty until the person has finished day 0."""
    if person.anchor_at is None:
        return []
    extensions = tx.scalars(select(Extension).filter_by(participant_id=person.id))
    extended = {extension.wave: extension.closes_at for extension in extensions}
    return [
        window_of(position, wave, person.anchor_at, extended.get(position))
        for position, wave in enumerate(file.waves[1:], 2)
    ]
