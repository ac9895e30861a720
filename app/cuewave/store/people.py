"""Participants, the one table that says who they are, and what it takes to forget them."""

from datetime import datetime
from typing import Any, TypedDict

from sqlalchemy import JSON, ColumnElement, Index, Text, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id, IdentityId, ParticipantId, StudyId
from cuewave.store.states import Cohort, Override


class Participant(Base):
    __tablename__ = "participants"
    __table_args__ = (
        UniqueConstraint("study_id", "cohort", "subject"),
        Index(None, "study_id", "cohort", "anchor_at"),
    )

    id: Mapped[Id]
    study_id: Mapped[StudyId] = mapped_column(nullable=True)
    """NULL while they are staged or left over, and so never in what a study's readers get."""
    import_key: Mapped[str | None]
    """Of the import that has staged them."""
    cohort: Mapped[Cohort]
    subject: Mapped[str]
    seed: Mapped[str]
    cell: Mapped[str]
    group: Mapped[str | None]
    """Set once, by screening. It tells of their answers, so it is deleted with those."""
    enrolled_at: Mapped[datetime]
    imported: Mapped[bool] = mapped_column(default=False)
    anchor_at: Mapped[datetime | None]
    """When they finished day 0. Their windows count from it."""
    waves_met: Mapped[str | None]
    """The positions of the waves with a condition, negative if it has not held for them, as in
    ";2;-4;". One that an amendment has added is missing until it has been decided."""
    source: Mapped[str | None]
    """Their platform, or import, pilot or simulated. It outlasts an unlinking."""
    included: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Derived, as are the next two, by `standing.review` alone."""
    excluded: Mapped[bool] = mapped_column(default=False)
    reasons: Mapped[str] = mapped_column(default="")
    """The failed rules that exclude, separated by semicolons."""
    override: Mapped[Override | None]
    override_reason: Mapped[FreeText | None]
    withdrawn_at: Mapped[datetime | None]
    data_deleted: Mapped[bool] = mapped_column(default=False)
    """Nothing of theirs is exported or counted."""
    deletion_unconfirmed: Mapped[bool] = mapped_column(default=False)
    """Their rows are still there, as whoever asked had shown nothing but their platform ID."""
    traits: Mapped[dict[str, Any] | None]
    """A simulated person's true parameters."""

    @property
    def data_are_gone(self) -> bool:
        return self.data_deleted and not self.deletion_unconfirmed


class SubmissionLink(TypedDict):
    """What the platform's link said."""

    id: str | None
    details: dict[str, str]


Submissions = dict[str, SubmissionLink]
"""By session id."""


def submission_id(submissions: Submissions | None, session_id: int | str | None) -> str | None:
    link = (submissions or {}).get(str(session_id))
    return link["id"] if link else None


def has_submission_id(lower_case_id: str) -> ColumnElement[bool]:
    """For a query on identities."""
    stored: ColumnElement[str] = Identity.submissions.cast(Text)
    return stored.icontains(f'"id":"{lower_case_id}"', autoescape=True)


class Identity(Base):
    """The only home of platform IDs, submission IDs and e-mail addresses."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("study_id", "match", "platform"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    participant_id: Mapped[ParticipantId | None] = mapped_column(unique=True)
    """None for someone who has been given a personal link and has not used it."""
    platform: Mapped[str]
    platform_id: Mapped[str]
    """As the platform spells it."""
    match: Mapped[str]
    """The same without spaces or letter case."""
    link_key: Mapped[str | None] = mapped_column(unique=True)
    """The secret in a personal link."""
    email: Mapped[str | None]
    opted_out_at: Mapped[datetime | None]
    submissions: Mapped[Submissions] = mapped_column(JSON(none_as_null=True), default=dict)
    created_at: Mapped[datetime]


class Tombstone(Base):
    """A keyed hash of an ID that was erased or unlinked. It is tied to no data."""

    __tablename__ = "tombstones"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)


class Extension(Base):
    """One person's window for one wave, moved by the researcher."""

    __tablename__ = "extensions"

    participant_id: Mapped[ParticipantId] = mapped_column(primary_key=True)
    wave: Mapped[int] = mapped_column(primary_key=True)
    closes_at: Mapped[datetime]
    reason: Mapped[FreeText]


class IdentityMark(Base):
    """A checksum of a piece of an ID or address, by which the gate finds it in a text."""

    __tablename__ = "identity_marks"

    mark: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    identity_id: Mapped[IdentityId] = mapped_column(primary_key=True, index=True)
    swept: Mapped[bool] = mapped_column(default=False, index=True)
    """Whether the text from before it was known has been searched for it."""


class Purge(Base):
    """Something was deleted whose bytes may still be in the database's files."""

    __tablename__ = "purges"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    asked_at: Mapped[datetime]


class Deletion(Base):
    """It has been decided, and not all of its rows are deleted yet."""

    __tablename__ = "deletions"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    participant_id: Mapped[ParticipantId | None]
    """Whose answers go. None if it is the study's identities that do."""


class Import(Base):
    """One that is under way. Without this row, what it has staged is left over."""

    __tablename__ = "imports"

    key: Mapped[str] = mapped_column(primary_key=True)
    study_id: Mapped[StudyId]
    seen_at: Mapped[datetime]
