"""The links and codes that a researcher pastes into each platform."""

from dataclasses import dataclass

from cuewave.conduct.studies.codes import rehearsal_pass, shared_code
from cuewave.platforms.base import Outcome
from cuewave.platforms.links import PLATFORMS, study_link
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile, Wave

_CODE_LABELS: dict[Outcome, str] = {
    "finished": "Completion code",
    "declined": "Code for no consent",
    "unsuitable": "Code for an unsuitable device",
    "ineligible": "Code for not eligible",
}


@dataclass(frozen=True)
class WaveLinks:
    wave: Wave
    links: dict[str, str]
    codes: dict[str, str | None]
    pilot_link: str
    """It names nobody, so each click is a new pilot."""
    group_links: dict[str, str]
    """For a pilot in each group."""


def pilot_link(study: Study, wave: Wave, root: str, proposal: int | None = None) -> str:
    """`proposal` is the version of an amendment that is not made yet."""
    query = f"rehearsal={rehearsal_pass(study, Cohort.PILOT)}"
    return study_link(root, study.name, wave.day, query + f"&amendment={proposal}" * bool(proposal))


def wave_links(study: Study, file: StudyFile, root: str) -> list[WaveLinks]:
    platforms = [PLATFORMS[name] for name in file.recruitment.platforms]
    return [
        WaveLinks(
            wave,
            {p.label: study_link(root, study.name, wave.day, p.placeholders) for p in platforms},
            {label: shared_code(study, wave, outcome) for outcome, label in _CODE_LABELS.items()},
            pilot_link(study, wave, root),
            {group: f"{pilot_link(study, wave, root)}&group={group}" for group in file.groups},
        )
        for wave in file.waves
    ]
