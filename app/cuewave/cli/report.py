"""`cuewave report`: the papers' descriptive analyses."""

from pathlib import Path

import click

from cuewave.cli import _analysis, _source
from cuewave.cli._options import FILE
from cuewave.errors import Refusal

_SHOWN = {
    "within-sessions": ["measure", "session", "n", "median", "lower", "upper", "p"],
    "go-rate-tests": ["contrast", "session", "n", "mean", "lower", "upper", "p"],
}


@click.command("report")
@_source.source_options
@_source.rehearsal_option
@_source.session_option
@click.option("--against", metavar="SOURCE", multiple=True, help="Robot: a study to compare with.")
@click.option("--against-exclude", type=FILE, multiple=True, help="--exclude, for that.")
@click.option("--surveys", type=FILE, multiple=True, help="Questionnaire answers. Repeats.")
@click.option("--ratings", type=FILE, multiple=True, help="Gem: the ratings table.")
@click.option("--checks", type=FILE, multiple=True, help="Gem: the checks table.")
@click.option("--titration", type=FILE, multiple=True, help="Gem: the titration table.")
@click.option("--sessions", type=FILE, multiple=True, help="Gem: the sessions table.")
def command(
    task: str,
    sources: tuple[str, ...],
    folder: Path,
    seed: int,
    exclude: tuple[Path, ...],
    include: tuple[str, ...],
    rehearsal: bool,
    chosen: tuple[int, ...],
    against: tuple[str, ...],
    against_exclude: tuple[Path, ...],
    **files: tuple[Path, ...],
) -> None:
    """Describe and test behaviour, as the task's paper does.

    SOURCE is a study's name, or one or more trial files. A study brings its other tables along;
    with files, name them by their options. Writes report.html, measures.csv and more tables.
    """
    from cuewave.analysis.gem_report import gem_report
    from cuewave.analysis.reports import TABLES
    from cuewave.analysis.resampling import DRAWS
    from cuewave.analysis.robot_report import robot_report

    wanted = TABLES[task][1:]
    others = {name: paths for name, paths in files.items() if name not in wanted}
    _analysis.refuse_given(others, "is for the gem task")
    if task == "gem" and against:
        raise Refusal("--against is for the robot task.")
    if against_exclude and not against:
        raise Refusal("--against-exclude needs --against.")
    _source.refuse_idle_rehearsal(rehearsal, sources, against)
    _analysis.refuse_overwriting(folder, [*sources, *exclude, *against, *against_exclude])

    with _analysis.showing_progress() as progress:
        trials, tables = _source.load(task, sources, exclude, include, rehearsal, wanted)
        trials = trials.only_session(*chosen)
        given = {name: files[name] or tables.get(name) for name in wanted}
        if task == "gem":
            results = gem_report(trials, **given, seed=seed, draws=DRAWS, progress=progress)
        else:
            other = None
            if against:
                other, _ = _source.load(task, against, against_exclude, include, rehearsal)
            results = robot_report(
                trials, surveys=given["surveys"], against=other, seed=seed, progress=progress
            )
    _analysis.conclude(results, folder, _SHOWN)
