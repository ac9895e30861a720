"""A CHECK constraint on every column that holds one of a closed set, and what a study's parts
declare."""

import sqlalchemy as sa
from alembic import op

from cuewave.errors import Refusal

revision = "0009"
down_revision = "0008"

_COHORTS = ("real", "pilot", "simulated")
_OVERRIDES = ("include", "exclude")
_PAY_ROUTES = ("approval", "bonus", "screen-out")
_BATCH_STATES = ("confirmed", "listed", "sending", "accepted", "unknown", "paid", "cancelled")
_ALLOWED: dict[str, dict[str, tuple[str, ...]]] = {
    "studies": {"state": ("draft", "live", "paused", "closed")},
    "cell_counts": {"cohort": _COHORTS},
    "participants": {"cohort": _COHORTS, "override": _OVERRIDES},
    "sessions": {
        "cohort": _COHORTS,
        "status": ("active", "finished", "declined", "ineligible", "withdrawn", "partial"),
        "override": _OVERRIDES,
    },
    "verdicts": {
        "outcome": ("passed", "failed", "not evaluated"),
        "effect": ("exclude", "drop-session", "drop-part", "flag"),
        "comparison": ("above", "below", "at_least", "at_most"),
    },
    "batches": {"route": _PAY_ROUTES, "state": _BATCH_STATES, "marked_from": _BATCH_STATES},
    "ledger": {
        "cohort": _COHORTS,
        "kind": (
            *("base", "repeat", "partial", "screen-out", "raise"),
            *("bonus", "retention", "lottery", "adjustment"),
        ),
        "route": _PAY_ROUTES,
        "state": ("owed", "held", "batched", "paid", "written-off"),
    },
    "platform_records": {
        "status": (
            *("RESERVED", "ACTIVE", "AWAITING REVIEW", "APPROVED", "SCREENED OUT", "RETURNED"),
            *("TIMED OUT", "REJECTED", "absent", "too new", "unclear", "listed"),
        )
    },
    "dismissed_doubts": {"kind": ("twice", "uncompared", "stopped", "returned")},
    "invitations": {
        "kind": ("invite", "remind"),
        "state": ("pending", "sending", "sent", "failed", "unknown"),
        "route": ("prolific", "email", "list"),
    },
    "prolific_waves": {"halted_by": ("cuewave", "researcher", "slots", "places")},
    "users": {"role": ("owner", "analyst")},
    "sent_forms": {"state": ("running", "done", "refused")},
}
_NEVER_REUSE_IDS = ("studies", "sessions", "batches")


def upgrade() -> None:
    connection = op.get_bind()
    _refuse_strays(connection)
    op.add_column("studies", sa.Column("part_descriptions", sa.Text()))
    if connection.dialect.name != "sqlite":
        _constrain()
        return
    # SQLite adds a constraint by copying the table and dropping the old one.
    run = connection.exec_driver_sql
    if run("PRAGMA foreign_keys").scalar():
        raise RuntimeError("With foreign keys on, dropping a table deletes the rows that use it.")
    # Otherwise a view that a lab has added would stop the copy from taking the table's name.
    run("PRAGMA legacy_alter_table=ON")
    # A copy counts on from its highest id, which forgets the ids of rows that were deleted.
    counters = [tuple(row) for row in run("SELECT name, seq FROM sqlite_sequence")]
    _constrain()
    run("DELETE FROM sqlite_sequence")
    for counter in counters:
        run("INSERT INTO sqlite_sequence VALUES (?, ?)", counter)


def _refuse_strays(connection: sa.Connection) -> None:
    """Only an edit by hand or a changed cuewave can have stored one. Its meaning isn't guessed."""
    for table, columns in _ALLOWED.items():
        for name, allowed in columns.items():
            column = sa.table(table, sa.column(name)).c[name]
            stray = connection.scalar(sa.select(column).where(column.not_in(allowed)).limit(1))
            if stray is not None:
                raise Refusal(
                    f"The database can't be upgraded, as {table}.{name} holds {stray!r}. Change "
                    f"that to one of: {', '.join(allowed)}. Nothing was changed."
                )


def _constrain() -> None:
    for table, columns in _ALLOWED.items():
        options = {"sqlite_autoincrement": table in _NEVER_REUSE_IDS}
        with op.batch_alter_table(table, table_kwargs=options) as change:
            for name, allowed in columns.items():
                change.create_check_constraint(
                    op.f(f"ck_{table}_{name}"), sa.column(name).in_(allowed)
                )
