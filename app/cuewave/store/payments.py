"""What is owed, and the batches that pay it."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id, StudyId


class Batch(Base):
    """Amounts of one wave, platform and kind that are paid together."""

    __tablename__ = "batches"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    wave: Mapped[int]
    platform: Mapped[str]
    route: Mapped[str]
    """approval (of submissions, for base pay) or bonus."""
    currency: Mapped[str]
    total: Mapped[int]
    state: Mapped[str]
    """confirmed, listed (its list was downloaded), sending, unknown, paid or cancelled."""
    note: Mapped[FreeText] = mapped_column(default="")
    created_at: Mapped[datetime]
    attempted_at: Mapped[datetime | None]
    paid_at: Mapped[datetime | None]


class LedgerRow(Base):
    __tablename__ = "ledger"
    __table_args__ = (
        UniqueConstraint("session_id", "source"),
        Index(None, "study_id", "cohort", "state"),
    )

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    cohort: Mapped[str]
    participant_id: Mapped[int | None] = mapped_column(
        ForeignKey("participants.id", ondelete="SET NULL"), index=True
    )
    """None once the person has been erased."""
    session_id: Mapped[int | None] = mapped_column(ForeignKey("sessions.id", ondelete="SET NULL"))
    source: Mapped[str | None]
    """What in the session earned it. The key makes a second credit impossible."""
    wave: Mapped[int]
    kind: Mapped[str]
    """base, repeat, partial, bonus, retention, lottery or adjustment."""
    route: Mapped[str]
    amount: Mapped[int]
    """In minor units."""
    currency: Mapped[str]
    created_at: Mapped[datetime]
    due_at: Mapped[datetime]
    state: Mapped[str]
    """owed, held, batched, paid or written-off."""
    held_by_platform: Mapped[bool] = mapped_column(default=False)
    """Such a hold lifts by itself once the platform's records agree with ours."""
    note: Mapped[FreeText] = mapped_column(default="")
    batch_id: Mapped[int | None] = mapped_column(ForeignKey("batches.id"), index=True)
