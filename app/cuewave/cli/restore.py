from pathlib import Path

import click

from cuewave.cli._options import FILE


@click.command("restore")
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Replace existing data, after backing them up.")
def command(file: Path, replace: bool) -> None:
    """Load a backup into SQLite or PostgreSQL. Stop the server first."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.restoring import restore

    result = restore(open_lab(), file, replace=replace)
    click.echo(f"Restored {file}.")
    if result.safety_copy:
        click.echo(f"What was there before is in {result.safety_copy}.")
    if result.amounts_held or result.batches_unknown:
        click.echo(
            f"{result.amounts_held} amounts and {result.batches_unknown} batches may have been "
            "paid since the backup. They are held until you check them on the Payments page."
        )
