"""Studies, and every version of their files."""

from datetime import datetime

from sqlalchemy import ForeignKey, LargeBinary
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id, StudyId
from cuewave.store.states import Cohort, StudyState


class Study(Base):
    __tablename__ = "studies"
    # Versions are cached by study id, so an id must never be used again.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    state: Mapped[StudyState] = mapped_column(default=StudyState.DRAFT)
    version: Mapped[int] = mapped_column(default=1)
    salt: Mapped[str]
    """Random. Completion codes and rehearsal links derive from it."""
    created_at: Mapped[datetime]
    launched_at: Mapped[datetime | None]
    launched_version: Mapped[int | None]
    """The first version that real people could be shown."""
    unlinked_at: Mapped[datetime | None]
    restored_at: Mapped[datetime | None]
    erased_count: Mapped[int] = mapped_column(default=0)
    rehearsal_key: Mapped[str | None]
    """Set by a simulation when it begins, and cleared only if it gets to its end."""
    rehearsal_seen_at: Mapped[datetime | None]
    """When that simulation last showed that it is running."""
    rehearsal_size: Mapped[int | None]
    """How many people the latest simulation was asked for. None once they are discarded."""
    rehearsal_done: Mapped[int | None]
    """How many of them have been through."""
    rehearsal_ending: Mapped[str | None]
    """Why it ended early, or is about to."""
    part_descriptions: Mapped[str | None]
    """As JSON, what its parts declare, so that its data still export once their task has gone."""


class StudyVersion(Base):
    __tablename__ = "study_versions"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]
    created_at: Mapped[datetime]


class Amendment(Base):
    """A version that changes a frozen design. Until it is made, only pilots can open it."""

    __tablename__ = "amendments"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    reason: Mapped[FreeText]
    """Empty for a raise in pay that was simply saved."""
    changes: Mapped[FreeText]
    """One a line."""
    waves: Mapped[int]
    """How many the study has with it."""
    rejudges: Mapped[bool]
    """It corrects a rule or a measure, for earlier sessions too."""
    dropped: Mapped[bool] = mapped_column(default=False)
    made_at: Mapped[datetime | None]
    taken_in: Mapped[int] = mapped_column(default=0)
    """How many people became included by it, in the preview that was confirmed."""
    left_out: Mapped[int] = mapped_column(default=0)


class Blob(Base):
    """A file's content, stored once however many versions hold it."""

    __tablename__ = "blobs"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes] = mapped_column(LargeBinary)


class BlobPiece(Base):
    """Of a blob whose own `content` is empty. Its pieces are stored first, and it once all are."""

    __tablename__ = "blob_pieces"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    stored_at: Mapped[datetime]
    content: Mapped[bytes] = mapped_column(LargeBinary)


class StudyAsset(Base):
    """A file that was pushed beside the study file."""

    __tablename__ = "study_assets"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[str] = mapped_column(ForeignKey("blobs.sha256"), index=True)


class CellCount(Base):
    """How many finishers each cell has kept, so that an arrival need not count them."""

    __tablename__ = "cell_counts"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    cohort: Mapped[Cohort] = mapped_column(primary_key=True)
    cell: Mapped[str] = mapped_column(primary_key=True)
    group: Mapped[str] = mapped_column(primary_key=True, default="")
    """Empty for people without one."""
    kept: Mapped[int]
