from pathlib import Path

import click


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Copy the whole database into one file. Safe while the server runs."""
    from cuewave.conduct import audit
    from cuewave.conduct.lab import open_lab
    from cuewave.store.backup import back_up

    lab = open_lab()
    back_up(lab.db, file)
    with lab.db.write() as tx:
        audit.record(lab, tx, "made a backup")
    click.echo(f"Wrote {file}. It holds platform IDs, so keep it private.")
