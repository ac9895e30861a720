"""The numbers that a paper's Methods section reports."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, median
from typing import Any

from sqlalchemy import ColumnElement, Double, SQLColumnExpression, cast, extract, func, select

from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.core.money import from_minor
from cuewave.dashboard.exclusions import Exclusions
from cuewave.dashboard.flow import WaveCount, wave_counts
from cuewave.dashboard.scales import scales_with_skipping
from cuewave.dashboard.view import View
from cuewave.parts.columns import Column
from cuewave.parts.form import Form
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import PartRun, Session
from cuewave.store.states import LedgerState


class Spread:
    def __init__(self, values: Sequence[float]) -> None:
        n, mean = len(values), fmean(values)
        self.mean, self.median, self.low, self.high = mean, median(values), min(values), max(values)
        # `statistics.stdev` works in exact fractions, which is ten times as slow.
        self.sd = sqrt(sum((value - mean) ** 2 for value in values) / (n - 1)) if n > 1 else None


@dataclass(frozen=True)
class WaveFigures:
    count: WaveCount
    days_since_day_0: Spread | None
    minutes: Spread | None
    pay: Spread | None


class Described:
    def __init__(self, form: Form, column: Column, values: Sequence[Any]) -> None:
        self.label, self.answered = column.meaning, len(values)
        self.spread = Spread(values) if column.holds == "number" else None
        self.counts = [] if self.spread else _tally(form, column.name, values)


class Methods:
    """Times, pay and demographics describe included sessions only."""

    def __init__(self, view: View) -> None:
        self.waves, self.demographics = _wave_figures(view), _demographics(view)
        self.exclusions, self.scales = Exclusions(view), scales_with_skipping(view)
        included = func.count().filter(Participant.included)
        deleted = func.count().filter(Participant.data_deleted)
        query = select(included, func.count(Participant.withdrawn_at), deleted).where(view.people)
        self.included, self.withdrew, self.deleted = view.tx.execute(query).one()
        self.erased = view.study.erased_count if view.is_real else 0


def _seconds(
    start: SQLColumnExpression[Any], end: SQLColumnExpression[Any]
) -> ColumnElement[float]:
    return cast(extract("epoch", end) - extract("epoch", start), Double)


def _wave_figures(view: View) -> list[WaveFigures]:
    paid = select(func.sum(LedgerRow.amount)).where(
        LedgerRow.session_id == Session.id,
        LedgerRow.state != LedgerState.WRITTEN_OFF,
        LedgerRow.currency == view.file.pay.currency,
    )
    query = (
        select(Session.wave, _seconds(Participant.anchor_at, Session.started_at))
        .add_columns(_seconds(Session.started_at, Session.finished_at), paid.scalar_subquery())
        .join(Participant)
        .where(view.sessions, SESSION_INCLUDED, ~Participant.imported)
    )
    unit = float(from_minor(1, view.file.pay.currency))
    days, minutes, pay = defaultdict(list), defaultdict(list), defaultdict(list)
    for wave, since_day_0_s, length_s, total in view.tx.connection().execute(query).all():
        if wave > 1 and since_day_0_s is not None:
            days[wave].append(since_day_0_s / 86_400)
        minutes[wave].append(length_s / 60)
        pay[wave].append((total or 0) * unit)
    return [
        WaveFigures(
            count, *(Spread(each[wave]) if each[wave] else None for each in (days, minutes, pay))
        )
        for wave, count in enumerate(wave_counts(view), 1)
    ]


def _demographics(view: View) -> list[Described]:
    parts = ((name, view.file.parts[name]) for name in view.file.waves[0].part_names)
    forms = {name: part for name, part in parts if isinstance(part, Form)}
    query = (
        select(PartRun.name, PartRun.measures, Session.dropped_parts)
        .select_from(PartRun)
        .join(Session)
        .join(Participant)
        .where(view.sessions, SESSION_INCLUDED, Session.wave == 1, PartRun.name.in_(forms))
    )
    by_form, described = defaultdict(list), []
    for name, measures, dropped_parts in view.tx.connection().execute(query):
        if measures and name not in dropped_parts:
            by_form[name].append(measures)
    for name, form in forms.items():
        for column in form.measure_columns():
            answers = (each.get(column.name) for each in by_form[name])
            if values := [value for value in answers if value is not None]:
                described.append(Described(form, column, values))
    return described


def _tally(form: Form, name: str, values: Sequence[str]) -> list[tuple[str, int]]:
    """Ticked boxes are stored joined by semicolons, but one choice may hold a semicolon too."""
    if any(each.name == name and each.type == "checkboxes" for each in form.questions):
        values = [option for value in values for option in value.split(";")]
    return sorted(Counter(values).items(), key=lambda pair: (-pair[1], pair[0]))
