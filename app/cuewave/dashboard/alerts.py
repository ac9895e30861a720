"""Alerts, as the overview, their own page and Methods show them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import func, select

from cuewave.dashboard.view import View
from cuewave.store.alerts import IS_OPEN, AlertMail, RaisedAlert
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort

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

    def __init__(self, view: View, *, is_open: bool, most: int) -> None:
        query = select(RaisedAlert, Session.day, Participant, Identity)
        query = query.join_from(RaisedAlert, Session).join_from(Session, Participant)
        query = query.outerjoin_from(Participant, Identity)
        query = query.where(RaisedAlert.study_id == view.study.id, view.people)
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


def alert_counts(view: View) -> list[tuple[str, int, int, int]]:
    """For each alert, how often it was raised, for how many people, and how many are open."""
    counts = (func.count(), func.count(Participant.id.distinct()), func.count().filter(IS_OPEN))
    query = select(RaisedAlert.name, *counts).join_from(RaisedAlert, Session).join(Participant)
    query = query.where(view.people, ~Participant.data_deleted).group_by(RaisedAlert.name)
    found = {row[0]: row[1:] for row in view.tx.execute(query)} if view.file.alerts else {}
    return [(alert.name, *found.get(alert.name, (0, 0, 0))) for alert in view.file.alerts]
