"""Messages of unknown fate, the scheduler's failures, and one form for an accent in an ID."""

from datetime import timedelta
from unicodedata import normalize

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_LONGEST_WAIT = timedelta(minutes=30)


def upgrade() -> None:
    op.add_column("invitations", sa.Column("attempted_at", sa.DateTime()))
    op.create_table(
        "job_failures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=True),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_job_failures_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_job_failures"),
    )
    _doubt_messages_that_were_tried(op.get_bind())
    _compose_accents(op.get_bind())


def _doubt_messages_that_were_tried(connection: sa.Connection) -> None:
    """Only the last try's error was kept, and any try may have got through."""
    invitations = sa.Table("invitations", sa.MetaData(), autoload_with=connection)
    tried = invitations.c.state.in_(("pending", "sending")) & (invitations.c.attempts > 0)
    for row in connection.execute(sa.select(invitations).where(tried)).all():
        turned_away = row.error.startswith(
            ("The mail server refused", "Prolific could not be reached", "Prolific answered 429")
        )
        if not (turned_away and row.attempts == 1):
            since = row.not_before - _LONGEST_WAIT
            doubt = {"state": "unknown", "attempted_at": since, "not_before": since}
            doubt["error"] = row.error or "The server stopped while sending it."
            connection.execute(invitations.update().filter_by(id=row.id).values(doubt))


def _compose_accents(connection: sa.Connection) -> None:
    """Where two people would come to share a form, one keeps the old. Nobody is merged."""
    names = ("id", "study_id", "platform", "match")
    identities = sa.table("identities", *map(sa.column, names))
    rows = connection.execute(sa.select(identities).order_by(identities.c.id)).all()
    taken = {(row.study_id, row.platform, row.match) for row in rows}
    for row in rows:
        match = normalize("NFC", normalize("NFD", row.match).casefold())
        if (row.study_id, row.platform, match) not in taken:
            taken.add((row.study_id, row.platform, match))
            connection.execute(identities.update().filter_by(id=row.id).values(match=match))
