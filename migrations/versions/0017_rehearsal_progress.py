"""How far a rehearsal has come, and why it ended early."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("studies", sa.Column("rehearsal_size", sa.Integer()))
    op.add_column("studies", sa.Column("rehearsal_done", sa.Integer()))
    op.add_column("studies", sa.Column("rehearsal_ending", sa.Text()))
