"""Storing what the browser sends. Returning without an error is the acknowledgement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import islice

import orjson
from sqlalchemy import Connection, bindparam, select, update
from sqlalchemy.exc import IntegrityError

from cuewave.conduct.alerts import raising
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import quota, rival_answers
from cuewave.conduct.sessions.locks import NO_SUCH_SESSION
from cuewave.conduct.sessions.messages import QueuedEvent, QueuedResponse, Save
from cuewave.conduct.sessions.record import Issued, SessionRecord
from cuewave.errors import NotFound, Refusal
from cuewave.parts.base import Answer, Json, Part, Trial
from cuewave.store.gate import AnswerGate
from cuewave.store.people import Participant
from cuewave.store.saves import Found, find_trials, insert_responses
from cuewave.store.sessions import Session
from cuewave.store.states import SessionStatus
from cuewave.store.waiting import OUTAGES, RowLocked
from cuewave.study.model import StudyFile

_SEEN_EVERY = timedelta(seconds=60)

_SEE = update(Session).filter_by(id=bindparam("session")).values(last_seen_at=bindparam("now"))


def save(lab: Lab, sent: Save) -> bool:
    """All that fits the session's quota is committed, or none. Says whether the page that sent it
    is still the live one."""
    try:
        (outcome,) = _commit(lab, [sent], only_free=False)
    except (IntegrityError, _DeletedMeanwhile):
        # The person's data were deleted between our read and our write. Now the read will show it.
        (outcome,) = _commit(lab, [sent], only_free=False)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def save_together(lab: Lab, group: Sequence[Save]) -> list[bool | None]:
    """As `save`, in one transaction, and so with one wait for the disk. No person's fault or lock
    holds up the others: None means that nothing of it was stored, and it is for `save` alone."""
    firsts = {sent.token: sent for sent in reversed(group)}
    try:
        outcomes = dict(zip(firsts, _commit(lab, [*firsts.values()], only_free=True), strict=True))
    except Exception as error:
        if isinstance(error, OUTAGES) and not isinstance(error, RowLocked):
            raise
        return [None] * len(group)
    each = (outcomes.pop(sent.token, None) for sent in group)
    return [outcome if isinstance(outcome, bool) else None for outcome in each]


def save_into(lab: Lab, record: SessionRecord, sent: Save) -> bool:
    """As `save`, within the transaction whose record has issued the trials. Says whether the record
    is still true, which it is after nothing but short answers, in order, that could be scored."""
    assert record.waiting is not None
    connection, waiting = record.tx.connection(), record.waiting
    writes = _writes(lab, connection, sent, record.session, waiting, lab.clock())
    if writes.watched:
        record.tx.flush()
    _store(connection, [writes])
    writes.raise_alerts()
    answered = [row["seq"] for row in writes.responses]
    is_plain = answered == list(islice(waiting, len(answered))) and not (
        writes.has_long_answers
        or writes.entries
        or writes.events
        or any(record.file.parts[row["part"]].open_ended_kinds for row in writes.responses[:1])
    )
    if is_plain:
        record.take_in(writes.responses)
    return is_plain


def _commit(lab: Lab, group: list[Save], *, only_free: bool) -> list[bool | Exception]:
    now, bounds = lab.clock(), {sent.token: _first_and_last(sent) for sent in group}
    outcomes: list[bool | Exception] = []
    ready: list[_Writes] = []
    with lab.db.saving() as connection:
        found = find_trials(connection, bounds, only_free=only_free)
        for sent in group:
            try:
                writes = _prepare(lab, connection, sent, found.get(sent.token), now)
            except Refusal as refusal:
                outcomes.append(refusal)
                continue
            outcomes.append(bool(writes and writes.active and sent.tab == writes.session.tab))
            ready += [writes] if writes else []
        _store(connection, ready)
        for each in ready:
            each.raise_alerts()
    return outcomes


def _store(connection: Connection, ready: "list[_Writes]") -> None:
    short = []
    for writes in ready:
        if writes.has_long_answers:
            writes.store_long_answers()
        else:
            short.append((writes, writes.responses))
    _store_responses(connection, short)
    for writes in ready:
        writes.store_the_rest()


def _store_responses(connection: Connection, each: "list[tuple[_Writes, list[Json]]]") -> None:
    rows = [row for _, responses in each for row in responses]
    if rows and insert_responses(connection, rows) != len(rows):
        for writes, responses in each:
            if responses:
                writes.settle(responses)


def _first_and_last(sent: Save) -> tuple[int, int]:
    numbers = [response.seq for response in sent.responses] or [0]
    return min(numbers), max(numbers)


def _prepare(
    lab: Lab, connection: Connection, sent: Save, found: list[Found] | None, now: datetime
) -> "_Writes | None":
    """Writes nothing yet, so a refusal here leaves the transaction good for the others."""
    if not found:
        raise NotFound(NO_SUCH_SESSION)
    session = found[0]
    if not _is_active(session) and _data_were_deleted(connection, session.participant_id):
        return None
    trials = {
        row.seq: Issued(
            row.part, Trial(row.kind, row.show, row.key, row.export), row.step, row.issued_at
        )
        for row in found
    }
    return _writes(lab, connection, sent, session, trials, now)


def _is_active(session: Session | Found) -> bool:
    return session.status == SessionStatus.ACTIVE and not session.voided_at


def _writes(
    lab: Lab,
    connection: Connection,
    sent: Save,
    session: Session | Found,
    trials: Mapping[int, Issued],
    now: datetime,
) -> "_Writes":
    file = lab.version(connection, session.study_id, session.version)
    room = quota.Quota(lab.db, connection, session, file, now)
    gate = AnswerGate(connection, session.participant_id)
    writes = _Writes(connection, session, file, now, _is_active(session), gate, room)
    writes.add_responses(sent.responses, trials)
    if writes.optional:
        room.refuse_unless_spare(writes.optional)
    for event in sent.events:
        writes.add_event(event)
    return writes


def _data_were_deleted(connection: Connection, participant_id: int) -> bool:
    return bool(connection.scalar(select(Participant.data_deleted).filter_by(id=participant_id)))


class _DeletedMeanwhile(Exception):
    pass


@dataclass
class _Writes:
    connection: Connection
    session: Session | Found
    file: StudyFile
    now: datetime
    active: bool
    gate: AnswerGate
    room: quota.Quota
    responses: list[Json] = field(default_factory=list)
    entries: list[Json] = field(default_factory=list)
    optional: list[Json] = field(default_factory=list)
    """Those of the entries that may be refused."""
    events: list[Json] = field(default_factory=list)
    watched: list[tuple[str, Answer]] = field(default_factory=list)
    """The pages that an alert reads, each with its part."""
    has_long_answers: bool = False

    def add_responses(self, all_sent: list[QueuedResponse], trials: Mapping[int, Issued]) -> None:
        session, now, parts = self.session, self.now, self.file.parts
        session_id, deadline_at, may_alert = session.id, session.deadline_at, bool(self.file.alerts)
        for tab in {sent.tab for sent in all_sent}:
            self._check_tab(tab)
        for sent in all_sent:
            if sent.seq not in trials:
                raise Refusal(f"Trial {sent.seq} was never issued in this session.")
            name, trial, _, issued_at = trials[sent.seq]
            part = parts[name]
            given = self.gate.clean(sent.data, part)
            if sent.entry is not None:
                self._add_entry(sent, trial, part, given)
                continue
            try:
                data = part.responses[trial.kind].model_validate(given).model_dump()
                rows = part.score(trial, data)
            except ValueError:
                # Acknowledged, so that the queue moves on. The trial will be shown again.
                self._log_response("unreadable-response", sent.seq, sent.tab, given)
                continue
            answered_at = self._dated(sent.age_ms, issued_at)
            late = not self.active or answered_at > deadline_at
            self.responses.append(
                {
                    "session_id": session_id,
                    "seq": sent.seq,
                    "part": name,
                    "export": trial.table,
                    "tab": sent.tab,
                    "flag": "late" if late else part.oddity(trial, data),
                    "answered_at": answered_at,
                    "received_at": now,
                    "rows": rows,
                    "data": data,
                }
            )
            self.has_long_answers |= quota.is_long(data)
            if may_alert and raising.watches(self.file, name):
                self.watched.append((name, Answer(trial, data, rows)))

    def _add_entry(self, sent: QueuedResponse, trial: Trial, part: Part, given: Json) -> None:
        if trial.kind not in part.open_ended_kinds:
            raise Refusal(f"Trial {sent.seq} takes one response, and no further rows.")
        row = {"session_id": self.session.id, "seq": sent.seq, "tab": sent.tab}
        self.entries.append(row | {"received_at": self.now, "number": sent.entry, "data": given})
        if sent.optional:
            self.optional.append(self.entries[-1])

    def add_event(self, sent: QueuedEvent) -> None:
        self._check_tab(sent.tab)
        at = self._dated(sent.age_ms, self.session.started_at)
        detail = self.gate.clean(sent.detail)
        self._log(f"{sent.tab}/{sent.number}", sent.kind, at, sent.seq, sent.tab, detail)

    def _check_tab(self, tab: int) -> None:
        if not 1 <= tab <= self.session.tab:
            raise Refusal(f"Page load {tab} is not one of this session's.")

    def _dated(self, age_ms: float, earliest: datetime) -> datetime:
        longest_ms = (self.now - earliest).total_seconds() * 1000
        return self.now - timedelta(milliseconds=max(0, min(age_ms, longest_ms)))

    def _log_response(self, kind: str, seq: int, tab: int, data: Json) -> None:
        text = orjson.dumps(data, option=orjson.OPT_SORT_KEYS)
        key = f"{kind}/{seq}/{sha256(text).hexdigest()[:16]}"
        self._log(key, kind, self.now, seq, tab, text.decode()[:20_000])

    def _log(
        self, key: str, kind: str, at: datetime, seq: int | None, tab: int, detail: str
    ) -> None:
        where = {"study_id": self.session.study_id, "session_id": self.session.id, "seq": seq}
        self.events.append(
            where | {"key": key, "kind": kind, "at": at, "tab": tab, "detail": detail}
        )

    def store_long_answers(self) -> None:
        fitting, before = self.room.answers_that_fit(self.responses)
        _store_responses(self.connection, [(self, fitting)])
        self.room.charge_answers(self.responses, before)

    def settle(self, responses: list[Json]) -> None:
        for lost in rival_answers.settle(self.connection, self.session.id, responses):
            self._log_response("second-answer", lost["seq"], lost["tab"], lost["data"])

    def store_the_rest(self) -> None:
        connection, room = self.connection, self.room
        if self.entries:
            room.add_entries(self.entries)
        if self.events or room.notes:
            room.add_events(self.events)
            # The insert waited for any deletion under way, and a later one waits for us.
            if _data_were_deleted(connection, self.session.participant_id):
                raise _DeletedMeanwhile
        if self.active and self.now - self.session.last_seen_at >= _SEEN_EVERY:
            if isinstance(self.session, Session):
                self.session.last_seen_at = self.now
            else:
                connection.execute(_SEE, {"session": self.session.id, "now": self.now})

    def raise_alerts(self) -> None:
        if self.watched:
            raising.raise_on_arrival(
                self.room.db, self.connection, self.file, self.session, self.watched, self.now
            )
