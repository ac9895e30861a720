"""The index by which IDs are found in free text, and the list of deletions to finish.

`store.migrating` fills the index and removes leaked IDs, once the schema is today's.
"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "identity_marks",
        sa.Column("mark", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("swept", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["identity_id"],
            ["identities.id"],
            name="fk_identity_marks_identity_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("mark", "identity_id", name="pk_identity_marks"),
    )
    op.create_index("ix_identity_marks_identity_id", "identity_marks", ["identity_id"])
    op.create_index("ix_identity_marks_swept", "identity_marks", ["swept"])
    op.create_table(
        "purges",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("asked_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_purges_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_purges"),
        sqlite_autoincrement=True,
    )
