from pathlib import Path

import click

from cuewave.cli._options import FILE
from cuewave.core.words import count_of


@click.command("restore")
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Replace existing data, after backing them up.")
@click.option(
    "--erasures", type=FILE, multiple=True, help="Also repeat the erasures that this file lists."
)
def command(file: Path, replace: bool, erasures: tuple[Path, ...]) -> None:
    """Load a backup into SQLite or PostgreSQL, and erase again what was erased since.

    It refuses while a server is running.
    """
    from cuewave.conduct.lab import lab_as_it_is
    from cuewave.operations.restoring import restore

    result = restore(lab_as_it_is(), file, replace=replace, records=erasures)
    click.echo(f"Restored {file}.")
    if result.safety_copy:
        click.echo(f"What was there before is in {result.safety_copy}.")
    if not result.cleared:
        click.echo("The overwritten rows are still in the database's files, until the server runs.")
    if result.erased_again:
        click.echo("\n  ".join(["Erasures made since were repeated:", *result.erased_again]))
    else:
        click.echo("No erasure since the backup is on record, so none was repeated.")
    for each in result.unused_records:
        click.echo(
            f"Another server erased people who are in this backup. To erase them here too, "
            f"restore again with --replace --erasures {each}"
        )
    if result.left_alone:
        click.echo(
            "\n  ".join(["Since the backup, people asked to be left alone:", *result.left_alone])
        )
    elif not result.safety_copy:
        click.echo("Withdrawals without deletion and opt-outs since the backup are not known here.")
    if result.amendments_undone:
        heading = "These amendments came after the backup, and are undone. Make them again:"
        click.echo("\n  ".join([heading, *result.amendments_undone]))
    if result.access.kept:
        click.echo("Accounts, passwords, codes and tokens stay as they were before the restore.")
    else:
        click.echo("Accounts, passwords, codes and tokens are those of the backup.")
    if result.access.gained:
        heading = "The backup gives this access. Take away any that you had removed since:"
        click.echo("\n  ".join([heading, *result.access.gained]))
    if result.amounts_held or result.batches_unknown:
        amounts = count_of(result.amounts_held, "amount", "amounts")
        batches = count_of(result.batches_unknown, "batch", "batches")
        click.echo(f"{amounts} and {batches} may have been paid since the backup.")
    click.echo("Nothing can be paid until you have compared or released it on the Payments page.")
