"""Alerts, as the overview, their own page and Methods show them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import func, select

from cuewave.conduct.sessions.facts import facts_in_session
from cuewave.dashboard.view import View
from cuewave.store.alerts import IS_OPEN, AlertMail, RaisedAlert
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort
from cuewave.study.condition_words import in_words, readings_in_words

_ON_OVERVIEW = 5


@dataclass(frozen=True)
class Shown:
    alert: RaisedAlert
    day: int
    person: Participant
    identity: Identity | None
    mails: Sequence[AlertMail]


class Alerts:
    """The open ones, oldest first, or the others, latest first. A voided session's count too."""

    def __init__(
        self, view: View, *, is_open: bool, most: int, of: Participant | None = None
    ) -> None:
        query = select(RaisedAlert, Session.day, Participant, Identity)
        query = query.join_from(RaisedAlert, Session).join_from(Session, Participant)
        query = query.outerjoin_from(Participant, Identity)
        query = query.where(RaisedAlert.study_id == view.study.id, view.people)
        if of:
            query = query.where(Participant.id == of.id)
        if is_open:
            query = query.where(IS_OPEN).order_by(RaisedAlert.id)
        else:
            query = query.where(~IS_OPEN, ~Participant.data_deleted)
            query = query.order_by(RaisedAlert.resolved_at.desc(), RaisedAlert.id)
        rows = view.tx.execute(query.limit(most)).all()
        self.count, mails = len(rows), defaultdict(list)
        if self.count == most:
            counting = query.with_only_columns(func.count()).order_by(None)
            self.count = view.tx.execute(counting).scalar_one()
        theirs = select(AlertMail).where(AlertMail.alert_id.in_([row[0].id for row in rows]))
        for each in view.tx.scalars(theirs.order_by(AlertMail.address)) if rows else ():
            mails[each.alert_id].append(each)
        self.shown = [
            Shown(alert, day, who, known, mails[alert.id]) for alert, day, who, known in rows
        ]


def open_alerts(view: View) -> dict[str, Alerts]:
    """For the overview, which shows real people's even above a rehearsal."""
    views = {"real": replace(view, cohorts=(Cohort.REAL,))}
    views |= {} if view.is_real else {"rehearsal": view}
    return {data: Alerts(each, is_open=True, most=_ON_OVERVIEW) for data, each in views.items()}


def open_alerts_of(view: View, person: Participant) -> dict[str, Alerts]:
    found = Alerts(view, is_open=True, most=_ON_OVERVIEW, of=person)
    return {"real" if view.is_real else "rehearsal": found}


@dataclass(frozen=True)
class Cause:
    condition: str
    given: Sequence[str] = ()
    lacks_something: bool = False
    """What raised it is not in `given`, which must then reassure nobody."""


def cause_of(view: View, shown: Shown) -> Cause | None:
    """Whoever deals with an alert has to know how grave it is."""
    file = view.file
    alert = next((each for each in file.alerts if each.name == shown.alert.name), None)
    if alert is None:
        return None
    condition = in_words(alert.when, file)
    if shown.person.data_deleted:
        return Cause(condition)
    facts = facts_in_session(view.tx, file, shown.alert.session_id)
    return Cause(condition, readings_in_words(alert.when, file, facts), not alert.is_raised(facts))


def alert_counts(view: View) -> list[tuple[str, int, int, int]]:
    """For each alert, how often it was raised, for how many people, and how many are open."""
    counts = (func.count(), func.count(Participant.id.distinct()), func.count().filter(IS_OPEN))
    query = select(RaisedAlert.name, *counts).join_from(RaisedAlert, Session).join(Participant)
    query = query.where(view.people, ~Participant.data_deleted).group_by(RaisedAlert.name)
    found = {row[0]: row[1:] for row in view.tx.execute(query)} if view.file.alerts else {}
    return [(alert.name, *found.get(alert.name, (0, 0, 0))) for alert in view.file.alerts]
