"""Amendments, and what a session keeps when a corrected rule judges it again."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    study = sa.ForeignKey("studies.id", ondelete="CASCADE")
    op.create_table(
        "amendments",
        sa.Column("study_id", sa.Integer(), study, primary_key=True),
        sa.Column("version", sa.Integer(), primary_key=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("changes", sa.Text(), nullable=False),
        sa.Column("waves", sa.Integer(), nullable=False),
        sa.Column("rejudges", sa.Boolean(), nullable=False),
        sa.Column("dropped", sa.Boolean(), nullable=False),
        sa.Column("made_at", sa.DateTime()),
        sa.Column("taken_in", sa.Integer(), nullable=False),
        sa.Column("left_out", sa.Integer(), nullable=False),
    )
    op.add_column("sessions", sa.Column("judged_version", sa.Integer()))
    op.add_column("sessions", sa.Column("first_verdicts", sa.JSON()))
