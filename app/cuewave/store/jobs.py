"""What the scheduler could not do."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id


class JobFailure(Base):
    """Stands until the job next succeeds, on any replica."""

    __tablename__ = "job_failures"

    id: Mapped[Id]
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    """None for a job that serves every study."""
    job: Mapped[str]
    since: Mapped[datetime]
    error: Mapped[FreeText]
