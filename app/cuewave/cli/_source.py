"""The SOURCE of an analysis command: a study's name, or trial files."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cuewave.cli._options import FILE, Command, with_options
from cuewave.errors import NotFound, Refusal

if TYPE_CHECKING:
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.trials import Trials
    from cuewave.study.model import StudyFile


class _TaskChoice(click.Choice[str]):
    """Finding the tasks imports their parts, which `cuewave --help` should not wait for."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from cuewave.parts.registry import tasks

        return tuple(tasks())


def source_options(command: Command) -> Command:
    return with_options(
        command,
        click.argument("task", type=_TaskChoice()),
        click.argument("sources", metavar="SOURCE...", nargs=-1, required=True),
        click.option(
            "-o",
            "--output",
            "folder",
            type=click.Path(path_type=Path),
            metavar="DIR",
            required=True,
            help="The folder to write to.",
        ),
        click.option("--seed", type=click.IntRange(0), default=0, help="The random seed (0)."),
        click.option(
            "--exclude",
            type=FILE,
            multiple=True,
            help="Subjects to leave out: a list, or a table with a reject or excluded column.",
        ),
        click.option(
            "--include",
            type=click.Choice(["excluded", "unfinished", "invalid"], case_sensitive=False),
            multiple=True,
            help="Keep data that are otherwise left out. Repeats.",
        ),
    )


session_option = click.option(
    "--session",
    "chosen",
    type=int,
    multiple=True,
    help="Only this session: the wave's position, from 1. Repeats.",
)
rehearsal_option = click.option(
    "--rehearsal", is_flag=True, help="Use a study's pilots and simulated people."
)


def study_named(sources: Sequence[str]) -> str | None:
    """The study's name, unless the sources are files."""
    paths = [Path(source) for source in sources]
    absent = [path for path in paths if not path.exists() or path.is_dir()]
    if not absent:
        return None
    if len(paths) == 1 and not set(sources[0]) & set("./\\"):
        return sources[0]
    problem = "is a folder" if absent[0].is_dir() else "does not exist"
    raise NotFound(f"{absent[0]} {problem}. Give one study's name, or trial files.")


def load(
    analysis: "TaskAnalysis",
    sources: Sequence[str],
    exclude: Sequence[Path],
    include: Collection[str],
    rehearsal: bool = False,
) -> tuple["Trials", dict[str, bytes]]:
    """The trials and, from a study, those of the analysis's other tables that have rows."""
    from cuewave.analysis.exclusions import Exclusions, read_exclusions
    from cuewave.analysis.trials import REHEARSAL_WARNING

    listed = reduce(Exclusions.joined, map(read_exclusions, exclude)) if exclude else None
    name = study_named(sources)
    if name is None:
        return analysis.read(*sources, exclude=listed, include=include), {}

    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.simulation.rehearsals import rehearsal_warning
    from cuewave.exports.export import tables_as_csv
    from cuewave.exports.scope import Selection

    lab, table = open_lab(), analysis.table.name
    tables = tables_as_csv(lab, name, analysis.tables, Selection(rehearsal=rehearsal))
    if table not in tables:
        remedy = "in its rehearsal" if rehearsal else "yet. For simulated people, add --rehearsal"
        raise Refusal(f'The study "{name}" has no {analysis.task} trials {remedy}.')
    trials = analysis.read(tables.pop(table), exclude=listed, include=include)
    if rehearsal:
        said = filter(None, (REHEARSAL_WARNING, rehearsal_warning(lab, name)))
        trials = replace(trials, warnings=(*said, *trials.warnings))
    return trials, tables


def refuse_idle_rehearsal(rehearsal: bool, *sources: Sequence[str]) -> None:
    if rehearsal and not any(map(study_named, sources)):
        raise Refusal("--rehearsal goes with a study's name, not with files.")


def design_named(name: str) -> "StudyFile":
    """A study's file or, if there is no such study, the preset of that name."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import find_study
    from cuewave.study.parsing import parse_study
    from cuewave.study.starters import preset_names, preset_text

    lab = open_lab()
    try:
        with lab.db.read() as tx:
            return lab.file(tx, find_study(tx, name))
    except NotFound:
        if name not in preset_names():
            presets = ", ".join(preset_names())
            raise NotFound(f'"{name}" is no file, study or preset ({presets}).') from None
    return parse_study(preset_text(name))
