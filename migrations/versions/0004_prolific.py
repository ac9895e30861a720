"""What Prolific last said of the workspace and of each wave."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("prolific_accounts", sa.Column("balance", sa.Integer()))
    op.add_column("prolific_accounts", sa.Column("fee_rate", sa.Double()))
    op.add_column("prolific_accounts", sa.Column("checked_at", sa.DateTime()))
    op.add_column("prolific_accounts", sa.Column("busy_until", sa.DateTime()))
    op.add_column("prolific_waves", sa.Column("status", sa.Text()))
    op.add_column("prolific_waves", sa.Column("halted_by", sa.Text()))
    op.add_column("prolific_waves", sa.Column("reward", sa.Integer()))
    op.add_column("prolific_waves", sa.Column("screen_out_reward", sa.Integer()))
