"""The version that a study was launched with, and the claim of a rehearsal that is running."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("studies", sa.Column("launched_version", sa.Integer()))
    op.add_column("studies", sa.Column("rehearsal_key", sa.Text()))
    op.add_column("studies", sa.Column("rehearsal_seen_at", sa.DateTime()))
    op.execute(
        """UPDATE studies SET launched_version = (
            SELECT coalesce(max(number), 1) FROM study_versions
            WHERE study_id = studies.id AND study_versions.created_at <= studies.launched_at
        ) WHERE launched_at IS NOT NULL"""
    )
