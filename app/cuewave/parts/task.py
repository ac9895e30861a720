"""What a task declares, for the entry point group `cuewave.tasks`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args

from cuewave.errors import Refusal
from cuewave.parts.base import Answer, Json, Part
from cuewave.parts.columns import Table


@dataclass
class Recorded:
    """What imported files hold of one session."""

    subject: str = ""
    answers: dict[str, Iterable[Answer]] = field(default_factory=dict)
    """By part. They may be gone through more than once."""
    measures: dict[str, Json] = field(default_factory=dict)
    """Those that can't be worked out from the answers."""
    has_trials: bool = False
    complete: bool = False


Waves = Sequence[Mapping[str, Part]]
Files = Sequence[Path | bytes]
Sessions = dict[tuple[str, int], Recorded]
"""By the subject's matching form, and the wave."""
Importer = Callable[[Waves, Files, Files], Sessions]
"""Given each wave's parts by name, the trial files and the survey files."""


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
    """A folder of study files to start from. Each opens with a comment that says what it is."""
    demos: Path | None = None
    """A folder of studies for `cuewave demo`: `NAME.toml`, and perhaps `NAME-short.toml`."""
    browser: tuple[Path, ...] = ()
    """Its prebuilt scripts and styles (.js, .css), for the pages of the studies that use it."""
    importer: str | None = None
    """An `Importer`, for `cuewave import`."""
    report: str | None = None
    fit: str | None = None
    recover: str | None = None
    title: str = ""
    """What the demo's front page calls it."""
    summary: str = ""
    """A sentence for that page."""
    position: int = 100
    """Tasks are listed by this, and then by name."""
    locales: Path | None = None
    """A folder with its sentences in `sentences.pot`, and a `.po` file for each language."""
    power: str | None = None

    @cached_property
    def part_types(self) -> dict[str, type[Part]]:
        for part in self.parts:
            if lacking := ", ".join(sorted(part.__abstractmethods__)):
                raise TypeError(f"{part.__name__} must define {lacking}")
        types = {get_args(part.model_fields["type"].annotation): part for part in self.parts}
        if () in types:
            raise TypeError(f'{types[()].__name__} needs a `type: Literal["NAME"]`')
        return {name: part for names, part in types.items() for name in names}

    @property
    def preset_files(self) -> dict[str, Path]:
        return _study_files(self.presets)

    @property
    def demo_files(self) -> dict[str, Path]:
        return _study_files(self.demos)

    def load(self, what: Literal["importer", "report", "fit", "recover", "power"]) -> Any:
        if (reference := getattr(self, what)) is None:
            raise Refusal(f"The {self.name} task has no {what}{' analysis' * (what == 'power')}.")
        return resolve_name(reference)


def _study_files(folder: Path | None) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in folder.glob("*.toml"))) if folder else {}
