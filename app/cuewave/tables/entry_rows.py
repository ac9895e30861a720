"""The tables whose columns are known only from the data: one for each field of any row."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import orjson
from sqlalchemy import bindparam, select

from cuewave.formulas import guarded
from cuewave.parts.base import Answer, Entry, OpenRow, Trial
from cuewave.parts.columns import Column, Table
from cuewave.parts.registry import part_types
from cuewave.store.sessions import IssuedTrial, Session, StoredEntry, StoredResponse
from cuewave.tables.catalogue import STANDING, WHOSE
from cuewave.tables.scope import AnyRow, Contents, Scope, standing

MAX_FIELDS = 2000
OTHER_FIELDS = Column(
    "other_fields", f"As JSON, any fields beyond the {MAX_FIELDS:,} most used", holds="text"
)
# From here up, a number may well be a time stamp or a telephone number.
_LARGEST_PUBLIC_NUMBER = 1e9

_TRIALS = (
    select(IssuedTrial.seq, IssuedTrial.part, IssuedTrial.kind, IssuedTrial.show, IssuedTrial.key)
    .add_columns(StoredResponse.data, StoredResponse.tab)
    .outerjoin(StoredResponse)
    .where(IssuedTrial.session_id == bindparam("id"), IssuedTrial.export == bindparam("name"))
    .order_by(IssuedTrial.seq)
)
_ENTRIES = (
    select(StoredEntry.tab, StoredEntry.number, StoredEntry.data)
    .where(StoredEntry.session_id == bindparam("id"), StoredEntry.seq == bindparam("seq"))
    .order_by(StoredEntry.tab, StoredEntry.number)
)


def entry_rows(scope: Scope, table: Table) -> Contents:
    """Reads the rows twice, first for the header, so that it never holds more than a session's."""
    ours = (*WHOSE, *table.columns, *STANDING, OTHER_FIELDS)
    fields, overflows = _fields(scope, table)
    named = _renamed(fields, {column.name for column in ours})
    columns = (*WHOSE, *table.columns, *named, *[OTHER_FIELDS] * overflows, *STANDING)
    return Contents(columns, _chunks(scope, table, [each.name for each in fields], overflows))


def _runs(scope: Scope, table: Table) -> Iterator[tuple[AnyRow, str, list[OpenRow]]]:
    part_type = next(each for each in part_types().values() if table in each.tables)
    connection, included_only = scope.tx.connection(), scope.selection.included_only
    for batch in scope.batches(scope.sessions(Session.dropped_parts)):
        for session in batch:
            trials = connection.execute(_TRIALS, {"id": session.id, "name": table.name}).all()
            for seq, part, kind, show, key, response, tab in trials:
                if included_only and part in session.dropped_parts:
                    continue
                stored = connection.execute(_ENTRIES, {"id": session.id, "seq": seq}).all()
                trial = Trial(kind, show, key, table.name)
                answer = None if response is None else Answer(trial, response, (), tab=tab)
                rows = part_type.tabulate([Entry(*entry) for entry in stored], answer)
                yield session, part, [row for row in rows if row.counts or not included_only]


def _fields(scope: Scope, table: Table) -> tuple[list[Column], bool]:
    """In the order of their first appearance, and whether any had to be left without a column."""
    uses: Counter[str] = Counter()
    with_text: dict[str, set[str]] = defaultdict(set)
    for _, part, rows in _runs(scope, table):
        seen: dict[str, Any] = {}
        text = with_text[part]
        for row in rows:
            seen |= row.fields
            for name, value in row.fields.items():
                if name not in text and not _is_plain_number(value):
                    text.add(name)
        uses.update(seen.keys())
    labels = set().union(*with_text.values())
    for part, names in with_text.items():
        settings = scope.file.parts.get(part)
        names -= set(settings.fields_to_publish() if settings else ())
    private = set().union(*with_text.values())
    kept = dict(uses.most_common(MAX_FIELDS))
    return [
        Column(
            name,
            f"The field {name}, as the browser reported it",
            holds="text" if name in private else "label" if name in labels else "number",
        )
        for name in uses
        if name in kept
    ], len(uses) > MAX_FIELDS


def _is_plain_number(value: Any) -> bool:
    if isinstance(value, int | float):
        return abs(value) < _LARGEST_PUBLIC_NUMBER
    return value is None or value == "NaN"


def _renamed(fields: Sequence[Column], ours: set[str]) -> Iterator[Column]:
    taken = ours | {column.name for column in fields}
    for column in fields:
        name = column.name
        if name in ours or not name.strip() or "\0" in name:
            name = name.replace("\0", "")
            while (name := f"data_{name}") in taken:
                pass
            taken.add(name)
        yield replace(column, name=name, meaning=column.meaning.replace("\0", ""))


def _chunks(
    scope: Scope, table: Table, names: Sequence[str], overflows: bool
) -> Iterator[Sequence[Sequence[Any]]]:
    places = {name: place for place, name in enumerate(names)}
    for session, part, rows in _runs(scope, table):
        whose = (guarded(session.subject), session.wave, part)
        after = standing(session, part_dropped=part in session.dropped_parts)
        chunk = []
        for row in rows:
            values: list[Any] = [None] * (len(names) + overflows)
            others = {}
            for name, value in row.fields.items():
                if name in places:
                    values[places[name]] = value if type(value) in (int, float) else _cell(value)
                else:
                    others[name] = value
            if others:
                values[-1] = _cell(others)
            chunk.append((*whose, *row.declared, *values, *after))
            if len(chunk) == 1000:
                yield chunk
                chunk = []
        yield chunk


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # R stops reading a value at a NUL.
        return guarded(value.replace("\0", "\ufffd"))
    if isinstance(value, bool):
        return int(value)
    return None if value is None else orjson.dumps(value).decode()
