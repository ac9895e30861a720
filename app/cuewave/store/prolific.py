"""The link between a study and Prolific."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, StudyId
from cuewave.store.states import HaltedBy


class ProlificAccount(Base):
    __tablename__ = "prolific_accounts"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    sealed_token: Mapped[str]
    """Encrypted with the server's secret, as the token can spend money."""
    workspace_id: Mapped[str]
    project_id: Mapped[str | None]
    """Empty until the first draft, unless the researcher named one."""
    balance: Mapped[int | None]
    """What the workspace had available at `checked_at`, in minor units."""
    fee_rate: Mapped[float | None]
    """Fees and VAT, as a share of the rewards."""
    checked_at: Mapped[datetime | None]
    busy_until: Mapped[datetime | None]
    """A lease, so that one request or replica at a time changes the studies there."""


class ProlificWave(Base):
    __tablename__ = "prolific_waves"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    wave: Mapped[int] = mapped_column(primary_key=True)
    remote_id: Mapped[str | None]
    group_id: Mapped[str | None]
    places: Mapped[int]
    published_at: Mapped[datetime | None]
    next_sync_at: Mapped[datetime]
    status: Mapped[str | None]
    """Prolific's word for it when we last looked, or DELETED."""
    halted_by: Mapped[HaltedBy | None]
    reward: Mapped[int | None]
    """What Prolific pays on approval, in minor units."""
    screen_out_reward: Mapped[int | None]
    """What Prolific pays for the screen-out code, if the study there has it."""
    error: Mapped[FreeText] = mapped_column(default="")
    """Why it could not be kept in step."""
