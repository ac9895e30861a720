"""Every table, and which form of them a database has."""

from sqlalchemy import Connection, inspect

from cuewave.core.resources import MIGRATIONS
from cuewave.store import (
    access,
    alerts,
    invitations,
    jobs,
    payments,
    people,
    prolific,
    sessions,
    studies,
)
from cuewave.store.base import Base

TABLE_MODULES = (access, alerts, invitations, jobs, payments, people, prolific, sessions, studies)
metadata = Base.metadata
LATEST = max(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
"""Each migration's file is named for its revision, and revisions count upwards."""


def revision_of(connection: Connection) -> str | None:
    """None for a new database. It is read without Alembic, which is slow to load."""
    known = inspect(connection).has_table("alembic_version")
    return connection.exec_driver_sql("SELECT * FROM alembic_version").scalar() if known else None
