"""The SOURCE of an analysis command: a study's name, or trial files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce, wraps
from pathlib import Path
from traceback import walk_tb
from typing import TYPE_CHECKING, Any, cast

import click

from cuewave.cli._options import FILE, Command, with_options
from cuewave.errors import NotFound, Refusal

if TYPE_CHECKING:
    from cuewave.analysis.contract import Request
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.trials import Trials
    from cuewave.study.model import StudyFile


class _TaskChoice(click.Choice[str]):
    """Finding the tasks imports their parts, which `cuewave --help` should not wait for."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from cuewave.analysis.analysed import analysed_tasks

        return tuple(analysed_tasks())


task_argument = click.argument("task", type=_TaskChoice())


def output_options(command: Command) -> Command:
    """The command gets `folder` and `seed`."""
    return with_options(
        command,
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
    )


def source_options(command: Command) -> Command:
    """The command gets `task`, `source`, `folder` and `seed`."""

    @wraps(command)
    def with_source(**options: Any) -> None:
        own = {name: options.pop(name) for name in Source.__annotations__ if name in options}
        try:
            command(source=Source(**own), **options)
        except Refusal:
            raise
        except Exception as error:
            _blame_installed_task(options["task"], error)
            raise

    return with_options(
        cast(Command, with_source),
        task_argument,
        click.argument("names", metavar="SOURCE...", nargs=-1, required=True),
        output_options,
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


def _blame_installed_task(task: str, error: Exception) -> None:
    """If a lab's own analysis raised it, name the last line that ran in the lab's package."""
    from cuewave.analysis.analysed import analysed_tasks

    kind = str(click.get_current_context().command.name)
    package = re.split("[.:]", getattr(analysed_tasks()[task], kind) or "")[0]
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if package != "cuewave" and frame.f_globals.get("__name__", "").split(".")[0] == package:
            where = f"{frame.f_code.co_filename}, line {line}"
            cause = f"{type(error).__name__}: {error}"
            raise Refusal(f"The {task} task's {kind} failed in {where} ({cause}).") from error


session_option = click.option(
    "--session",
    "only_sessions",
    type=int,
    multiple=True,
    help="Only this session: the wave's position, from 1. Repeats.",
)
rehearsal_option = click.option(
    "--rehearsal", is_flag=True, help="Use a study's pilots and simulated people."
)


@dataclass(frozen=True)
class Source:
    names: Sequence[str]
    exclude: Sequence[Path]
    include: Sequence[str]
    rehearsal: bool = False
    only_sessions: Sequence[int] = ()

    @property
    def study(self) -> str | None:
        """The study's name, unless the names are of files."""
        absent = [path for path in map(Path, self.names) if not path.exists() or path.is_dir()]
        if not absent:
            return None
        if len(self.names) == 1 and not set(self.names[0]) & set("./\\"):
            return self.names[0]
        problem = "is a folder" if absent[0].is_dir() else "does not exist"
        raise NotFound(f"{absent[0]} {problem}. Give one study's name, or trial files.")

    def study_for(self, analysis: "TaskAnalysis") -> str | None:
        if self.study and not analysis.trials_table:
            raise NotFound(f"There is no file {self.study}, and no study runs {analysis.task}.")
        return self.study

    def planned_study(self, analysis: "TaskAnalysis") -> "StudyFile | None":
        """The study or preset whose design is to be simulated, unless files give it."""
        if not (name := self.study_for(analysis)):
            return None
        if self.exclude or self.include:
            raise Refusal(f"--{'exclude' if self.exclude else 'include'} is for trial files.")
        return design_named(name)

    def design(
        self, analysis: "TaskAnalysis", study: "StudyFile | None", request: "Request", people: int
    ) -> "Trials":
        """One session's schedules: of so many people who play the study, or else of the files."""
        from cuewave.analysis.design import design_trials

        session, seed, progress = request.session, request.seed, request.progress
        if study is None:
            design, _ = self.load(analysis)
            return design.only_session(min(design.sessions) if session is None else session)
        task, kind = analysis.task, analysis.kind
        return design_trials(
            study, task, people, session=session, seed=seed, progress=progress, kind=kind
        )

    def load(
        self, analysis: "TaskAnalysis", *, people: bool = False
    ) -> tuple["Trials", dict[str, Any]]:
        """The trials and, from a study, those of the analysis's other tables that have rows.

        With `people`, also the tables in which predictors are found.
        """
        from cuewave.analysis.exclusions import Exclusions, read_exclusions

        lists = [read_exclusions(path) for path in self.exclude]
        exclude = reduce(Exclusions.joined, lists) if lists else None
        study = self.study_for(analysis)
        tables, warnings = self._export(study, analysis, people) if study else ({}, [])
        files = [tables.pop(analysis.trials_table)] if tables else self.names
        trials = analysis.read(*files, exclude=exclude, include=self.include)
        trials = replace(trials, warnings=(*warnings, *trials.warnings))
        return trials.only_session(*self.only_sessions), tables

    def _export(
        self, study: str, analysis: "TaskAnalysis", people: bool
    ) -> tuple[dict[str, Any], list[str]]:
        from cuewave.analysis.predictors.reading import STUDY_TABLES, with_factors
        from cuewave.analysis.trials import REHEARSAL_WARNING
        from cuewave.conduct.lab import open_lab
        from cuewave.conduct.simulation.rehearsals import rehearsal_warning
        from cuewave.exports.export import tables_as_csv
        from cuewave.exports.scope import Selection

        lab = open_lab()
        wanted = dict.fromkeys([*analysis.tables, *(STUDY_TABLES if people else ())])
        tables: dict[str, Any] = tables_as_csv(
            lab, study, wanted, Selection(rehearsal=self.rehearsal)
        )
        if analysis.trials_table not in tables:
            advice = "yet. For simulated people, add --rehearsal"
            where = "in its rehearsal" if self.rehearsal else advice
            raise Refusal(f'The study "{study}" has no {analysis.task} trials {where}.')
        if people:
            factors = list(design_named(study).counterbalance)
            tables["participants"] = with_factors(tables["participants"], factors)
        warnings = [REHEARSAL_WARNING, rehearsal_warning(lab, study)] if self.rehearsal else []
        return tables, list(filter(None, warnings))


def check_sources(folder: Path, *sources: Source, others: Sequence[Path] = ()) -> None:
    if sources[0].rehearsal and not any(source.study for source in sources):
        raise Refusal("--rehearsal goes with a study's name, not with files.")
    # These are the names of results that a file of one's own might have too.
    names = ("subjects", "group", "measures", "predictors")
    ours = {(folder / f"{name}.csv").resolve() for name in names}
    for source in sources:
        for path in (*source.names, *source.exclude, *others):
            if Path(str(path)).resolve() in ours:
                raise Refusal(f"Results would overwrite {path}. Write them to another folder.")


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
