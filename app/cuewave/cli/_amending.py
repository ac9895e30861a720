"""What the commands that amend a study share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from cuewave.conduct.lab import Lab

yes_option = click.option("--yes", is_flag=True, help="Confirm the action without prompting.")


def link_root(public_url: str | None) -> str:
    if not public_url:
        click.echo(
            "Links use a stand-in address. Set CUEWAVE_PUBLIC_URL to the real one.", err=True
        )
    return public_url or "http://127.0.0.1:8000"


def confirm_amendment(
    lab: "Lab",
    name: str,
    version: int,
    *,
    yes: bool,
    once_made: Callable[[str], object] = click.echo,
) -> None:
    """Shows what the proposal would do, asks, and makes it."""
    from cuewave.conduct.amendments import making

    preview = making.preview(lab, name, version, link_root(lab.settings.public_url))
    click.echo("\n".join(preview.lines()))
    preview.check()
    if not yes:
        click.confirm("Make this amendment?", abort=True)
    making.make(lab, name, version, preview.fingerprint, once_made)
