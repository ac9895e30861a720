import sys
from pathlib import Path

import click


@click.command("export")
@click.argument("name")
@click.argument("table")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The file to write, or - for standard output.",
)
@click.option("--rehearsal", is_flag=True, help="Pilots and simulated people instead.")
@click.option("--day", type=int, help="Only the wave on this day.")
@click.option("--included", is_flag=True, help="Only finished sessions that are not excluded.")
def command(
    name: str, table: str, output: Path, rehearsal: bool, day: int | None, included: bool
) -> None:
    """Write one table as CSV.

    TABLE is participants, sessions, robot-trials, gem-trials, titration, surveys, ratings, checks,
    custom-trials, custom-saves, verdicts, first-verdicts, events, alerts or payments; or codebook;
    or psych-ds, for a zip to share; or custom-files, for a zip of what custom-saves lists.
    """
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.simulation.rehearsals import rehearsal_warning
    from cuewave.core.whole_file import whole_file
    from cuewave.exports.downloads import download
    from cuewave.exports.scope import Selection

    lab, selection = open_lab(), Selection(rehearsal, day, included)
    if rehearsal and (warning := rehearsal_warning(lab, name)):
        click.echo(warning, err=True)
    if str(output) in ("-", "/dev/stdout"):
        download(lab, name, table, sys.stdout.buffer, selection)
        return
    with (
        whole_file(output, 0o600 if table == "payments" else 0o666) as draft,
        draft.open("wb") as file,
    ):
        rows = download(lab, name, table, file, selection)
    hint = "" if rows or rehearsal else " For pilots and simulated people, add --rehearsal."
    click.echo(f"Wrote {rows:,} rows to {output}.{hint}", err=True)
