"""Whether the measures that rules and bonuses rest on can be worked out, from sessions so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.studies.abilities import ability_advice, ability_blockers
from cuewave.conduct.studies.pilots import present_files, unanswered, unpiloted
from cuewave.conduct.studies.remarks import experiment_remarks
from cuewave.conduct.studies.versions import launched_versions
from cuewave.parts.base import Json
from cuewave.parts.conditions import EVERY_PART, conditions_in
from cuewave.parts.custom.measures import SAY_HOW_MISSING_COUNTS, Measure
from cuewave.parts.custom.part import Custom, finished_rows
from cuewave.parts.settings import DESIGN_ONLY
from cuewave.store.database import Transaction
from cuewave.store.sessions import PartRun, Session
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.condition_checks import rules_that_never_fail
from cuewave.study.device_notes import device_advice
from cuewave.study.frozen import reorderings
from cuewave.study.model import StudyFile
from cuewave.study.problems import Problem
from cuewave.study.screening import group_advice

_LATEST_PILOTS = 10
PilotsRows = list[list[Json]]


@dataclass(frozen=True)
class Reliance:
    """A measure that the researcher declared, and what rests on it."""

    name: str
    measure_name: str
    measure: Measure
    users: str


def reliances(file: StudyFile) -> Iterator[Reliance]:
    others = (when for place, when in conditions_in(file) if place[0] != "rules")
    tested = {(test.part, test.name) for when in others for _, test in when.tests()}
    for name, part in file.parts_in_use.items():
        if not isinstance(part, Custom):
            continue
        for measure, declared in part.measures.items():
            rules = (rule for rule in file.rules_in_force if rule.sources({name: part}, measure))
            users = [f"the rule {rule.name}" for rule in rules]
            users += ["a condition"] * bool({(name, measure), (EVERY_PART, measure)} & tested)
            users += ["the bonus"] if part.bonus and part.bonus.measure == measure else []
            if users:
                yield Reliance(name, measure, declared, " and ".join(users))


def silent_on_missing(file: StudyFile) -> list[Reliance]:
    return [each for each in reliances(file) if each.measure.leaves_missing_open]


def pilot_blockers(lab: Lab, tx: Transaction, study: Study) -> list[Problem]:
    file = lab.file(tx, study)
    tried = _try_measures(file, _pilots_of_parts(lab, tx, study, file))
    blockers = [each for each in tried if isinstance(each, Problem)]
    blockers += ability_blockers(lab, tx, study)
    blockers += unanswered(lab, tx, study)
    return [*unpiloted(lab, tx, study), *blockers, *_rules_without_values(lab, tx, study, file)]


def advice(lab: Lab, tx: Transaction, study: Study) -> list[str]:
    """What the researcher should know of their measures and files, though it blocks nothing."""
    file = lab.file(tx, study)
    silent = [
        f"{each.name}.{each.measure_name} does not say how missing values count, so {each.users} "
        "may rest on only some rows. "
        for each in silent_on_missing(file)
    ]
    devices = device_advice(file, launched=bool(study.launched_at))
    if study.launched_at:
        remedy = (
            f"`cuewave study check {study.name}` lists the sessions concerned. To accept that such "
            'rows are left out, add `missing = "skip"`.'
        )
        past = _past_reorderings(lab, tx, study)
        return [*group_advice(file), *devices, *(each + remedy for each in silent), *past]
    pilots = _pilots_of_parts(lab, tx, study, file)
    untried = "No pilot has finished {} with all of its rows, so its rules and bonus are untried."
    return [
        *rules_that_never_fail(file),
        *group_advice(file),
        *devices,
        *experiment_remarks(lab, tx, study),
        *ability_advice(lab, tx, study),
        *(untried.format(name) for name in pilots if not pilots[name]),
        *(each for each in _try_measures(file, pilots) if isinstance(each, str)),
        *(each + SAY_HOW_MISSING_COUNTS for each in silent),
    ]


def _past_reorderings(lab: Lab, tx: Transaction, study: Study) -> Iterator[str]:
    """An older cuewave saved these."""
    for (_, before), (number, after) in pairwise(launched_versions(lab, tx, study).items()):
        for problem in reorderings([before], after):
            yield (
                f"Version {number} changed the order of {problem.where}. Answers are scored by "
                "position, so check the sessions from that `version` on before you use them."
            )


def _runs(
    tx: Transaction, study: Study, file: StudyFile, name: str, cohort: Cohort
) -> Sequence[tuple[Session, Json]]:
    """The sessions that got to the end of this part, latest first, with its measures."""
    query = select(Session, PartRun.measures).join(PartRun).order_by(Session.id.desc())
    query = query.where(Session.study_id == study.id, Session.cohort == cohort)
    query = query.where(PartRun.name == name, PartRun.type == file.parts[name].type)
    return [(session, found) for session, found in tx.execute(query) if found is not None]


def _pilots_of_parts(
    lab: Lab, tx: Transaction, study: Study, file: StudyFile
) -> dict[str, PilotsRows]:
    """The rows of those who played the present files."""
    is_present, pilots = present_files(lab, tx, study), {}
    for name in dict.fromkeys(each.name for each in reliances(file)):
        sessions = [
            session
            for session, found in _runs(tx, study, file, name, Cohort.PILOT)
            if not found.get("aborted") and is_present(name, session.version)
        ]
        records = (SessionRecord(tx, each, file) for each in sessions[:_LATEST_PILOTS])
        finished = (finished_rows(record.answers(name)) for record in records)
        if sessions:
            pilots[name] = [rows for rows in finished if rows is not None]
    return pilots


def _try_measures(file: StudyFile, rows_of: dict[str, PilotsRows]) -> Iterator[Problem | str]:
    """What is wrong with each, or else what it came to, for the researcher to judge. Today's
    measures are tried on the pilots' rows, so a correction needs no new pilot."""
    for reliance in reliances(file):
        if not (pilots := rows_of.get(reliance.name)):
            continue
        name, measure = reliance.measure_name, reliance.measure
        where = ("parts", reliance.name, "measures", name)
        readings = [measure.read(rows) for rows in pilots]
        latest = next((each for each in readings if each.value is not None), None)
        cause = measure.unmet_condition([row for rows in pilots for row in rows])
        if gaps := next((each for each in readings if each.has_unsaid_gaps), None):
            yield Problem(where, f"In a pilot, {gaps.doubt}. {SAY_HOW_MISSING_COUNTS}")
        elif cause or latest is None:
            yield Problem(
                where,
                f"No pilot could work this out for {reliance.users}: {cause or readings[0].doubt}. "
                "Correct the measure, or pilot again.",
            )
        else:
            yield f"In the latest pilot, {reliance.name}.{name} came to {latest}."


