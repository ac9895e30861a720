from pathlib import Path

import click

from cuewave.cli._options import FILE
from cuewave.core.words import count_of


@click.command("restore")
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Replace existing data, after backing them up.")
def command(file: Path, replace: bool) -> None:
    """Load a backup into SQLite or PostgreSQL. Stop the server first."""
    from cuewave.conduct.lab import open_lab
    from cuewave.operations.restoring import restore

    result = restore(open_lab(), file, replace=replace)
    click.echo(f"Restored {file}.")
    if result.safety_copy:
        click.echo(f"What was there before is in {result.safety_copy}.")
    if result.amounts_held or result.batches_unknown:
        amounts = count_of(result.amounts_held, "amount", "amounts")
        batches = count_of(result.batches_unknown, "batch", "batches")
        click.echo(f"{amounts} and {batches} may have been paid since the backup.")
    click.echo("Nothing can be paid until you have compared or released it on the Payments page.")
