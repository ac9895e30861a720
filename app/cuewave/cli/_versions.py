"""The commands of `cuewave study` for versions and copies."""

from pathlib import Path

import click

from cuewave.cli._amending import confirm_amendment, yes_option
from cuewave.cli._options import FILE

VERSION = click.IntRange(1, 10**9)


@click.command()
@click.argument("name")
def versions(name: str) -> None:
    """List a study's versions, with who saved each and what it changed."""
    from cuewave.conduct.lab import open_lab
    from cuewave.dashboard.versions import list_versions

    for each in list_versions(open_lab(), name):
        number = f"{each.number} ({each.standing})" if each.standing else str(each.number)
        when = f"{each.saved_at:%Y-%m-%d %H:%M} UTC"
        click.echo("\t".join([number, when, each.saved_by, each.summary]))


@click.command()
@click.argument("name")
@click.argument("old", required=False, type=VERSION)
@click.argument("new", required=False, type=VERSION)
def diff(name: str, old: int | None, new: int | None) -> None:
    """Show what changed from version OLD to version NEW, files included.

    Without NEW, it compares OLD with the present version. Without either, it shows the last change.
    """
    from cuewave.conduct.lab import open_lab
    from cuewave.dashboard.versions import compare

    click.echo("\n".join(compare(open_lab(), name, old, new).lines()))


@click.command("bring-back")
@click.argument("name")
@click.argument("version", type=VERSION)
@click.option("--reason", default="", metavar="TEXT", help="After launch: why. Methods lists it.")
@yes_option
def bring_back(name: str, version: int, reason: str, yes: bool) -> None:
    """Store an earlier version, with its files, as the newest one.

    After launch this is an amendment: it shows the difference and who would change, and then asks.
    """
    from cuewave.conduct.lab import open_lab
    from cuewave.operations import bringing_back

    lab = open_lab()
    done = bringing_back.bring_back(lab, name, version, reason)
    click.echo(done.said)
    if done.proposal:
        confirm_amendment(lab, name, done.proposal, yes=yes)


@click.command()
@click.argument("name")
@click.argument("new_name")
def copy(name: str, new_name: str) -> None:
    """Copy a study into a new draft, without its data, codes, tokens or lists of IDs."""
    from cuewave.conduct.lab import open_lab
    from cuewave.operations.study_copies import copy_study

    click.echo(copy_study(open_lab(), name, new_name))


@click.command()
@click.argument("name")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip to write.",
)
@click.option("--force", is_flag=True, help="Overwrite a file that is there.")
def download(name: str, output: Path, force: bool) -> None:
    """Write a study as a zip for another server, without data, codes, tokens or lists of IDs."""
    from cuewave.conduct.lab import open_lab
    from cuewave.core.whole_file import whole_file
    from cuewave.errors import Refusal
    from cuewave.operations.study_copies import download_study

    if output.exists() and not force:
        raise Refusal(f"{output} is there already. Choose another name, or add --force.")
    with whole_file(output) as draft, draft.open("wb") as file:
        notes = download_study(open_lab(), name, file)
    click.echo("\n".join([f"Wrote {output}.", *notes]))


@click.command()
@click.argument("name")
@click.argument("source", metavar="ZIP", type=FILE)
def load(name: str, source: Path) -> None:
    """Create a draft from a study's zip."""
    from cuewave.conduct.lab import open_lab
    from cuewave.errors import Refusal
    from cuewave.operations.study_copies import load_zip
    from cuewave.study.folder import MAX_FOLDER_BYTES

    if not source.is_file() or source.stat().st_size > 2 * MAX_FOLDER_BYTES:
        raise Refusal(f"{source} is too large to be a study, or is no ordinary file.")
    click.echo(load_zip(open_lab(), name, source.read_bytes()))


@click.command()
@click.argument("name")
@yes_option
def delete(name: str, yes: bool) -> None:
    """Delete a draft that holds no real or imported data, with its versions and its rehearsal."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import find_study
    from cuewave.operations.draft_deletion import check_deletable, delete_draft

    lab = open_lab()
    with lab.db.read() as tx:
        check_deletable(lab, tx, study := find_study(tx, name))
    if not yes:
        question = f"Delete {name} for good, with all its versions, files and pilots?"
        click.confirm(question, abort=True)
    click.echo(delete_draft(lab, name, study.id))


COMMANDS = (versions, diff, bring_back, copy, download, load, delete)
