"""A submission as a platform lists it, and what its status means for pay."""

from dataclasses import dataclass

from cuewave.store.states import SubmissionStatus as Status

SUBMITTED = (Status.AWAITING_REVIEW, Status.APPROVED)
"""The platform pays the reward: on approval or, as Prolific does after 21 days, by itself."""
UNDER_WAY = (Status.RESERVED, Status.ACTIVE)
ENDED_UNPAID = (Status.RETURNED, Status.TIMED_OUT, Status.REJECTED)
ENDED_UNSUBMITTED = (*ENDED_UNPAID, Status.SCREENED_OUT)
NOT_SUBMITTED = (*UNDER_WAY, *ENDED_UNSUBMITTED)
KNOWN_STATUSES = (*SUBMITTED, *NOT_SUBMITTED)


def plain_status(status: str) -> str:
    """Replies, filters and exported files each spell statuses their own way."""
    return status.strip().upper().replace("_", " ").replace("-", " ")


@dataclass(frozen=True)
class Submission:
    id: str | None
    participant_id: str
    status_text: str
    code: str | None
    """Empty if they entered none, and None if the list does not say."""

    @property
    def status(self) -> Status:
        return Status(self.status_text) if self.status_text in KNOWN_STATUSES else Status.UNCLEAR
