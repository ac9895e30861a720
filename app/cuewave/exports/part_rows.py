"""The tables that parts fill: rows that were scored on arrival, read back as they are."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import orjson
from sqlalchemy import Text, bindparam, cast, select

from cuewave.core.formulas import guarded
from cuewave.exports.catalogue import STANDING, WHOSE
from cuewave.exports.cells import cells
from cuewave.exports.scope import Contents, Scope, standing
from cuewave.parts.columns import Table
from cuewave.store.sessions import Session, StoredResponse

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
    connection, checked = scope.tx.connection(), False
    for session in chain.from_iterable(scope.batches(scope.sessions(Session.dropped_parts))):
        stored = connection.execute(_ROWS_OF_A_SESSION, {"id": session.id, "name": table.name})
        whose = (guarded(session.subject), session.wave)
        for part, responses in groupby(stored.all(), itemgetter(0)):
            dropped = part in session.dropped_parts
            if dropped and scope.selection.included_only:
                continue
            text = f"[{','.join(map(itemgetter(1), responses))}]"
            convert = cells if _MAY_NEED_CONVERTING.search(text) else iter
            after = standing(session, part_dropped=dropped)
            rows = list(chain.from_iterable(orjson.loads(text)))
            if rows and not checked:
                _warn_if_misspelt(table.name, set(names), set(rows[0]))
                checked = True
            yield [(*whose, *convert(map(row.get, names)), *after) for row in rows]


def _warn_if_misspelt(table: str, declared: set[str], given: set[str]) -> None:
    if (lacking := declared - given) and (extra := given - declared):
        message = "Rows of %s lack %s, and have %s, which is not declared and so not exported."
        logging.getLogger(__name__).warning(message, table, sorted(lacking), sorted(extra))
