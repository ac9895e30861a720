"""Each person's group, who was screened out, places counted by group, and what conditions need."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("participants", sa.Column("group", sa.Text()))
    op.create_table(
        "screen_outs",
        _key_of("sessions", "session_id"),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("group", sa.Text()),
        _one_of("screen_outs", "reason", ("no-group", "group-full", "unknown")),
    )
    counted = op.get_bind().execute(sa.text("SELECT study_id, cohort, cell, kept FROM cell_counts"))
    rows = [{**row, "group": ""} for row in counted.mappings()]
    op.drop_table("cell_counts")
    counts = op.create_table(
        "cell_counts",
        _key_of("studies", "study_id"),
        sa.Column("cohort", sa.Text(), primary_key=True),
        sa.Column("cell", sa.Text(), primary_key=True),
        sa.Column("group", sa.Text(), primary_key=True),
        sa.Column("kept", sa.Integer(), nullable=False),
        _one_of("cell_counts", "cohort", ("real", "pilot", "simulated")),
    )
    op.bulk_insert(counts, rows)
    _for_conditions()


def _for_conditions() -> None:
    op.add_column("participants", sa.Column("waves_met", sa.Text()))
    op.add_column("sessions", sa.Column("undecided", sa.JSON()))
    with op.batch_alter_table("verdicts") as verdicts:
        verdicts.alter_column("comparison", existing_type=sa.Text(), nullable=True)
        verdicts.alter_column("threshold", existing_type=sa.Double(), nullable=True)


def _key_of(table: str, column: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(column, sa.Integer(), key, primary_key=True)


def _one_of(table: str, column: str, allowed: tuple[str, ...]) -> sa.CheckConstraint:
    return sa.CheckConstraint(sa.column(column).in_(allowed), name=op.f(f"ck_{table}_{column}"))
