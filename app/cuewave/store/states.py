"""The closed sets that are stored. The database refuses any other value, so a new member needs a
migration. A verdict's `Outcome` and `Effect` are in `study.rules`."""

from enum import StrEnum


class StudyState(StrEnum):
    DRAFT = "draft"
    LIVE = "live"
    PAUSED = "paused"
    CLOSED = "closed"


class Cohort(StrEnum):
    REAL = "real"
    PILOT = "pilot"
    SIMULATED = "simulated"


REHEARSAL = (Cohort.PILOT, Cohort.SIMULATED)


class SessionStatus(StrEnum):
    ACTIVE = "active"
    FINISHED = "finished"
    DECLINED = "declined"
    INELIGIBLE = "ineligible"
    WITHDRAWN = "withdrawn"
    PARTIAL = "partial"
    """An incomplete import."""


class ScreenOutReason(StrEnum):
    NO_GROUP = "no-group"
    GROUP_FULL = "group-full"
    UNKNOWN = "unknown"
    """A value that would decide their group is missing."""


class Override(StrEnum):
    """The researcher's decision, in place of the rules'."""

    INCLUDE = "include"
    EXCLUDE = "exclude"


class LedgerState(StrEnum):
    OWED = "owed"
    HELD = "held"
    BATCHED = "batched"
    PAID = "paid"
    WRITTEN_OFF = "written-off"


class LedgerKind(StrEnum):
    BASE = "base"
    REPEAT = "repeat"
    PARTIAL = "partial"
    SCREEN_OUT = "screen-out"
    RAISE = "raise"
    BONUS = "bonus"
    RETENTION = "retention"
    LOTTERY = "lottery"
    ADJUSTMENT = "adjustment"


class PayRoute(StrEnum):
    APPROVAL = "approval"
    """Of a submission, for base pay."""
    BONUS = "bonus"
    SCREEN_OUT = "screen-out"
    """Prolific pays it by itself, so no batch has this route."""


class BatchState(StrEnum):
    CONFIRMED = "confirmed"
    LISTED = "listed"
    """Its list was downloaded."""
    SENDING = "sending"
    ACCEPTED = "accepted"
    """By Prolific, whose records don't show it yet."""
    UNKNOWN = "unknown"
    PAID = "paid"
    CANCELLED = "cancelled"


class SubmissionStatus(StrEnum):
    """What a platform's records say of someone. Those in capitals are Prolific's words."""

    RESERVED = "RESERVED"
    ACTIVE = "ACTIVE"
    AWAITING_REVIEW = "AWAITING REVIEW"
    APPROVED = "APPROVED"
    SCREENED_OUT = "SCREENED OUT"
    RETURNED = "RETURNED"
    TIMED_OUT = "TIMED OUT"
    REJECTED = "REJECTED"
    ABSENT = "absent"
    TOO_NEW = "too new"
    """Not in a file that may be older than the session."""
    UNCLEAR = "unclear"
    """There, with some other status."""
    LISTED = "listed"
    """Named in a list from a platform that gives no statuses."""


class DoubtKind(StrEnum):
    TWICE = "twice"
    UNCOMPARED = "uncompared"
    STOPPED = "stopped"
    RETURNED = "returned"


class InvitationState(StrEnum):
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    UNKNOWN = "unknown"
    """It may have been sent."""


class InvitationKind(StrEnum):
    INVITE = "invite"
    REMIND = "remind"


class InvitationRoute(StrEnum):
    PROLIFIC = "prolific"
    EMAIL = "email"
    LIST = "list"
    """The researcher sends it by hand."""


class HaltedBy(StrEnum):
    """Why a study on Prolific is not recruiting."""

    CUEWAVE = "cuewave"
    RESEARCHER = "researcher"
    SLOTS = "slots"
    PLACES = "places"


class Role(StrEnum):
    ADMINISTRATOR = "administrator"
    """Of the server. Sees every study, and alone creates studies and grants access."""
    OWNER = "owner"
    ANALYST = "analyst"


class FormState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    REFUSED = "refused"
