"""Running the Alembic migrations."""

from datetime import UTC, datetime

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, insert, select, update

from cuewave.core.resources import MIGRATIONS
from cuewave.errors import Refusal
from cuewave.store import gate, people_lists, schema, sweep
from cuewave.store.people import IdentityMark, Purge, Tombstone
from cuewave.store.redaction import Names, possible_names, strings_in
from cuewave.store.studies import Study

_FIRST_WITH_THE_GATE = "0006"


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(connection: Connection, revision: str) -> None:
    before = schema.revision_of(connection)
    try:
        command.upgrade(alembic_config(connection), revision)
    except CommandError as error:
        raise Refusal(
            "This database was written by a newer cuewave. Upgrade cuewave to open it."
        ) from error
    if before and before < _FIRST_WITH_THE_GATE and schema.revision_of(connection) == schema.LATEST:
        _remove_leaked_names(connection)


def _remove_leaked_names(connection: Connection) -> None:
    """Does to old text what the gate and erasure would have done. It is no part of the migration
    itself, as it needs today's tables."""
    gate.mark_the_unmarked(connection)
    connection.execute(update(IdentityMark).values(swept=True))
    names = Names(gate.names_of(connection.execute(gate.IDENTITIES)))
    if connection.scalar(select(Tombstone.digest).limit(1)):
        words: set[str] = set()
        for cell in sweep.cells(connection):
            for text in strings_in(cell.value):
                words |= possible_names(text, plain=cell.writer is None)
        names.add(gate.erased_among(connection, words))
    sweep.take_back(connection, sweep.mentions(connection, names, lookalikes=True))
    for study_id in connection.scalars(select(Study.id)).all():
        people_lists.rewrite_versions(connection, study_id)
        # What that release erased may still be in the files, as may what was just replaced.
        connection.execute(insert(Purge).values(study_id=study_id, asked_at=datetime.now(UTC)))
