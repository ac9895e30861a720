"""`cuewave report`: the papers' descriptive analyses."""

from dataclasses import replace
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
    source: _source.Source,
    folder: Path,
    seed: int,
    against: tuple[str, ...],
    against_exclude: tuple[Path, ...],
    **files: tuple[Path, ...],
) -> None:
    """Describe and test behaviour, as the task's paper does.

    SOURCE is a study's name, or one or more trial files. A study brings its other tables along;
    with files, name them by their options. Writes report.html, measures.csv and more tables.
    """
    from cuewave.analysis.dispatch import TaskAnalysis

    report = TaskAnalysis(task, "report")
    report.refuse_untaken(files | {"against": against})
    request = report.request(seed=seed)
    if against_exclude and not against:
        raise Refusal("--against-exclude needs --against.")
    other = replace(source, names=against, exclude=against_exclude, only_sessions=())
    _source.check_sources(folder, source, other)
    _analysis.check_holds_no_fit(folder)

    with _analysis.showing_progress() as progress:
        trials, tables = source.load(report)
        compared = other.load(report)[0] if against else None
        given = {name: paths for name, paths in files.items() if paths}
        request = replace(request, progress=progress, tables=tables | given, against=compared)
        results = report.run(trials, request)
    _analysis.conclude(results, folder)
