"""Completion codes and rehearsal links, which derive from a study's own random salt."""

import hmac
from base64 import b32encode

from cuewave.core.language import _
from cuewave.platforms.base import BadLink, Outcome
from cuewave.store.states import REHEARSAL, Cohort
from cuewave.store.studies import Study
from cuewave.study.model import Wave

CODED_OUTCOMES: tuple[Outcome, ...] = ("finished", "declined", "ineligible", "unsuitable")


def _derive(study: Study, purpose: str, length: int) -> str:
    digest = hmac.digest(study.salt.encode(), purpose.encode(), "sha256")
    return b32encode(digest).decode()[:length]


def shared_code(study: Study, wave: Wave, outcome: Outcome) -> str | None:
    if outcome == "finished" and wave.completion_code:
        return wave.completion_code
    coded = outcome in (*CODED_OUTCOMES, "screened-out")
    return _derive(study, f"day {wave.day} {outcome}", 8) if coded else None


def own_code(study: Study, session_id: int) -> str:
    return _derive(study, f"session {session_id}", 10)


def rehearsal_pass(study: Study, cohort: Cohort) -> str:
    return f"{cohort}.{_derive(study, f'rehearsal {cohort}', 24)}"


def cohort_of_pass(study: Study, offered: str) -> Cohort:
    for cohort in REHEARSAL:
        if hmac.compare_digest(offered.encode(), rehearsal_pass(study, cohort).encode()):
            return cohort
    raise BadLink(_("This rehearsal link is not one of this study's. Copy it from the dashboard."))
