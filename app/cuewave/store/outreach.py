"""The link between a study and Prolific."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, StudyId
from cuewave.store.invitations import Invitation as Invitation


class ProlificAccount(Base):
    __tablename__ = "prolific_accounts"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    sealed_token: Mapped[str]
    """Encrypted with the server's secret, as the token can spend money."""
    workspace_id: Mapped[str]
    project_id: Mapped[str | None]


class ProlificWave(Base):
    __tablename__ = "prolific_waves"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    wave: Mapped[int] = mapped_column(primary_key=True)
    remote_id: Mapped[str | None]
    group_id: Mapped[str | None]
    places: Mapped[int]
    published_at: Mapped[datetime | None]
    next_sync_at: Mapped[datetime]
    """A lease, so that one replica at a time updates its group."""
    error: Mapped[FreeText] = mapped_column(default="")
    """Why its group could not be kept up to date."""