def _rules_without_values(
    lab: Lab, tx: Transaction, study: Study, file: StudyFile
) -> Iterator[Problem]:
    """For built-in parts, whose measures hold only for the settings that a pilot had."""

    def design(version: int, name: str) -> Json:
        return lab.version(tx, study.id, version).parts[name].model_dump(context=DESIGN_ONLY)

    parts, measured = file.parts_in_use, dict[str, list[Json]]()
    for name, part in parts.items():
        now = design(study.version, name)
        measured[name] = [
            found
            for session, found in _runs(tx, study, file, name, Cohort.PILOT)[:_LATEST_PILOTS]
            if not isinstance(part, Custom) and design(session.version, name) == now
        ]
    for index, rule in enumerate(file.rules):
        if not (file.is_in_force(rule) and rule.in_rehearsals):
            continue
        measures = dict.fromkeys(test.name for test in rule.readings if test.measure)
        for name, measure in ((n, m) for m in measures for n in rule.sources(parts, m)):
            if {found.get(measure) for found in measured[name]} == {None}:
                yield Problem(
                    ("rules", index, "when" if rule.when else "measure"),
                    f"No pilot could evaluate the rule {rule.name}, as {name} gave no "
                    f"{measure}. Pilot again so that it does, or remove the rule.",
                )


def doubtful_sessions(lab: Lab, tx: Transaction, study: Study) -> Iterator[str]:
    """The real sessions in which a rule or bonus had only some of its rows, or no value at all.
    It reads every row again, so it is for the command line."""
    file = lab.file(tx, study)
    for name, group in groupby(reliances(file), attrgetter("name")):
        relied_on = list(group)
        for session, _ in reversed(_runs(tx, study, file, name, Cohort.REAL)):
            rows = finished_rows(SessionRecord(tx, session, file).answers(name))
            for each in relied_on:
                if rows is not None and (doubt := each.measure.read(rows).doubt):
                    who = f"{session.participant.subject}, day {session.day}"
                    yield f"{who}, {name}.{each.measure_name}: {doubt}."
