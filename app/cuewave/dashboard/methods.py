"""The numbers that a paper's Methods section reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from statistics import fmean, median
from typing import Any

from sqlalchemy import ColumnElement, Double, SQLColumnExpression, cast, extract, func, select

from cuewave.conduct.amendments import history
from cuewave.conduct.sessions.devices import kinds_used
from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.core.money import from_minor
from cuewave.dashboard.alerts import alert_counts
from cuewave.dashboard.exclusions import Exclusions
from cuewave.dashboard.flow import WaveCount, wave_counts
from cuewave.dashboard.scales import scales_with_skipping
from cuewave.dashboard.view import View
from cuewave.parts.base import Json, Part
from cuewave.parts.columns import Column
from cuewave.parts.form import Form
from cuewave.parts.questionnaire import Questionnaire
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import PartRun, Session
from cuewave.store.states import LedgerState
from cuewave.study.model import StudyFile
from cuewave.study.screening import group_tests

Measured = Mapping[str, Sequence[tuple[str | None, Json]]]
"""By part, each person's group and measures."""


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
    def __init__(self, part: Part, column: Column, values: Sequence[Any]) -> None:
        self.label, self.answered = column.meaning, len(values)
        self.spread = Spread(values) if column.holds == "number" else None
        self.counts = [] if self.spread else _tally(part, column.name, values)


class Methods:
    """Times, pay and demographics describe included sessions only."""

    def __init__(self, view: View) -> None:
        measured = _day_0_measures(view)
        self.waves, self.demographics = _wave_figures(view), _demographics(view, measured)
        self.by_group = list(_by_group(view, measured))
        self.exclusions, self.scales = Exclusions(view), scales_with_skipping(view)
        parts = view.file.parts_in_use.items()
        procedures = {name: part.procedure(view.file.outline(name)) for name, part in parts}
        self.procedures = {name: each for name, each in procedures.items() if each}
        imported = select(Participant.id).where(view.people, Participant.imported)
        self.has_imported = view.tx.scalar(imported.limit(1)) is not None
        self.alerts, self.devices = alert_counts(view), _devices(view)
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


def _devices(view: View) -> dict[int, Counter[str]]:
    """By day. Empty where only computers can have been admitted."""
    was_amended = bool(history.made(view.tx, view.study.id))
    if not (was_amended or any(map(view.file.takes_phones, view.file.waves))):
        return {}
    query = select(Session.day, Session.device).join(Participant)
    counts = {wave.day: Counter[str]() for wave in view.file.waves}
    for day, device in view.tx.connection().execute(query.where(view.sessions, SESSION_INCLUDED)):
        kinds = kinds_used(device)
        kind = "several" if kinds[1:] else next(iter(kinds), "unknown")
        counts.setdefault(day, Counter())[kind] += 1
    return counts


def _described_columns(file: StudyFile) -> Iterator[tuple[str, Column]]:
    """By part, day 0's answers to forms and, where there are groups, the scores to compare."""
    tested = {test.measure for test in group_tests(file)}
    for name in file.waves[0].part_names:
        part = file.parts[name]
        scores = part.subscales if file.groups and isinstance(part, Questionnaire) else ()
        for column in part.measure_columns():
            if isinstance(part, Form):
                yield name, column
            elif column.name in scores or f"{name}.{column.name}" in tested:
                yield name, replace(column, meaning=f"{name}.{column.name}")


def _day_0_measures(view: View) -> Measured:
    names = {name for name, _ in _described_columns(view.file)}
    query = (
        select(PartRun.name, PartRun.measures, Session.dropped_parts, Participant.group)
        .select_from(PartRun)
        .join(Session)
        .join(Participant)
        .where(view.sessions, SESSION_INCLUDED, Session.wave == 1, PartRun.name.in_(names))
    )
    by_part = defaultdict(list)
    for name, measures, dropped_parts, group in view.tx.connection().execute(query):
        if measures and name not in dropped_parts:
            by_part[name].append((group, measures))
    return by_part


def _describe(
    view: View, measured: Measured, name: str, column: Column, group: str | None = None
) -> Described | None:
    answers = (each.get(column.name) for theirs, each in measured[name] if group in (None, theirs))
    values = [value for value in answers if value is not None]
    return Described(view.file.parts[name], column, values) if values else None


def _demographics(view: View, measured: Measured) -> list[Described]:
    columns = _described_columns(view.file)
    of_forms = (each for each in columns if isinstance(view.file.parts[each[0]], Form))
    return list(filter(None, (_describe(view, measured, *each) for each in of_forms)))


def _by_group(view: View, measured: Measured) -> Iterator[tuple[str, list[Described | None]]]:
    for name, column in _described_columns(view.file):
        described = [_describe(view, measured, name, column, group) for group in view.file.groups]
        if any(described):
            yield column.meaning, described


def _tally(part: Part, name: str, values: Sequence[str]) -> list[tuple[str, int]]:
    """Ticked boxes are stored joined by semicolons, but one choice may hold a semicolon too."""
    questions = part.questions if isinstance(part, Form) else ()
    if any(each.name == name and each.type == "checkboxes" for each in questions):
        values = [option for value in values for option in value.split(";")]
    return sorted(Counter(values).items(), key=lambda pair: (-pair[1], pair[0]))
