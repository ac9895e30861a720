"""What a task declares, for the entry point group `cuewave.tasks`."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from cuewave.errors import Refusal
from cuewave.parts.base import Part
from cuewave.parts.columns import Table


@dataclass(frozen=True)
class Task:
    """Every process imports this declaration, so what is slow to import is named as
    "module:attribute", and is imported only when it is used."""

    name: str
    """As in `cuewave report NAME`. The entry point has the same name."""
    parts: tuple[type[Part], ...]
    trials: Table | None = None
    """The table that its analyses read, one of its parts' `tables`."""
    presets: Path | None = None
    """A folder of study files to start from."""
    demos: Path | None = None
    """A folder of studies for `cuewave demo`."""
    browser: tuple[Path, ...] = ()
    """Its prebuilt scripts and styles (.js, .css), for the pages of the studies that use it."""
    importer: str | None = None
    report: str | None = None
    fit: str | None = None
    recover: str | None = None
    title: str = ""
    """What the demo's front page calls it."""
    summary: str = ""
    """A sentence for that page."""
    position: int = 100
    """Tasks are listed by this, and then by name."""

    def load(self, what: Literal["importer", "report", "fit", "recover"]) -> Any:
        if (reference := getattr(self, what)) is None:
            raise Refusal(f"The {self.name} task has no {what}.")
        return resolve_name(reference)
