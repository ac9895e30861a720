"""Storing what the browser sends. Returning without an error is the acknowledgement."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256

import orjson
from sqlalchemy import Connection, bindparam, select, update
from sqlalchemy.exc import IntegrityError

from cuewave.conduct.alerts import raising
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import quota, rival_answers
from cuewave.conduct.sessions.locks import NO_SUCH_SESSION
from cuewave.conduct.sessions.messages import QueuedEvent, QueuedResponse, Save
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
            if each.watched:
                raising.raise_on_arrival(
                    lab.db, connection, each.file, each.session, each.watched, now
                )
    return outcomes


def _store(connection: Connection, ready: "list[_Writes]") -> None:
    short = []
    for writes in ready:
        if any(quota.is_long(each["data"]) for each in writes.responses):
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
    session, person_id = found[0], found[0].participant_id
    active = session.status == SessionStatus.ACTIVE and not session.voided_at
    if not active and _data_were_deleted(connection, person_id):
        return None

    file = lab.version(connection, session.study_id, session.version)
    trials = {row.seq: row for row in found}
    room = quota.Quota(lab.db, connection, session, file, now)
    gate = AnswerGate(connection, person_id)
    writes = _Writes(connection, session, file, now, active, gate, room)
    for response in sent.responses:
        if response.seq not in trials:
            raise Refusal(f"Trial {response.seq} was never issued in this session.")
        trial = trials[response.seq]
        writes.add_response(response, trial, file.parts[trial.part])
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
    session: Found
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

    def add_response(self, sent: QueuedResponse, issued: Found, part: Part) -> None:
        self._check_tab(sent.tab)
        row = {"session_id": self.session.id, "seq": sent.seq, "tab": sent.tab}
        row["received_at"] = self.now
        given = self.gate.clean(sent.data, part)
        if sent.entry is not None:
            if issued.kind not in part.open_ended_kinds:
                raise Refusal(f"Trial {sent.seq} takes one response, and no further rows.")
            self.entries.append(row | {"number": sent.entry, "data": given})
            if sent.optional:
                self.optional.append(self.entries[-1])
            return
        trial = Trial(issued.kind, issued.show, issued.key, issued.export)
        try:
            data = part.responses[trial.kind].model_validate(given).model_dump()
            rows = part.score(trial, data)
        except ValueError:
            # Acknowledged, so that the queue moves on. The trial will be shown again.
            self._log_response("unreadable-response", sent.seq, sent.tab, given)
            return
        answered_at = self._dated(sent.age_ms, issued.issued_at)
        late = not self.active or answered_at > self.session.deadline_at
        row |= {"part": issued.part, "export": issued.export, "answered_at": answered_at}
        flag = "late" if late else part.oddity(trial, data)
        self.responses.append(row | {"flag": flag, "rows": rows, "data": data})
        if raising.watches(self.file, issued.part):
            self.watched.append((issued.part, Answer(trial, data, rows)))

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
            connection.execute(_SEE, {"session": self.session.id, "now": self.now})
