"""The columns of a part whose task had already gone when cuewave began to keep descriptions."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from cuewave.parts.base import Json
from cuewave.parts.columns import Column, Table
from cuewave.store.database import Transaction
from cuewave.store.sessions import PartRun, Session, StoredResponse
from cuewave.store.studies import Study
from cuewave.study.missing_tasks import Description


def describe_from_data(tx: Transaction, study: Study, name: str, part_type: str) -> Description:
    ours = select(Session.id).filter_by(study_id=study.id)
    saved = select(StoredResponse.export, StoredResponse.rows).filter_by(part=name)
    rows: dict[str | None, list[Json]] = defaultdict(list)
    for table, more in tx.execute(saved.where(StoredResponse.session_id.in_(ours))):
        rows[table] += more or ()
    runs = select(PartRun.measures).filter_by(name=name).where(PartRun.session_id.in_(ours))
    tables = [Table(table, "As stored.", _columns(rows[table])) for table in rows if table]
    return Description(
        part_type, part_type, tuple(tables), _columns(filter(None, tx.scalars(runs)))
    )


def _columns(rows: Iterable[Json]) -> tuple[Column, ...]:
    """What is not a number may have been typed by a person."""
    is_text: dict[str, bool] = defaultdict(bool)
    for row in rows:
        for name, value in row.items():
            is_text[name] |= not isinstance(value, int | float | None)
    return tuple(
        Column(name, "As stored", holds="text" if text else "number")
        for name, text in is_text.items()
    )
