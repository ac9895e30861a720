"""`cuewave report`: the papers' descriptive analyses."""

from pathlib import Path

import click

from cuewave.cli import _analysis, _source
from cuewave.cli._options import FILE
from cuewave.errors import Refusal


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
    from cuewave.analysis.contract import Request
    from cuewave.analysis.dispatch import TaskAnalysis

    report = TaskAnalysis(task, "report")
    report.check(Request(seed), **files, against=against)
    if against_exclude and not against:
        raise Refusal("--against-exclude needs --against.")
    _source.refuse_idle_rehearsal(rehearsal, sources, against)
    _analysis.refuse_overwriting(folder, [*sources, *exclude, *against, *against_exclude])

    with _analysis.showing_progress() as progress:
        trials, tables = _source.load(report, sources, exclude, include, rehearsal)
        trials, other = trials.only_session(*chosen), None
        if against:
            other, _ = _source.load(report, against, against_exclude, include, rehearsal)
        given = {name: paths for name, paths in files.items() if paths}
        results = report.run(trials, Request(seed, progress, tables | given, other))
    _analysis.conclude(results, folder)
