"""Showing what a proposed amendment would do, and making it once that has been confirmed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256

from sqlalchemy import func, select

from cuewave.conduct.amendments import added_waves, consequences, differences, history, rejudging
from cuewave.conduct.amendments.consequences import Rejudged
from cuewave.conduct.amendments.proposing import still_proposed
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.windows import under_way
from cuewave.conduct.studies import lifecycle
from cuewave.conduct.studies.links import pilot_link
from cuewave.conduct.studies.measure_checks import pilot_blockers
from cuewave.conduct.studies.pilot_findings import latest_pilots
from cuewave.conduct.studies.pilots import own_parts, present_files
from cuewave.conduct.studies.remarks import experiment_remarks
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.store.database import Transaction
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.device_notes import about_devices
from cuewave.study.launch import underpaid_waves
from cuewave.study.model import StudyFile
from cuewave.study.problems import Problem, with_lines
from cuewave.study.sentences import untranslated


@dataclass(frozen=True)
class Preview:
    version: int
    reason: str
    changes: list[str]
    files: list[differences.FileDifference]
    rejudged: Rejudged
    notes: list[str]
    pilot_links: dict[int, str]
    """By day, for the waves that are new or have a changed experiment."""
    pilots: list[str]
    """What the latest pilot of the changed experiments found."""
    blockers: list[Problem]

    @property
    def fingerprint(self) -> str:
        """Of what the researcher agrees to. Sessions that would not change may come meanwhile."""
        agreed = (self.version, self.reason, self.rejudged.people)
        return sha256(repr(agreed).encode()).hexdigest()

    def lines(self) -> Iterator[str]:
        """For a terminal."""
        for file in self.files:
            yield from file.for_a_terminal()
        yield from ("", *(f"{change}." for change in self.changes), *self.notes)
        if self.rejudged.sessions:
            yield "Who would change:" if self.rejudged.people else "No verdict changes for anyone."
        for person in self.rejudged.people:
            yield f"  {person.subject} {person.standing}. {'. '.join(person.verdicts)}"
        yield from self.pilots
        for day, link in self.pilot_links.items():
            yield f"Pilot day {day} as it would be: {link}"

    def check(self) -> None:
        if self.blockers:
            problems = (f"- {problem}" for problem in self.blockers)
            raise Refusal("\n".join(["This amendment can't be made yet:", *problems]))


def preview(lab: Lab, name: str, version: int, root: str = "") -> Preview:
    """`root` is the server's address, for the pilot links."""
    now = lab.clock()
    with lab.db.read() as tx:
        study = lifecycle.find_study(tx, name)
        amendment = still_proposed(tx, study, version)
        amended = history.as_amended(study, amendment)
        before, after = lab.file(tx, study), lab.file(tx, amended)
        after.check_playable()
        rejudged, notes = (
            Rejudged(),
            [_about_sessions_under_way(lab, tx, study, amendment.rejudges)],
        )
        standard = rejudging.Standard.of(lab, tx, study, version)
        if amendment.rejudges:
            rejudged = consequences.rejudged(tx, study, standard, now)
            notes += consequences.about_rejudging(tx, study, after, rejudged)
            notes += consequences.about_meanings(before, after)
        notes += consequences.about_new_waves(tx, study, before, standard, now)
        notes += about_devices(before, after)
        notes += consequences.about_windows(tx, study, before, after, rejudged, now)
        notes += consequences.about_cost(before, after)
        is_present = present_files(lab, tx, amended)
        mended = {
            part
            for part in own_parts(after)
            if part not in before.parts_in_use or not is_present(part, study.version)
        }
        notes += experiment_remarks(lab, tx, amended) if mended else ()
        blockers = [*_blockers(lab, tx, study, amended, mended), *_lost_measures(rejudged)]
        return Preview(
            version=version,
            reason=amendment.reason,
            changes=amendment.changes.split("\n"),
            files=list(differences.between(tx, study, version)),
            rejudged=rejudged,
            notes=notes,
            pilot_links={
                wave.day: pilot_link(study, wave, root, version)
                for index, wave in enumerate(after.waves)
                if index >= len(before.waves) or mended.intersection(wave.part_names)
            },
            pilots=_latest_pilot(lab, tx, amended, mended),
            blockers=with_lines(blockers, lifecycle.study_text(tx, amended)),
        )


