"""Sessions, what was issued in them and what came back."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import ConfigDict, Field, with_config
from sqlalchemy import Double, ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint, false
from sqlalchemy.engine import Dialect
from sqlalchemy.orm import Mapped, mapped_column, relationship
from sqlalchemy.types import JSON, BigInteger, TypeDecorator
from typing_extensions import TypedDict

from cuewave.parts.base import Chart
from cuewave.parts.conditions import Comparison
from cuewave.store.base import Base, FreeText, Id, ParticipantId, SessionId, StudyId
from cuewave.store.people import Participant
from cuewave.store.states import Cohort, Override, ScreenOutReason, SessionStatus
from cuewave.study.rules import Effect, Outcome

MESSAGE_CONFIG = ConfigDict(strict=True, allow_inf_nan=False, use_attribute_docstrings=True)
Pixels = Annotated[float, Field(ge=0, le=100_000)]


@with_config(MESSAGE_CONFIG | {"title": "Device"})
class DeviceReport(TypedDict):
    screen_width: Pixels
    screen_height: Pixels
    window_width: Pixels
    window_height: Pixels
    pixel_ratio: Annotated[float, Field(ge=0, le=100)]
    touch_only: bool
    """There is no mouse or trackpad."""
    time_zone: Annotated[str, Field(max_length=64)]
    framed: bool
    storage: bool


DeviceKind = Literal["computer", "tablet", "phone"]


class SessionDevice(DeviceReport):
    """What the browser reported of itself, and the two names read from its user agent."""

    browser: str
    system: str
    later_kinds: NotRequired[list[DeviceKind]]
    """Other kinds of device on which the session was carried on."""


class KeptVerdict(TypedDict):
    rule: str
    outcome: str
    effect: str
    measure: str
    value: float | None
    comparison: str | None
    threshold: float | None


class Session(Base):
    __tablename__ = "sessions"
    __table_args__ = (
        UniqueConstraint("participant_id", "wave", "sitting"),
        Index(None, "study_id", "cohort", "status", "last_seen_at"),
        # Identities and queued saves refer to sessions by id, so one is never used again.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    participant_id: Mapped[ParticipantId]
    study_id: Mapped[StudyId] = mapped_column(nullable=True)
    """NULL while it is staged or left over, as for its participant."""
    cohort: Mapped[Cohort]
    wave: Mapped[int]
    """The wave's position, from 1."""
    day: Mapped[int]
    sitting: Mapped[int]
    """Above 1 when the wave was begun again, after a void or a change of mind about consent."""
    version: Mapped[int]
    status: Mapped[SessionStatus]
    plan: Mapped[list[str]]
    """Its parts, in the order drawn for it. One is taken out as soon as it is not for them."""
    undecided: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    """Those of them whose condition reads something that is still to come."""
    token: Mapped[str] = mapped_column(unique=True)
    tab: Mapped[int] = mapped_column(default=1)
    """Counts page loads. Only the latest is live."""
    browser: Mapped[str | None]
    """A hash, salted for this person, of a random key that the browser which began it keeps."""
    quota_used: Mapped[int] = mapped_column("entry_bytes", default=0)
    """In bytes, as `conduct.sessions.quota` counts them."""
    device: Mapped[SessionDevice | None] = mapped_column(JSON(none_as_null=True))
    started_at: Mapped[datetime]
    deadline_at: Mapped[datetime]
    last_seen_at: Mapped[datetime]
    """To the minute."""
    consented_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    dropped: Mapped[bool] = mapped_column(default=False)
    dropped_parts: Mapped[list[str]] = mapped_column(default=list)
    override: Mapped[Override | None]
    """The researcher's decision about this session alone."""
    unknown_to_platform: Mapped[bool] = mapped_column(default=False, server_default=false())
    voided_at: Mapped[datetime | None]
    void_reason: Mapped[FreeText | None]
    judged_version: Mapped[int | None]
    """The later version by whose corrected rules and measures it now stands."""
    first_verdicts: Mapped[list[KeptVerdict] | None] = mapped_column(JSON(none_as_null=True))
    """Those that it got at its finish, once others have replaced them."""

    participant: Mapped[Participant] = relationship()

    @property
    def is_active(self) -> bool:
        return self.status == SessionStatus.ACTIVE and not self.voided_at


