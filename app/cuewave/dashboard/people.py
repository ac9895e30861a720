"""The list of participants."""

from collections import defaultdict
from collections.abc import Callable
from math import ceil

from sqlalchemy import ColumnElement, func, select, true

from cuewave.conduct.sessions.standing import screen_out
from cuewave.dashboard.attention import awaits_a_decision, had_an_error, is_stuck
from cuewave.dashboard.view import View
from cuewave.exports.scope import status_of
from cuewave.store.people import Participant
from cuewave.store.sessions import ScreenOut, Session, Verdict
from cuewave.study.model import StudyFile
from cuewave.study.rules import Effect, Outcome

PAGE_SIZE = 50
_SCREENED_OUT = screen_out(ScreenOut.reason)
_IS_FLAG = (Verdict.outcome == Outcome.FAILED) & (Verdict.effect != Effect.EXCLUDE)
_HAS_A_FLAG = Session.id.in_(select(Verdict.session_id).where(_IS_FLAG))


def _with_session(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return Participant.id.in_(select(Session.participant_id).where(condition).correlate(None))


Filter = tuple[str, Callable[[View], ColumnElement[bool]]]
FILTERS: dict[str, Filter] = {
    "all": ("Everyone", lambda view: true()),
    "included": ("Included", lambda view: Participant.included.is_(True)),
    "excluded": ("Excluded", lambda view: Participant.excluded.is_(True)),
    "flagged": ("Flagged", lambda view: _with_session(view.sessions & _HAS_A_FLAG)),
    "undecided": ("To decide", lambda view: _with_session(awaits_a_decision(view))),
    "unfinished": ("Day 0 unfinished", lambda view: Participant.anchor_at.is_(None)),
    "stuck": ("Gone quiet", lambda view: _with_session(is_stuck(view))),
    "errors": ("Had an error", lambda view: _with_session(had_an_error(view))),
    "withdrawn": ("Withdrawn", lambda view: Participant.withdrawn_at.is_not(None)),
    "deletion": ("Asked for deletion", lambda view: Participant.deletion_unconfirmed.is_(True)),
}


def filters_of(file: StudyFile) -> dict[str, Filter]:
    def members(name: str) -> Filter:
        return f"Group {name}", lambda view: Participant.group == name

    found = FILTERS | {f"group-{name}": members(name) for name in file.groups}
    if file.groups:
        found["screened-out"] = "Screened out", lambda view: _SCREENED_OUT.is_not(None)
    return found


class PeoplePage:
    """The last page, if `page` is past it."""

    def __init__(self, view: View, show: str, page: int) -> None:
        self.filters = filters_of(view.file)
        self.show = show if show in self.filters else "all"
        chosen = (view.people, self.filters[self.show][1](view))
        self.total = view.tx.scalars(select(func.count(Participant.id)).where(*chosen)).one()
        self.pages = ceil(self.total / PAGE_SIZE)
        self.page = page = max(1, min(page, self.pages))
        query = select(Participant).where(*chosen).order_by(Participant.id.desc())
        people = view.tx.scalars(query.offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE)).all()
        theirs = Session.participant_id.in_([person.id for person in people])
        statuses: dict[int, dict[int, str]] = defaultdict(dict)
        for session in view.tx.scalars(select(Session).where(theirs).order_by(Session.id)):
            statuses[session.participant_id][session.day] = status_of(session, view.now)
        failures = select(Session.participant_id, Verdict.rule).join(Verdict).distinct()
        failures = failures.where(theirs, Session.voided_at.is_(None), _IS_FLAG)
        flags = defaultdict(list)
        for person_id, rule in view.tx.execute(failures):
            flags[person_id].append(rule)
        stopped = select(Session.participant_id).join(ScreenOut).where(theirs, view.sessions)
        self.screened_out = set(view.tx.scalars(stopped))
        self.listed = [(each, statuses[each.id], sorted(flags[each.id])) for each in people]
        """Each person, the status of their session on each day, and the rules that flag them."""
