"""What the platforms last said, and why an amount is in doubt."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_RESTORED = "Restored from a backup: check that it was not paid since"
_STATUS_BY_NOTE = {
    "Prolific does not know this ID in this wave": "absent",
    "Their submission pays the base pay, so a bonus would pay it twice": "AWAITING REVIEW",
    "They can still submit, which would pay the base pay twice": "ACTIVE",
} | {
    f"The submission is {status.lower()}, so it can't be approved": status
    for status in ("RESERVED", "ACTIVE", "RETURNED", "TIMED OUT", "REJECTED", "SCREENED OUT")
}


def upgrade() -> None:
    op.add_column("batches", sa.Column("marked_from", sa.Text()))
    op.add_column("ledger", sa.Column("deducted", sa.Integer(), nullable=False, server_default="0"))
    for flag in ("unverified", "may_be_paid", "released"):
        op.add_column(
            "ledger", sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.add_column("ledger", sa.Column("shown", sa.Boolean()))
    records = op.create_table(
        "platform_records",
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("outdated", sa.Boolean(), nullable=False),
        sa.Column("bonuses_agree", sa.Boolean()),
        _belongs_to("platform_records", "participant_id", "participants"),
        _belongs_to("platform_records", "study_id", "studies"),
        sa.PrimaryKeyConstraint("participant_id", "wave", name="pk_platform_records"),
    )
    op.create_index("ix_platform_records_study_id", "platform_records", ["study_id"])
    op.create_table(
        "dismissed_doubts",
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        _belongs_to("dismissed_doubts", "participant_id", "participants"),
        sa.PrimaryKeyConstraint("participant_id", "wave", "kind", name="pk_dismissed_doubts"),
    )
    _keep_what_comparisons_found(records)
    _flag_what_the_notes_say()


def _belongs_to(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=name, ondelete="CASCADE")


def _keep_what_comparisons_found(records: sa.Table) -> None:
    """Until now it survived only in the notes of the amounts that they held."""
    held = sa.text(
        "SELECT participant_id, wave, study_id, note, created_at FROM ledger "
        "WHERE state = 'held' AND held_by_platform AND participant_id IS NOT NULL"
    ).columns(created_at=sa.DateTime())
    found = {
        (person, wave): {"participant_id": person, "wave": wave, "study_id": study, "seen_at": at}
        | {"status": _STATUS_BY_NOTE.get(note, "unclear"), "outdated": False}
        for person, wave, study, note, at in op.get_bind().execute(held)
    }
    op.bulk_insert(records, list(found.values()))


def _flag_what_the_notes_say() -> None:
    for statement in (
        f"SET may_be_paid = TRUE WHERE state = 'held' AND note LIKE '%{_RESTORED}'",
        f"SET held_by_platform = TRUE WHERE state = 'held' AND note = '{_RESTORED}'",
        "SET released = TRUE WHERE kind = 'partial' AND state IN ('owed', 'batched')",
        "SET shown = TRUE WHERE batch_id IN "
        "(SELECT id FROM batches WHERE state = 'paid' AND note = 'Seen on Prolific')",
    ):
        op.execute(f"UPDATE ledger {statement}")
