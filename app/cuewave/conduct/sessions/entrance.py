"""Reading a study link. Nothing here changes anything, or depends on who is known."""

from dataclasses import dataclass

from cuewave.conduct.amendments import history
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.codes import cohort_of_pass
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.language import _
from cuewave.platforms.base import Arrival, BadLink, Platform, Query
from cuewave.platforms.links import PLATFORMS, read_link
from cuewave.platforms.rehearsal import Rehearsal
from cuewave.store.database import Transaction
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class Link:
    study: Study
    file: StudyFile
    arrival: Arrival
    cohort: Cohort
    wave: int | None
    """None on a personal link that names no day. Any personal link opens the wave that is due."""
    only_part: str | None = None
    """A pilot may try one part alone."""
    group: str | None = None
    """A pilot may be put into a group, whatever they answer."""

    @property
    def platform(self) -> Platform:
        return PLATFORMS[self.arrival.platform]

    @property
    def is_for_any_wave(self) -> bool:
        return self.platform.is_personal and len(self.file.waves) > 1


def _with_proposal(tx: Transaction, study: Study, query: Query) -> Study:
    """The link goes on working once the amendment is made."""
    if (proposal := history.proposed(tx, study)) and str(proposal.version) == query["amendment"]:
        return history.as_amended(study, proposal)
    if query["amendment"] in (str(each.version) for each in history.made(tx, study.id)):
        return study
    raise BadLink(
        _("This pilot link is for a proposed amendment that has been dropped or replaced.")
    )


def open_link(lab: Lab, tx: Transaction, name: str, query: Query) -> Link:
    study = find_study(tx, name)
    file = lab.file(tx, study)
    file.check_playable()
    arrival = read_link(query, file.recruitment.platforms)
    cohort = Cohort.REAL
    if arrival.platform == Rehearsal.name:
        cohort = cohort_of_pass(study, query[Rehearsal.id_parameter])
        # A pilot and a simulated person of one name are two people.
        arrival = Arrival(arrival.platform, f"{cohort}-{arrival.platform_id}", arrival.submission)
    if cohort == Cohort.PILOT and "amendment" in query:
        study = _with_proposal(tx, study, query)
        file = lab.file(tx, study)

    wave = None if PLATFORMS[arrival.platform].is_personal else 1
    if "day" in query:
        wave = {str(wave.day): n for n, wave in enumerate(file.waves, 1)}.get(query["day"])
        if wave is None:
            raise BadLink(_("This link names a day on which the study has no visit."))
    only_part = query.get("part") if cohort == Cohort.PILOT else None
    if only_part and only_part not in file.wave(wave or 1).part_names:
        raise BadLink(_("This link names a part that is not in this visit."))
    group = query.get("group") if cohort == Cohort.PILOT else None
    if group and group not in file.groups:
        raise BadLink(_("This link names a group that the study does not have."))
    if cohort == Cohort.PILOT and not group and (only_part or wave != 1):
        # They pass by the screening, and what follows it may need a group.
        group = next(iter(file.groups), None)
    return Link(study, file, arrival, cohort, wave, only_part, group or None)
