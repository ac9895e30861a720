"""Alerts that answers have raised, and the e-mail about them."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_STATES = ("pending", "sending", "sent", "failed", "unknown")


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("raised_at", sa.DateTime(), nullable=False),
        sa.Column("resolved_at", sa.DateTime()),
        sa.Column("resolved_by", sa.Text()),
        sa.Column("note", sa.Text(), nullable=False),
        _belongs_to("alerts", "study_id", "studies"),
        _belongs_to("alerts", "session_id", "sessions"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alerts")),
        sa.UniqueConstraint("session_id", "name", name=op.f("uq_alerts_session_id_name")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_alerts_study_id_resolved_at", "alerts", ["study_id", "resolved_at"])
    op.create_table(
        "alert_mails",
        sa.Column("alert_id", sa.Integer(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.DateTime(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        _belongs_to("alert_mails", "alert_id", "alerts"),
        sa.PrimaryKeyConstraint("alert_id", "address", name=op.f("pk_alert_mails")),
        sa.CheckConstraint(sa.column("state").in_(_STATES), name=op.f("ck_alert_mails_state")),
    )


def _belongs_to(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=name, ondelete="CASCADE")
