"""Stores who is included, where each person came from, and decisions about single sessions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def upgrade() -> None:
    op.add_column("participants", _flag("included"))
    op.add_column("participants", sa.Column("source", sa.Text()))
    op.add_column("sessions", sa.Column("override", sa.Text()))
    op.add_column("sessions", _flag("unknown_to_platform"))
    op.execute(
        """UPDATE participants SET
        source = CASE WHEN imported THEN 'import' WHEN cohort <> 'real' THEN cohort
            ELSE (SELECT platform FROM identities WHERE participant_id = participants.id) END,
        included = NOT excluded AND NOT data_deleted AND EXISTS (
            SELECT 1 FROM sessions
            WHERE participant_id = participants.id
            AND status = 'finished' AND voided_at IS NULL AND NOT dropped
            AND wave = (SELECT min(wave) FROM sessions WHERE participant_id = participants.id)
        )"""
    )
    # Someone whose day 0 was voided after a follow-up had kept their place.
    op.execute(
        """UPDATE cell_counts SET kept = (
            SELECT count(*) FROM participants AS person
            WHERE included AND person.study_id = cell_counts.study_id
            AND person.cohort = cell_counts.cohort AND person.cell = cell_counts.cell
        ) WHERE cohort IN ('real', 'pilot', 'simulated')"""
    )