def _about_sessions_under_way(lab: Lab, tx: Transaction, study: Study, rejudges: bool) -> str:
    query = select(func.count()).where(Session.study_id == study.id, Session.cohort == Cohort.REAL)
    count = tx.scalars(query.where(under_way(lab.clock()))).one()
    if not count:
        return "No session is under way."
    return (
        f"{count_of(count, 'session is', 'sessions are')} under way, and will keep the files and "
        "pay of the start." + " The corrected rules apply at the finish." * rejudges
    )


def _latest_pilot(lab: Lab, tx: Transaction, amended: Study, mended: set[str]) -> list[str]:
    for pilot in latest_pilots(lab, tx, amended) if mended else ():
        if any(part.is_present and part.name in mended for part in pilot.parts):
            return list(pilot.lines())
    return []


def _blockers(
    lab: Lab, tx: Transaction, study: Study, amended: Study, mended: set[str]
) -> Iterator[Problem]:
    """What would block a launch, unless the study has run with it so far."""
    if not study.launched_at:
        return
    yield from lifecycle.launch_blockers(lab, tx, amended)
    # It may have been proposed before the launch.
    yield from lifecycle.unsafe_edits(lab, tx, study, lab.file(tx, amended))
    yield from _newly_underpaid(lab.file(tx, study), lab.file(tx, amended))
    yield from untranslated(lab.file(tx, amended), lab.file(tx, study), amended.version)
    known = {each.message for each in pilot_blockers(lab, tx, study)}
    for each in pilot_blockers(lab, tx, amended):
        if each.message not in known or each.place[:2] in {("parts", name) for name in mended}:
            yield each


def _newly_underpaid(before: StudyFile, after: StudyFile) -> Iterator[Problem]:
    """A wave that only longer wording has taken below the minimum goes on as it is."""

    def stated(file: StudyFile, index: int) -> float:
        parts = own_parts(file).items()
        return sum(part.minutes() for name, part in parts if name in file.waves[index].part_names)

    for problem in underpaid_waves(after):
        index = int(problem.place[1])
        if index >= len(before.waves) or stated(after, index) > stated(before, index):
            yield problem


def _lost_measures(rejudged: Rejudged) -> Iterator[Problem]:
    for (part, name), count in rejudged.measures.items():
        if count.had_a_value and not count.has_a_value:
            yield Problem(
                ("parts", part, "measures", name),
                "No earlier session's rows give it a value, so those that it has would be lost. "
                "Correct it or, for a field that is new, add a measure under another name.",
            )


def make(
    lab: Lab,
    name: str,
    version: int,
    fingerprint: str,
    once_made: Callable[[str], object] = lambda said: None,
) -> str:
    """`fingerprint` is that of the preview which was confirmed. Gives what to say. `once_made`
    gets that as soon as it is true, since what follows can take long and be interrupted."""
    shown = preview(lab, name, version)
    shown.check()
    if shown.fingerprint != fingerprint:
        raise Refusal(
            "The preview is out of date, as who would change is no longer the same. Nothing was "
            "changed. Look at it again, and pause recruitment first if this keeps happening."
        )
    with lab.db.write() as tx:
        study = lifecycle.find_study(tx, name, lock=True)
        amendment = still_proposed(tx, study, version)
        study.version = version
        study.part_descriptions = lab.file(tx, study).part_descriptions()
        amendment.taken_in, amendment.left_out = shown.rejudged.taken_in, shown.rejudged.left_out
        number = history.mark_made(lab, tx, study, amendment)
    once_made(said := f"Amendment {number} is made. {name} is at version {version}.")
    rejudging.catch_up(lab, study)
    added_waves.catch_up(lab, study)
    return said
