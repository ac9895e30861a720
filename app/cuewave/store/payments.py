"""What is owed, the batches that pay it, and what the platforms last said."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id, ParticipantId, StudyId
from cuewave.store.states import (
    BatchState,
    Cohort,
    DoubtKind,
    LedgerKind,
    LedgerState,
    PayRoute,
    SubmissionStatus,
)


class Batch(Base):
    """Amounts of one wave, platform and kind that are paid together."""

    __tablename__ = "batches"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    wave: Mapped[int]
    platform: Mapped[str]
    route: Mapped[PayRoute]
    currency: Mapped[str]
    total: Mapped[int]
    state: Mapped[BatchState]
    marked_from: Mapped[BatchState | None]
    """Its state before the researcher marked it as paid."""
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
    cohort: Mapped[Cohort]
    participant_id: Mapped[int | None] = mapped_column(
        ForeignKey("participants.id", ondelete="SET NULL"), index=True
    )
    """None once the person has been erased."""
    session_id: Mapped[int | None] = mapped_column(ForeignKey("sessions.id", ondelete="SET NULL"))
    source: Mapped[str | None]
    """What in the session earned it. The key makes a second credit impossible."""
    wave: Mapped[int]
    kind: Mapped[LedgerKind]
    route: Mapped[PayRoute]
    amount: Mapped[int]
    """In minor units."""
    deducted: Mapped[int] = mapped_column(default=0, server_default="0")
    """What was taken off base pay, as an earlier session's share had paid it."""
    currency: Mapped[str]
    created_at: Mapped[datetime]
    due_at: Mapped[datetime]
    state: Mapped[LedgerState]
    held_by_platform: Mapped[bool] = mapped_column(default=False)
    """Such a hold lifts by itself once its cause is gone. Any other waits for the researcher."""
    unverified: Mapped[bool] = mapped_column(default=False, server_default=false())
    """For an unfinished session, begun by a link that anyone could have typed."""
    may_be_paid: Mapped[bool] = mapped_column(default=False, server_default=false())
    """It could have been paid between a backup and its restore."""
    released: Mapped[bool] = mapped_column(default=False, server_default=false())
    """The researcher's word stands in for the platform's, until the next comparison."""
    shown: Mapped[bool | None]
    """Whether the platform's records show its batch's payment. None until they are read."""
    note: Mapped[FreeText] = mapped_column(default="")
    batch_id: Mapped[int | None] = mapped_column(ForeignKey("batches.id"), index=True)


class PlatformRecord(Base):
    """What the platform last said about one person in one wave. Without a row, it is unknown."""

    __tablename__ = "platform_records"

    participant_id: Mapped[ParticipantId] = mapped_column(primary_key=True)
    wave: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[StudyId] = mapped_column(index=True)
    status: Mapped[SubmissionStatus]
    seen_at: Mapped[datetime]
    outdated: Mapped[bool] = mapped_column(default=False)
    """It came from a backup."""
    bonuses_agree: Mapped[bool | None]
    """Whether, since the last restore, it listed just the bonuses that the ledger has as paid."""


class DismissedDoubt(Base):
    """The researcher has looked into it, so it is no longer listed."""

    __tablename__ = "dismissed_doubts"

    participant_id: Mapped[ParticipantId] = mapped_column(primary_key=True)
    wave: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[DoubtKind] = mapped_column(primary_key=True)
