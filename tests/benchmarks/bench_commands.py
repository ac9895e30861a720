"""Each command and Python function as a user runs it, once: on studies of the papers' size and ten
times that, and then on a study file and one ten times as long.

The baseline is the same interpreter doing nothing but loading the libraries that any command needs.
The benchmark fails if a command or an exported table is left out.
"""

import time

import click
from sqlalchemy import update

from cuewave.cli import main
from cuewave.exports.catalogue import all_tables
from cuewave.exports.downloads import CODEBOOK, CUSTOM_FILES, PSYCH_DS
from cuewave.store.access import User
from tests.benchmarks.homes import empty_lab
from tests.benchmarks.specimens import THRESHOLDS, long_draft, three_studies
from tests.benchmarks.timings import (
    SCALES,
    SESSIONS,
    Took,
    check_covered,
    cpu_seconds,
    print_comparison,
    run_python,
)
from tests.support.servers import Gunicorn
from tests.web.admin.researcher import add_account

ELSEWHERE = {
    "backup": "bench_restore",
    "restore": "bench_restore",
    "power": "bench_power",
    "recover": "it is a fit, to simulated people: bench_robot_coverage",
    "compare": "it needs two long fits: bench_robot_experiments",
    "demo": "it is `simulate` and `serve`, on studies of a fixed size",
}
TABLES = {
    "study": "participants sessions surveys robot-trials verdicts first-verdicts events alerts"
    " payments ratings psych-ds codebook",
    "gems": "gem-trials",
    "own": "custom-trials custom-saves custom-files",
}
COLLEAGUE = "colleague@example.org"
ACCESS = (
    "user list",
    "user grant {who} study",
    "user ungrant {who} study",
    "user role {who} owner",
    "user require-code {who}",
    "user reset-code {who}",
    "user reset {who}",
    "user sign-out {who}",
    "user remove {who}",
    "token new laptop",
    "token list",
    "token grant laptop study",
    "token ungrant laptop study",
    "token revoke laptop",
)
FUNCTIONS = {
    "robot_trials, robot_measures": """
from cuewave.analysis.robot_report import robot_measures
from cuewave.analysis.trials import robot_trials
robot_measures(robot_trials("study-robot-trials"))""",
    "gem_trials, gem_measures": """
from cuewave.analysis.gem_report import gem_measures
from cuewave.analysis.trials import gem_trials
gem_measures(gem_trials("gems-gem-trials"))""",
}
"""The other functions are those that `report` and `fit` call."""


class Terminal:
    def __init__(self, lab):
        self.lab = lab
        baseline = run_python(lab, "-c", "import sqlalchemy.orm, pydantic_settings")
        self.times = {"(loading libraries)": baseline}

    def run(self, *lines, **values):
        for line in lines:
            words = line.format(**values).split()
            self.times[line.partition(" -o ")[0]] = run_python(self.lab, "-m", "cuewave", *words)

    def edit(self, path, old, new):
        file = self.lab.settings.home / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))


def time_sessions(lab, sessions):
    terminal = Terminal(lab)
    add_account(lab)
    terminal.run("--help", "doctor", "user add {who} --analyst", who=COLLEAGUE)
    with lab.db.write() as tx:
        tx.execute(update(User).filter_by(email=COLLEAGUE).values(code_secret="to be reset"))
    terminal.run(*ACCESS, who=COLLEAGUE)
    terminal.times["serve"] = time_to_serve(lab)
    terminal.run("study list", "study check study", "study check own", "study links study")
    terminal.run("study pause study", "study close study", "study launch study")
    terminal.run("study pull study -o folder")
    terminal.edit("folder/study.toml", *THRESHOLDS)
    terminal.run("study amend study folder --reason Stricter --yes")
    for study, tables in tables_by_study().items():
        terminal.run(*(f"export {study} {table} -o {study}-{table}" for table in tables))
    terminal.run("report robot study -o robot-report", "report gem gems -o gem-report")
    for name, script in FUNCTIONS.items():
        terminal.times[f"Python: {name}"] = run_python(lab, "-c", script)
    terminal.run(
        "study new other --preset robot-modified",
        "import other --trials study-robot-trials",
        "simulate other --participants {people}",
        "fit robot other --rehearsal --session 1 --no-draws -o fit",
        people=sessions // 10,
    )
    return terminal.times


def tables_by_study():
    """A table that is not placed above is the gem study's."""
    placed = {study: tables.split() for study, tables in TABLES.items()}
    rest = {*all_tables(), CODEBOOK, CUSTOM_FILES, PSYCH_DS}.difference(*placed.values())
    return placed | {"gems": placed["gems"] + sorted(rest)}


def time_to_serve(lab):
    began = time.perf_counter()
    with Gunicorn(lab.settings, CUEWAVE_DAILY_BACKUPS="false") as server:
        return Took(time.perf_counter() - began, cpu_seconds(server.process.pid))


def time_study_file(lab):
    terminal = Terminal(lab)
    terminal.run("study pull draft -o folder")
    terminal.edit("folder/study.toml", "Questionnaire 2", "Another title")
    terminal.run(
        "study check draft folder",
        "study push draft folder",
        "study versions draft",
        "study diff draft 1",
        "study bring-back draft 1",
        "study sentences draft -o draft.po",
    )
    terminal.edit("draft.po", 'msgstr "Continue"', 'msgstr "Go on"')
    terminal.run(
        "study sentences draft --load draft.po",
        "study copy draft copied",
        "study download draft -o draft.zip",
        "study load loaded draft.zip",
        "study delete loaded --yes",
        "study new uploaded --from folder/task",
        "study prune draft --yes",
    )
    return terminal.times


def command_names(group=main, above=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from command_names(command, f"{above}{name} ")
        else:
            yield above + name


if __name__ == "__main__":
    by_sessions, by_scale = {}, {}
    for sessions in SESSIONS:
        with empty_lab("SQLite") as lab:
            three_studies(lab, sessions)
            by_sessions[f"{sessions:,} sessions"] = times = time_sessions(lab, sessions)
    print_comparison("Commands by the number of sessions", by_sessions)
    lines = [*times]
    for scale in SCALES:
        with empty_lab("SQLite") as lab:
            long_draft(lab, scale)
            by_scale[f"{scale} × the file"] = times = time_study_file(lab)
    print_comparison("Commands by the size of the study file", by_scale)
    names = set(command_names())
    timed = {
        name for name in names for line in (*lines, *times) if f"{line} ".startswith(f"{name} ")
    }
    check_covered("Commands", names, timed, ELSEWHERE)
