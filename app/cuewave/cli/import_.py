from pathlib import Path

import click

from cuewave.cli._options import FILE
from cuewave.core.words import count_of


@click.command("import")
@click.argument("name")
@click.option("--trials", required=True, multiple=True, type=FILE, help="A pgng.csv. Repeats.")
@click.option("--surveys", multiple=True, type=FILE, help="A surveys.csv. Repeats.")
def command(name: str, trials: tuple[Path, ...], surveys: tuple[Path, ...]) -> None:
    """Load robot data in either published layout, and apply the rules."""
    from cuewave.conduct.lab import open_lab
    from cuewave.exports.importing import import_published

    result = import_published(open_lab(), name, trials, surveys)
    click.echo(
        f"Imported {result.sessions_changed} sessions; {result.sessions_unchanged} were there "
        f"already.\nOf these {result.people} people, {result.excluded} are excluded."
    )
    if result.erased:
        click.echo(f"Left out {count_of(result.erased, 'person', 'people')} whom you had erased.")
    if result.sessions_incomplete:
        click.echo(f"{result.sessions_incomplete} sessions lack trials, so count as unfinished.")
    if result.not_evaluated:
        click.echo(f"Not evaluated, for lack of inputs: {', '.join(result.not_evaluated)}.")
