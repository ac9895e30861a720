"""Putting a person into their group, or screening them out."""

from random import Random

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import stopping
from cuewave.conduct.sessions.locks import lock_study
from cuewave.conduct.sessions.places import Places
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.store.sessions import ScreenOut
from cuewave.store.states import Cohort, ScreenOutReason, SessionStatus
from cuewave.study.screening import Fit, first_fit, parts_read, screening_parts


def lets_on(lab: Lab, record: SessionRecord, next_part: str | None) -> bool:
    """Whether they go on to that part or, without one, to the finish. If the screening is over,
    that decides their group or ends their session."""
    session, file = record.session, record.file
    undecided = bool(file.groups) and session.wave == 1 and session.participant.group is None
    return not undecided or next_part in screening_parts(file) or _decide(lab, record)


def _decide(lab: Lab, record: SessionRecord) -> bool:
    """The study stays locked until the place found here is taken."""
    tx, session, person = record.tx, record.session, record.session.participant
    fit = _fit(record)
    reason = ScreenOutReason.UNKNOWN if fit.unknown else ScreenOutReason.NO_GROUP
    if fit.group:
        study = lock_study(tx, session.study_id)
        # A capacity that has been changed applies at once, also to sessions under way.
        file = record.file if session.cohort == Cohort.PILOT else lab.file(tx, study)
        places = Places(tx, study, file, lab.clock(), session.cohort)
        if not places.group_is_full(fit.group):
            random = Random(f"{person.seed}/cell")
            person.cell = places.least_filled_cell(random, group=fit.group, so_far=person.cell)
            person.group = fit.group
            return True
        reason = ScreenOutReason.GROUP_FULL
    tx.add(ScreenOut(session_id=session.id, reason=reason, group=fit.group))
    stopping.stop(lab, record, SessionStatus.INELIGIBLE)
    return False


def _fit(record: SessionRecord) -> Fit:
    file, person = record.file, record.session.participant
    fit = first_fit(file, record.facts)
    passed_over = any(file.parts[name].measured_by_browser for name in parts_read(file))
    if person.cohort == Cohort.SIMULATED and passed_over and not fit.group:
        # They can't play an own experiment, and the rest of the study must still be rehearsed.
        return Fit(Random(f"{person.seed}/group").choice(list(file.groups)))
    return fit
