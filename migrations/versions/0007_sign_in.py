"""Sign-ins that the server can end, and forms that act once."""

from datetime import UTC, datetime
from hashlib import sha256

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    sign_ins = op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_sign_ins_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name="pk_sign_ins"),
    )
    # Cookies held the login key until now, and whoever is signed in stays so.
    now = datetime.now(UTC).replace(tzinfo=None)
    for user, key in op.get_bind().execute(sa.text("SELECT id, login_key FROM users")).all():
        digest = sha256(key.encode()).hexdigest()
        op.execute(sign_ins.insert().values(digest=digest, user_id=user, at=now))

    op.create_table(
        "sent_forms",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("digest", name="pk_sent_forms"),
    )
