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
