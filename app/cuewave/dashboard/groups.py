"""How each group is filling, and who was screened out."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from cuewave.conduct.sessions.places import Places
from cuewave.conduct.sessions.standing import SESSION_INCLUDED, screen_out
from cuewave.dashboard.flow import FINISHED
from cuewave.dashboard.view import View
from cuewave.store.people import Participant
from cuewave.store.sessions import ScreenOut, Session
from cuewave.store.states import ScreenOutReason
from cuewave.study.screening import who_fits

REASONS = {
    ScreenOutReason.NO_GROUP: "fitted no group",
    ScreenOutReason.GROUP_FULL: "found their group full",
    ScreenOutReason.UNKNOWN: "lacked a value that would decide their group",
}


@dataclass(frozen=True)
class GroupCount:
    name: str
    who: str
    capacity: int | None
    joined: int
    finished: int
    """Day 0."""
    excluded: int
    """Of those who finished."""
    included: int
    playing: int
    """They hold a place, and have yet to finish day 0."""
    found_it_full: int
    included_sessions: list[int]
    """In each wave."""


class Screening:
    """Someone whose answers were deleted is in none of these figures."""

    def __init__(self, view: View) -> None:
        tx, file, people = view.tx, view.file, view.people & ~Participant.data_deleted
        key = (ScreenOut.reason, ScreenOut.group)
        stopped = select(*key, func.count()).join(Session).join(Participant)
        found = tx.execute(stopped.where(view.sessions, people).group_by(*key)).all()
        full = Counter({group: count for _, group, count in found if group})
        self.reasons = {
            words: sum(count for reason, _, count in found if reason == each)
            for each, words in REASONS.items()
        }
        self.screened_out = sum(self.reasons.values())

        consented = select(Session.participant_id).where(Session.consented_at.is_not(None))
        consented = consented.filter_by(study_id=view.study.id, wave=1).correlate(None)
        undecided = select(func.count(Participant.id)).where(people, Participant.id.in_(consented))
        undecided = undecided.filter_by(group=None).where(screen_out(ScreenOut.reason).is_(None))
        self.undecided = tx.scalars(undecided).one()
        """They consented, and left or were stopped before the screening's end, or are in it now."""

        count, group = func.count().filter, Participant.group
        members = select(group, func.count(), count(Participant.included)).where(people)
        joined = {name: counts for name, *counts in tx.execute(members.group_by(group))}
        self.included_without_group = joined.get(None, (0, 0))[1]
        """Only an import can leave any."""
        counts = (func.count(), count(Participant.excluded), count(SESSION_INCLUDED))
        finishes = select(group, Session.wave, *counts).join_from(Participant, Session)
        finishes = finishes.where(people, FINISHED).group_by(group, Session.wave)
        finished = {(name, wave): counts for name, wave, *counts in tx.execute(finishes)}
        places = [Places(tx, view.study, file, view.now, cohort) for cohort in view.cohorts]

        self.groups: list[GroupCount] = []
        for name, who in who_fits(file).items():
            ever, included = joined.get(name, (0, 0))
            waves = [finished.get((name, n), (0, 0, 0)) for n in range(1, len(file.waves) + 1)]
            self.groups.append(
                GroupCount(
                    name,
                    who,
                    file.groups[name].capacity,
                    joined=ever,
                    finished=waves[0][0],
                    excluded=waves[0][1],
                    included=included,
                    playing=sum(each.taken_in(name) for each in places) - included,
                    found_it_full=full[name],
                    included_sessions=[wave[2] for wave in waves],
                )
            )

    def lines(self) -> list[str]:
        """For the command line."""
        filled = [
            f"Group {each.name}: {each.joined} joined, {each.included} included"
            + f" of {each.capacity} wanted" * bool(each.capacity)
            for each in self.groups
        ]
        reasons = "".join(f", {count} {words}" for words, count in self.reasons.items() if count)
        return [*filled, f"Screened out: {self.screened_out} in all{reasons}"]


def screening_of(view: View) -> Screening | None:
    return Screening(view) if view.file.groups else None
