"""Capacity and counterbalancing. A place is held by whoever has consented and is playing day 0, and
kept by whoever is included. So is a place in a group, from when screening puts them into it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from random import Random
from typing import Literal

from sqlalchemy import Row, delete, func, select

from cuewave.conduct.sessions.locks import lock_study
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import IS_ACTIVE, Session
from cuewave.store.states import Cohort, StudyState
from cuewave.store.studies import CellCount, Study
from cuewave.study.model import StudyFile
from cuewave.study.screening import factors_drawn_first

_KEY = (Participant.group, Participant.cell)


@dataclass(frozen=True)
class Places:
    """A study's places at one moment. They are counted once, and only if something asks."""

    tx: Transaction
    study: Study
    file: StudyFile
    now: datetime
    cohort: Cohort = Cohort.REAL

    @cached_property
    def _counts(self) -> Sequence[Row[str | None, str, int, int]]:
        """Rows of a group and a cell, a number of people in them, and how many have a place.
        The group is None for those who are playing without one."""
        kept = select(CellCount.group, CellCount.cell, CellCount.kept, CellCount.kept)
        kept = kept.filter_by(study_id=self.study.id, cohort=self.cohort)
        idle = timedelta(minutes=self.file.recruitment.idle_minutes)
        playing = (
            select(*_KEY, func.count(), func.count(Session.consented_at))
            .join_from(Session, Participant)
            .where(Session.study_id == self.study.id, Session.cohort == self.cohort, IS_ACTIVE)
            .where(Session.last_seen_at > self.now - idle, Session.wave == 1, ~Participant.excluded)
            .group_by(*_KEY)
        )
        return self.tx.execute(kept.union_all(playing)).all()

    def is_full(self) -> bool:
        capacity, groups = self.file.recruitment.capacity, self.file.groups
        if capacity is not None and sum(taken for *_, taken in self._counts) >= capacity:
            return True
        return bool(groups) and all(map(self.group_is_full, groups))

    def taken_in(self, group: str | None) -> int:
        """With None, by those who are still being screened."""
        return sum(taken for theirs, _, _, taken in self._counts if theirs == group)

    def group_is_full(self, name: str) -> bool:
        """Never for pilots. Simulated people fill the groups among themselves."""
        group = self.file.groups.get(name)
        capacity = group.capacity if group and self.cohort != Cohort.PILOT else None
        return capacity is not None and self.taken_in(name) >= capacity

    def why_no_newcomers(self) -> Literal["not-running", "paused", "full"] | None:
        if self.study.state != StudyState.LIVE:
            return "paused" if self.study.state == StudyState.PAUSED else "not-running"
        return "full" if self.is_full() else None

    def least_filled_cell(self, random: Random, group: str | None = None, so_far: str = "") -> str:
        """Within the group, keeping the levels drawn `so_far`. Without a group, only the factors
        that can't wait for one are drawn. Those still reading the consent form count, or a crowd
        would all get one cell."""
        file, people = self.file, Counter[str]()
        factors = file.counterbalance if group else factors_drawn_first(file)
        for theirs, cell, count, _ in self._counts if factors else ():
            if group in (None, theirs):
                people[self._cut_to(factors, cell)] += count
        drawn = file.levels(so_far).items()
        possible = [cell for cell in file.cells if drawn <= file.levels(cell).items()] or file.cells
        cells = dict.fromkeys(self._cut_to(factors, cell) for cell in possible)
        fewest = min(people[cell] for cell in cells)
        return random.choice([cell for cell in cells if people[cell] == fewest])

    def _cut_to(self, factors: Collection[str], cell: str) -> str:
        """With the other factors' levels left blank."""
        kept = {each: level for each, level in self.file.levels(cell).items() if each in factors}
        return "/".join(kept.get(each, "") for each in self.file.counterbalance) if kept else ""


def recount(tx: Transaction, study_id: int, cohort: Cohort) -> None:
    """Counts afresh rather than adding one, so that the figures can't drift."""
    lock_study(tx, study_id)
    ours = {"study_id": study_id, "cohort": cohort}
    included = select(*_KEY, func.count()).where(Participant.included).filter_by(**ours)
    kept = tx.execute(included.group_by(*_KEY)).all()
    tx.execute(delete(CellCount).filter_by(**ours))
    tx.add_all(CellCount(**ours, group=group or "", cell=cell, kept=n) for group, cell, n in kept)
