"""Alerts that answers have raised, and the e-mail about them."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id, SessionId, StudyId
from cuewave.store.states import InvitationState


class RaisedAlert(Base):
    __tablename__ = "alerts"
    __table_args__ = (
        UniqueConstraint("session_id", "name"),
        Index(None, "study_id", "resolved_at"),
        # A form that was left open must not close another alert.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    session_id: Mapped[SessionId]
    name: Mapped[str]
    raised_at: Mapped[datetime]
    resolved_at: Mapped[datetime | None]
    resolved_by: Mapped[str | None]
    note: Mapped[FreeText] = mapped_column(default="")
    """What was done."""


IS_OPEN = RaisedAlert.resolved_at.is_(None)


class AlertMail(Base):
    """Claimed with a lease, as an invitation is."""

    __tablename__ = "alert_mails"

    alert_id: Mapped[int] = mapped_column(
        ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True
    )
    address: Mapped[str] = mapped_column(primary_key=True)
    """A researcher's, from the study file."""
    state: Mapped[InvitationState]
    attempts: Mapped[int] = mapped_column(default=0)
    not_before: Mapped[datetime]
    """When to try next; while sending, when the lease ends."""
    error: Mapped[FreeText] = mapped_column(default="")
