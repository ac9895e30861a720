"""The tables about people, sessions and pay, which every study has."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import Any

from sqlalchemy import Double, func, literal, null, select, union_all

from cuewave.conduct.amendments import history
from cuewave.conduct.sessions.devices import kinds_used
from cuewave.conduct.sessions.standing import screen_out
from cuewave.conduct.sessions.windows import is_offered
from cuewave.conduct.studies.lifecycle import study_text
from cuewave.core.money import from_minor
from cuewave.exports import catalogue
from cuewave.exports.cells import cells
from cuewave.exports.scope import AnyRow, AnySelect, Contents, Scope, bytewise, standing, status_of
from cuewave.parts.columns import Column
from cuewave.store.alerts import RaisedAlert
from cuewave.store.payments import Batch, LedgerRow
from cuewave.store.people import Identity, Participant, submission_id
from cuewave.store.sessions import Event, PartRun, ScreenOut, Session, StoredResponse, Verdict
from cuewave.store.states import SessionStatus
from cuewave.study.condition_words import rules_in_words
from cuewave.study.parsing import load_study
from cuewave.study.rules import Outcome

_OF_A_VERDICT = ("rule", "outcome", "effect", "measure", "value", "comparison", "threshold")


def _chunks(
    scope: Scope, query: AnySelect, values: Callable[[AnyRow], Iterable[Any]]
) -> Iterator[Sequence[Sequence[Any]]]:
    return ([cells(values(row)) for row in batch] for batch in scope.batches(query))


def _between(start: datetime | None, end: datetime | None, unit_s: int) -> float | None:
    return round((end - start).total_seconds() / unit_s, 3) if start and end else None


def participants(scope: Scope) -> Contents:
    finished = select(func.count(Session.wave.distinct())).where(
        Session.participant_id == Participant.id,
        Session.status == SessionStatus.FINISHED,
        Session.voided_at.is_(None),
    )
    query = (
        select(*Participant.__table__.columns)
        .add_columns(finished.scalar_subquery().label("finished"))
        .add_columns(screen_out(ScreenOut.reason).label("screened_out"))
        .add_columns(screen_out(ScreenOut.group).label("full_group"))
        .where(*scope.of_people())
        .order_by(bytewise(Participant.subject), Participant.id)
    )
    if scope.selection.day is not None:
        query = query.where(Participant.id.in_(scope.sessions().with_only_columns(Participant.id)))
    waves = [(n, wave) for n, wave in enumerate(scope.file.waves, 1) if wave.when]
    traits: list[str] = []
    if scope.selection.rehearsal:
        known = scope.tx.scalars(select(Participant.traits).where(*scope.of_people()))
        traits = sorted({name for each in known for name in each or ()})

    def values(person: AnyRow) -> Iterable[Any]:
        return (
            *(person.subject, person.excluded, person.reasons),
            *(person.override, person.override_reason, bool(person.anchor_at), person.finished),
            *(bool(person.withdrawn_at), person.cell),
            "import" if person.imported else person.source,
            None if person.imported else person.enrolled_at,
            *(person.included, person.group, person.screened_out, person.full_group),
            ";".join(str(w.day) for n, w in waves if not is_offered(n, w, person.waves_met)),
            *map((person.traits or {}).get, traits),
        )

    truths = (Column(f"true_{name}", "A simulated person's true parameter") for name in traits)
    columns = (*catalogue.participant_columns(scope.file), *truths)
    return Contents(columns, _chunks(scope, query, values))


def sessions(scope: Scope) -> Contents:
    measures = catalogue.measure_columns(scope.file)
    query = scope.sessions(
        *(Participant.cell, Participant.anchor_at, Participant.imported, Session.version),
        *(Session.plan, Session.undecided, Session.device, Session.voided_at, Session.deadline_at),
        *(Session.dropped_parts, Session.override, Session.unknown_to_platform),
        *(Session.started_at, Session.consented_at, Session.finished_at),
        *((Session.tab - 1).label("resumes"), Session.judged_version),
    )
    amended = [each.version for each in history.made(scope.tx, scope.study.id)]

    def amendments(session: AnyRow) -> list[int]:
        versions = (session.version, session.judged_version or session.version)
        return [bisect_right(amended, version) for version in versions]

    def chunk(batch: Sequence[AnyRow]) -> list[list[Any]]:
        ids = [session.id for session in batch]
        runs = select(PartRun.session_id, PartRun.name, PartRun.measures)
        found = scope.tx.execute(runs.where(PartRun.session_id.in_(ids)))
        measured = {(session_id, name): values or {} for session_id, name, values in found}
        doubts = select(Verdict.session_id, Verdict.outcome, Verdict.rule)
        doubts = doubts.where(Verdict.session_id.in_(ids), Verdict.outcome != Outcome.PASSED)
        rules: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for session_id, outcome, rule in sorted(scope.tx.execute(doubts)):
            rules[session_id][outcome].append(rule)
        if scope.selection.included_only:
            for session in batch:
                measured.update({(session.id, part): {} for part in session.dropped_parts})
        return [
            cells(_session_values(session, rules[session.id], scope.now))
            + amendments(session)
            + cells(measured.get((session.id, part), {}).get(name) for part, name in measures)
            for session in batch
        ]

    columns = (*catalogue.SESSIONS.columns, *measures.values())
    return Contents(columns, map(chunk, scope.batches(query)))


def _session_values(session: AnyRow, rules: dict[str, list[str]], now: datetime) -> Iterable[Any]:
    started_at = None if session.imported else session.started_at
    finished_at = None if session.imported else session.finished_at
    parts = (name for name in session.plan if name not in (session.undecided or ()))
    return (
        *(session.subject, session.wave, *standing(session), status_of(session, now)),
        *(";".join(rules[Outcome.FAILED]), ";".join(session.dropped_parts)),
        *(session.cell, session.version, ";".join(parts)),
        *(started_at, session.consented_at, finished_at, _between(started_at, finished_at, 60)),
        _between(session.anchor_at, started_at, 86_400) if session.wave > 1 else None,
        None if session.imported else session.resumes,
        ";".join(kinds_used(session.device)) or None,
        *map((session.device or {}).get, ("browser", "system", "window_width", "window_height")),
        *(";".join(rules[Outcome.NOT_EVALUATED]), session.override, session.unknown_to_platform),
    )


def _rules_in_words(scope: Scope) -> Callable[[int], dict[str, str]]:
    """By version, as an amendment may have changed them."""

    @cache
    def of(version: int) -> dict[str, str]:
        text = study_text(scope.tx, scope.study, version)
        return rules_in_words(load_study(text, scope.study.part_descriptions))

    return of


def verdicts(scope: Scope) -> Contents:
    names = _OF_A_VERDICT
    judged_by = func.coalesce(Session.judged_version, Session.version).label("judged_by")
    query = scope.sessions(judged_by, *(getattr(Verdict, name) for name in names))
    said = _rules_in_words(scope)

    def values(row: AnyRow) -> Iterable[Any]:
        condition = None if row.comparison else said(row.judged_by).get(row.rule)
        verdict = (getattr(row, name) for name in names)
        return (row.subject, row.wave, *verdict, *standing(row), condition)

    query = query.join(Verdict, Verdict.session_id == Session.id).order_by(bytewise(Verdict.rule))
    return Contents(catalogue.VERDICTS.columns, _chunks(scope, query, values))


def first_verdicts(scope: Scope) -> Contents:
    said = _rules_in_words(scope)

    def chunk(batch: Sequence[AnyRow]) -> list[list[Any]]:
        unchanged = [session.id for session in batch if session.first_verdicts is None]
        found = defaultdict(list)
        for verdict in scope.tx.scalars(select(Verdict).where(Verdict.session_id.in_(unchanged))):
            found[verdict.session_id].append(verdict.as_kept())
        return [
            cells(
                (session.subject, session.wave, *map(each.get, _OF_A_VERDICT), *standing(session))
            )
            + cells([None if each["comparison"] else said(session.version).get(each["rule"])])
            for session in batch
            for each in sorted(session.first_verdicts or found[session.id], key=itemgetter("rule"))
        ]

    batches = scope.batches(scope.sessions(Session.first_verdicts, Session.version))
    return Contents(catalogue.FIRST_VERDICTS.columns, map(chunk, batches))


def events(scope: Scope) -> Contents:
    response = StoredResponse
    ours = select(Session.id).filter_by(study_id=scope.study.id)
    log = union_all(
        select(Event.session_id, Event.kind, Event.at, Event.tab, Event.seq)
        .add_columns(Event.seconds_away, Event.detail, Event.id.label("number"))
        .filter_by(study_id=scope.study.id),
        select(response.session_id, literal("flagged-response"), response.answered_at)
        .add_columns(response.tab, response.seq, null().cast(Double), response.flag, response.seq)
        .where(response.flag.is_not(None), response.session_id.in_(ours)),
    ).subquery()
    query = scope.sessions(Session.started_at, log).join(log, log.c.session_id == Session.id)

    def values(row: AnyRow) -> Iterable[Any]:
        return (
            *(row.subject, row.wave, row.kind, row.at, _between(row.started_at, row.at, 1)),
            *(row.tab, row.seq, row.seconds_away, row.detail, *standing(row)),
        )

    query = query.order_by(log.c.at, log.c.number, bytewise(log.c.kind))
    return Contents(catalogue.EVENTS.columns, _chunks(scope, query, values))


def alerts(scope: Scope) -> Contents:
    details = RaisedAlert.__table__.c["name", "raised_at", "resolved_at", "resolved_by", "note"]
    query = scope.sessions(*details).join(RaisedAlert, RaisedAlert.session_id == Session.id)

    def values(row: AnyRow) -> Iterable[Any]:
        return (row.subject, row.wave, *row[-len(details) :], *standing(row))

    query = query.order_by(RaisedAlert.id)
    return Contents(catalogue.ALERTS.columns, _chunks(scope, query, values))


def payments(scope: Scope) -> Contents:
    """Exclusion changes nobody's pay, so the choice of included people has no say here."""
    query = (
        select(*LedgerRow.__table__.columns, Participant.subject, Batch.paid_at)
        .add_columns(Identity.platform, Identity.platform_id, Identity.submissions)
        .select_from(LedgerRow)
        .outerjoin(Participant, Participant.id == LedgerRow.participant_id)
        .outerjoin(Identity, Identity.participant_id == LedgerRow.participant_id)
        .outerjoin(Batch, Batch.id == LedgerRow.batch_id)
        .where(LedgerRow.study_id == scope.study.id, LedgerRow.cohort.in_(scope.selection.cohorts))
        .order_by(LedgerRow.id)
    )
    if scope.selection.day is not None:
        query = query.where(LedgerRow.wave == scope.file.position_of(scope.selection.day))

    def values(row: AnyRow) -> Iterable[Any]:
        submission = submission_id(row.submissions, row.session_id)
        return (
            *(row.subject, row.wave, row.platform, row.platform_id, submission),
            *(row.kind, row.route, from_minor(row.amount, row.currency), row.currency),
            *(row.state, row.due_at, row.batch_id, row.paid_at, row.note),
        )

    return Contents(catalogue.PAYMENTS.columns, _chunks(scope, query, values))


BUILDERS: dict[str, Callable[[Scope], Contents]] = {
    build.__name__.replace("_", "-"): build
    for build in (participants, sessions, verdicts, first_verdicts, events, alerts, payments)
}
