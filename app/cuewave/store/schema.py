"""Every table, and whether a database has their latest form."""

from sqlalchemy import Connection, inspect

from cuewave.core.resources import MIGRATIONS
from cuewave.store import access, invitations, jobs, payments, people, privacy, sessions, studies
from cuewave.store import prolific as outreach
from cuewave.store.base import Base

TABLE_MODULES = (access, invitations, jobs, outreach, payments, people, privacy, sessions, studies)
metadata = Base.metadata


def is_current(connection: Connection) -> bool:
    """Each migration's file is named for its revision, and revisions count upwards."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    latest = max(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    return bool(connection.exec_driver_sql("SELECT * FROM alembic_version").scalar() == latest)
