"""What it takes to keep IDs out of free text, and deleted rows out of the database's files."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, Id, StudyId


class IdentityMark(Base):
    """A checksum of a piece of an ID or address, by which the gate finds it in a text."""

    __tablename__ = "identity_marks"

    mark: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    identity_id: Mapped[int] = mapped_column(
        ForeignKey("identities.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    swept: Mapped[bool] = mapped_column(default=False, index=True)
    """Whether the text from before it was known has been searched for it."""


class Purge(Base):
    """Something was deleted whose bytes may still be in the database's files."""

    __tablename__ = "purges"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    asked_at: Mapped[datetime]
