"""Each task's report from a study's exported tables, for callers that know no task by name."""

from collections.abc import Mapping

from cuewave.analysis.gem_report import gem_report
from cuewave.analysis.results import Results
from cuewave.analysis.robot_report import robot_report
from cuewave.analysis.trials import REHEARSAL_WARNING, gem_trials, robot_trials
from cuewave.errors import NotFound, Refusal

TABLES = {
    "robot": ("robot-trials", "surveys"),
    "gem": ("gem-trials", "surveys", "ratings", "checks", "titration", "sessions"),
}
"""What each task's report reads. The trials come first, and the rest are optional."""


def report_of(task: str, tables: Mapping[str, bytes], *, rehearsal: bool = False) -> Results:
    """`tables` holds CSV exports by name."""
    results = _report(task, tables)
    if rehearsal:
        results.page.warnings.insert(0, REHEARSAL_WARNING)
    return results


def _report(task: str, tables: Mapping[str, bytes]) -> Results:
    if task not in TABLES:
        raise NotFound(f'There is no report for "{task}". Choose from {", ".join(TABLES)}.')
    trials = tables.get(TABLES[task][0])
    if trials is None:
        raise Refusal(f"There are no {task} trials to report on yet.")
    if task == "robot":
        return robot_report(robot_trials(trials), surveys=tables.get("surveys"))
    return gem_report(
        gem_trials(trials),
        surveys=tables.get("surveys"),
        ratings=tables.get("ratings"),
        checks=tables.get("checks"),
        titration=tables.get("titration"),
        sessions=tables.get("sessions"),
    )
