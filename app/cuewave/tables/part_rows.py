"""The tables that parts fill: rows that were scored on arrival, read back as they are."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from sqlalchemy import Text, bindparam, cast, select

from cuewave.formulas import guarded
from cuewave.parts.columns import Table
from cuewave.store.sessions import Session, StoredResponse
from cuewave.tables.catalogue import STANDING, WHOSE
from cuewave.tables.cells import cells
from cuewave.tables.scope import Contents, Scope, standing

# Most sessions have no value that could need converting, and skip the work for every cell.
_MAY_NEED_CONVERTING = re.compile(r'":(?:"[^\w"]|[tf])')

_ROWS_OF_A_SESSION = (
    select(StoredResponse.part, cast(StoredResponse.rows, Text))
    .where(StoredResponse.session_id == bindparam("id"), StoredResponse.export == bindparam("name"))
    .order_by(StoredResponse.seq)
)


def part_rows(scope: Scope, table: Table) -> Contents:
    return Contents((*WHOSE, *table.columns, *STANDING), _chunks(scope, table))


def _chunks(scope: Scope, table: Table) -> Iterator[Sequence[Sequence[Any]]]:
    names = [column.name for column in table.columns]
    connection = scope.tx.connection()
    for batch in scope.batches(scope.sessions(Session.dropped_parts)):
        for session in batch:
            stored = connection.execute(_ROWS_OF_A_SESSION, {"id": session.id, "name": table.name})
            whose = (guarded(session.subject), session.wave)
            kept, dropped = standing(session), standing(session, part_dropped=True)
            dropped_parts = session.dropped_parts
            chunk = []
            for part, text in stored.all():
                if part in dropped_parts and scope.selection.included_only:
                    continue
                after = dropped if part in dropped_parts else kept
                convert = cells if _MAY_NEED_CONVERTING.search(text) else iter
                for row in orjson.loads(text):
                    chunk.append((*whose, *convert(map(row.get, names)), *after))
            yield chunk
