"""What the commands' declarations share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def with_options(command: Command, *options: Callable[[Command], Command]) -> Command:
    """They appear in the help in the order given."""
    for option in reversed(options):
        command = option(command)
    return command


def server_options(command: Command) -> Command:
    return with_options(
        command,
        click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True),
        click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen."),
        click.option("--workers", type=click.IntRange(1, 64), default=2, show_default=True),
    )


def address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
