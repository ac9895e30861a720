"""Reading a session's answers, which may come to tens of megabytes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, overload

import orjson
from sqlalchemy import Row, bindparam, func, select

from cuewave.conduct.sessions.quota import lost_entries_key
from cuewave.parts.base import Answer, Entry, Trial
from cuewave.store.database import Transaction
from cuewave.store.sessions import Event, IssuedTrial, Session, StoredEntry, StoredResponse
from cuewave.study.model import StudyFile

QUICKLY_READ = 256 * 2**10
"""Of a session's quota: at most 2,048 rows."""

_ANSWERED = (
    select(IssuedTrial.seq, IssuedTrial.kind, IssuedTrial.show, IssuedTrial.key, IssuedTrial.export)
    .add_columns(StoredResponse.data, StoredResponse.rows, IssuedTrial.step, IssuedTrial.issued_at)
    .add_columns(StoredResponse.answered_at, StoredResponse.received_at, StoredResponse.tab)
    .join(StoredResponse)
    .where(IssuedTrial.session_id == bindparam("session"), IssuedTrial.part == bindparam("part"))
    .order_by(IssuedTrial.seq)
)


class TooLarge(Exception):
    """For a transaction that others are waiting for."""


@dataclass(frozen=True)
class Stamp:
    """Tells whether a part's answers are still as they were read."""

    quota_used: int
    responses: Sequence[tuple[Any, ...]]
    entries: int


class StoredAnswers:
    """By part. Each is read once, and entries only if something looks at them."""

    def __init__(self, tx: Transaction, session: Session, file: StudyFile) -> None:
        self._tx, self._session, self._file = tx, session, file
        self.read: dict[str, list[Answer]] = {}
        self._must_be_quick = False

    def __call__(self, name: str) -> list[Answer]:
        if name not in self.read:
            self.read[name] = self._load(name)
        return self.read[name]

    def count(self, name: str) -> int:
        if name in self.read:
            return len(self.read[name])
        query = select(func.count()).select_from(StoredResponse)
        return self._tx.scalars(query.filter_by(session_id=self._session.id, part=name)).one()

    @contextmanager
    def only_if_quick(self) -> Iterator[None]:
        """Raises `TooLarge` in place of a long read."""
        self._must_be_quick = self._session.quota_used > QUICKLY_READ
        try:
            yield
        finally:
            self._must_be_quick = False

    def stamp(self, name: str) -> Stamp:
        return Stamp(self._session.quota_used, self._responses(name), self._count_entries(name))

    def are_as(self, name: str, stamp: Stamp) -> bool:
        """Entries are only ever added, and each adds to the quota, as a rule sparing the count."""
        return stamp.responses == self._responses(name) and (
            stamp.quota_used == self._session.quota_used
            or stamp.entries == self._count_entries(name)
        )

    def _responses(self, name: str) -> list[tuple[Any, ...]]:
        response, open_ended = StoredResponse, self._file.parts[name].open_ended_kinds
        query = select(response.seq, response.tab, response.answered_at, response.received_at)
        query = query.filter_by(session_id=self._session.id, part=name).order_by(response.seq)
        found = self._tx.execute(query).all()
        return [(*row, bool(open_ended) and self._lost_entries(row.seq, row.tab)) for row in found]

    def _count_entries(self, name: str) -> int:
        answered = select(StoredResponse.seq).filter_by(session_id=self._session.id, part=name)
        query = select(func.count()).where(StoredEntry.session_id == self._session.id)
        return self._tx.scalars(query.where(StoredEntry.seq.in_(answered))).one()

    def _lost_entries(self, seq: int, tab: int) -> bool:
        note = select(Event.id).filter_by(session_id=self._session.id)
        return self._tx.scalar(note.filter_by(key=lost_entries_key(seq, tab))) is not None

    def _load(self, name: str) -> list[Answer]:
        answers, open_ended = [], self._file.parts[name].open_ended_kinds
        for seq, kind, show, key, export, *rest in self._answered_trials(name):
            answer = Answer(Trial(kind, show, key, export), *rest)
            if kind in open_ended:
                lost = self._lost_entries(seq, answer.tab)
                answer = replace(answer, entries=_Entries(self, seq), entries_lost=lost)
            answers.append(answer)
        return answers

    def _answered_trials(self, name: str) -> Sequence[Row[*tuple[Any, ...]]]:
        connection, wanted = self._tx.connection(), {"session": self._session.id, "part": name}
        if not self._must_be_quick:
            return connection.execute(_ANSWERED, wanted).all()
        rows, size = [], 0
        with connection.execute(_ANSWERED.execution_options(stream_results=True), wanted) as found:
            for row in found:
                rows.append(row)
                if (size := size + len(orjson.dumps(row.data))) > QUICKLY_READ:
                    raise TooLarge
        return rows

    def entries(self, seq: int) -> list[Entry]:
        if self._must_be_quick:
            raise TooLarge
        query = select(StoredEntry.tab, StoredEntry.number, StoredEntry.data)
        query = query.filter_by(session_id=self._session.id, seq=seq)
        found = self._tx.connection().execute(query.order_by(StoredEntry.tab, StoredEntry.number))
        return [Entry(*row) for row in found]


class _Entries(Sequence[Entry]):
    def __init__(self, source: StoredAnswers, seq: int) -> None:
        self._source, self._seq = source, seq
        self._loaded: list[Entry] | None = None

    def _all(self) -> list[Entry]:
        if self._loaded is None:
            self._loaded = self._source.entries(self._seq)
        return self._loaded

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | Sequence[Entry]:
        return self._all()[index]

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())


def last_entry_at(tx: Transaction, session_id: int, part: str | None = None) -> datetime | None:
    """The last by its key, which has an index, as there may be very many."""
    entry = StoredEntry
    query = select(entry.received_at).filter_by(session_id=session_id)
    if part:
        its = select(IssuedTrial.seq).filter_by(session_id=session_id, part=part)
        query = query.where(entry.seq.in_(its))
    latest = query.order_by(entry.seq.desc(), entry.tab.desc(), entry.number.desc())
    return tx.scalar(latest.limit(1))