IS_ACTIVE = (Session.status == SessionStatus.ACTIVE) & Session.voided_at.is_(None)


class _Charts(TypeDecorator[list[Chart]]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Dialect) -> list[Chart] | None:
        return value and [Chart(**chart) for chart in value]


class PartRun(Base):
    __tablename__ = "part_runs"

    session_id: Mapped[SessionId] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    type: Mapped[str]
    earlier_runs: Mapped[int] = mapped_column("visit")
    """How many parts of this type the person had begun before."""
    measures: Mapped[dict[str, Any] | None]
    """None until the part is over."""
    charts: Mapped[list[Chart] | None] = mapped_column(_Charts)


class IssuedTrial(Base):
    __tablename__ = "trials"

    session_id: Mapped[SessionId] = mapped_column(primary_key=True)
    seq: Mapped[int] = mapped_column(primary_key=True)
    part: Mapped[str]
    step: Mapped[int]
    """The `seq` of the first trial that was issued with it."""
    kind: Mapped[str]
    export: Mapped[str | None]
    show: Mapped[dict[str, Any]]
    key: Mapped[dict[str, Any]]
    progress: Mapped[float] = mapped_column(Double)
    """How far through the session it comes, from 0 to 1."""
    issued_at: Mapped[datetime | None]


def _of_a_trial() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["session_id", "seq"], ["trials.session_id", "trials.seq"], ondelete="CASCADE"
    )


class StoredResponse(Base):
    """One for each trial. `conduct.sessions.rival_answers` says which stands if several arrive."""

    __tablename__ = "responses"
    __table_args__ = (_of_a_trial(),)

    session_id: Mapped[int] = mapped_column(primary_key=True)
    seq: Mapped[int] = mapped_column(primary_key=True)
    part: Mapped[str]
    export: Mapped[str | None]
    tab: Mapped[int]
    flag: Mapped[str | None]
    answered_at: Mapped[datetime | None]
    received_at: Mapped[datetime | None]
    rows: Mapped[list[dict[str, Any]]]
    """Scored on arrival, and exported as they are."""
    data: Mapped[dict[str, Any]]


class StoredEntry(Base):
    """A row sent by an open-ended trial while it ran."""

    __tablename__ = "entries"
    __table_args__ = (_of_a_trial(),)

    session_id: Mapped[int] = mapped_column(primary_key=True)
    seq: Mapped[int] = mapped_column(primary_key=True)
    tab: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    received_at: Mapped[datetime]
    data: Mapped[dict[str, Any]]


class Verdict(Base):
    __tablename__ = "verdicts"

    session_id: Mapped[SessionId] = mapped_column(primary_key=True)
    rule: Mapped[str] = mapped_column(primary_key=True)
    outcome: Mapped[Outcome]
    effect: Mapped[Effect]
    measure: Mapped[str]
    value: Mapped[float | None] = mapped_column(Double)
    comparison: Mapped[Comparison | None]
    """None, as is the threshold, unless the rule is one number against one threshold."""
    threshold: Mapped[float | None] = mapped_column(Double)

    def as_kept(self) -> KeptVerdict:
        return cast(KeptVerdict, {key: getattr(self, key) for key in KeptVerdict.__annotations__})


class ScreenOut(Base):
    """Why screening ended a day 0, whose status is ineligible."""

    __tablename__ = "screen_outs"

    session_id: Mapped[SessionId] = mapped_column(primary_key=True)
    reason: Mapped[ScreenOutReason]
    group: Mapped[str | None]
    """The one that they fitted, if it was full."""


class Event(Base):
    __tablename__ = "events"
    __table_args__ = (
        UniqueConstraint("session_id", "key"),
        Index(None, "study_id", "kind"),
    )

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    session_id: Mapped[int | None] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"))
    key: Mapped[str | None]
    """Set where the same event may be reported twice."""
    kind: Mapped[str]
    at: Mapped[datetime]
    tab: Mapped[int | None]
    seq: Mapped[int | None]
    seconds_away: Mapped[float | None] = mapped_column(Double)
    detail: Mapped[FreeText] = mapped_column(default="")


class TurnedAway(Base):
    """Only counted, as anyone can click any number of times."""

    __tablename__ = "turned_away"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    reason: Mapped[str] = mapped_column(primary_key=True)
    clicks: Mapped[int] = mapped_column(BigInteger)
