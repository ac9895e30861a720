"""Planning a session, and taking one up again, for someone who has been let in."""

from datetime import datetime
from random import Random

from sqlalchemy import select

from cuewave.conduct.sessions.entrance import Link
from cuewave.errors import Refusal
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import (
    Event,
    PartRun,
    Session,
    SessionDevice,
    StoredEntry,
    StoredResponse,
)

MAX_PAGE_LOADS = 500


def plan_of(tx: Transaction, link: Link, person: Participant, wave: int, sitting: int) -> list[str]:
    file = link.file
    if link.only_part:
        return file.with_prerequisites(link.only_part)
    random = Random(f"{person.seed}/{wave}/{sitting}/order of parts")
    own = file.parts_of(file.wave(wave), person.cell)
    shuffled = (random.sample(group, len(group)) for group in file.wave(wave).groups)
    plan = [name for group in shuffled for name in group if name in own]
    needed = list(dict.fromkeys(each for name in plan for each in file.with_prerequisites(name)))
    if needed == plan:
        return plan
    # A pilot who skipped day 0 still needs, say, the titration that this wave builds on.
    finished = select(PartRun.name).where(PartRun.measures.is_not(None)).join(Session)
    done = set(tx.scalars(finished.filter_by(participant_id=person.id, voided_at=None)))
    return [name for name in needed if name in plan or name not in done]


def resume(tx: Transaction, session: Session, device: SessionDevice, now: datetime) -> None:
    """Makes a new page load the live one, and records the gap."""
    if session.tab >= MAX_PAGE_LOADS:
        raise Refusal(f"A visit can be reopened at most {MAX_PAGE_LOADS} times.")
    session.tab += 1
    session.last_seen_at = now
    answers = select(StoredResponse.seq, StoredResponse.answered_at)
    answers = answers.filter_by(session_id=session.id).order_by(StoredResponse.seq.desc())
    seq, answered_at = tx.execute(answers.limit(1)).first() or (None, None)
    rows = select(StoredEntry.received_at).filter_by(session_id=session.id)
    last_row_at = tx.scalar(rows.order_by(StoredEntry.received_at.desc()).limit(1))
    left_at = max(filter(None, (session.started_at, answered_at, last_row_at)))
    tx.add(
        Event(
            study_id=session.study_id,
            session_id=session.id,
            kind="resumed",
            at=now,
            tab=session.tab,
            seq=seq,
            seconds_away=round((now - left_at).total_seconds()),
            detail=f"{device['browser']} on {device['system']}",
        )
    )
