"""The generic parts, and the tasks that are installed."""

import logging
from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from cuewave.core.resources import LOCALES
from cuewave.parts.base import Part
from cuewave.parts.task import Task

_log = logging.getLogger(__name__)
_EXPORTS = (
    *("participants", "sessions", "verdicts", "events", "payments", "codebook", "psych-ds"),
    *("alerts", "custom-saves", "custom-files"),
)


class Installed(NamedTuple):
    tasks: dict[str, Task]
    unusable: dict[str, str]
    """By the name of each task that was left out, why."""


@cache
def generic() -> Task:
    """Imported here, so that a command that reads no study does not wait for them."""
    from cuewave.parts.consent import Consent
    from cuewave.parts.custom.part import Custom
    from cuewave.parts.form import Form
    from cuewave.parts.mood import Mood
    from cuewave.parts.questionnaire import Questionnaire
    from cuewave.parts.text import Text
    from cuewave.parts.titration.part import Titration
    from cuewave.parts.titration.reward_ratings import RewardRatings

    parts = (Consent, Custom, Form, Mood, Questionnaire, RewardRatings, Text, Titration)
    presets = Path(__file__).with_name("custom") / "presets"
    return Task("generic", parts, presets=presets, locales=LOCALES)


@cache
def installed() -> Installed:
    """One task's trouble stops only the studies that use it."""
    loaded, unusable = {}, {}
    claims = {
        EntryPoint("cuewave", __name__, ""): dict(_claims(generic()))
        | {f'the table "{name}"': None for name in _EXPORTS}
    }
    for entry in entry_points(group="cuewave.tasks"):
        try:
            task = entry.load()
            if not isinstance(task, Task) or task.name != entry.name:
                raise TypeError(f'it must be a Task with the name "{entry.name}"')
            loaded[entry], claims[entry] = task, dict(_claims(task))
        except (Exception, SystemExit) as error:
            unusable[entry.name] = f"{entry.value} failed to load ({type(error).__name__}: {error})"
    for (entry, own), (rival, theirs) in permutations(claims.items(), 2):
        # Both are left out, lest a study run on the wrong one, but no package displaces ours.
        clashes = [what for what in own if what in theirs and own[what] != theirs[what]]
        if clashes and entry in loaded and _is_ours(entry) <= _is_ours(rival):
            del loaded[entry]
            unusable[entry.name] = f"{entry.module} and {rival.module} both claim {clashes[0]}"
    for entry, task in loaded.items():
        for path in task.browser:
            if not (_is_ours(entry) or path.is_file()):
                _log.warning('The task "%s" lists %s, which is not there.', task.name, path)
    for name, why in unusable.items():
        _log.warning('The task "%s" is left out: %s.', name, why)
    in_order = sorted(loaded.values(), key=lambda task: (task.position, task.name))
    return Installed({task.name: task for task in in_order}, unusable)


def _is_ours(entry: EntryPoint) -> bool:
    return entry.module.startswith("cuewave.")


def _claims(task: Task) -> Iterator[tuple[str, object]]:
    """Two tasks may share a table or a part, if it is the same one."""
    yield f'the name "{task.name}"', task
    for name, part in task.part_types.items():
        yield f'the part type "{name}"', part
        yield from ((f'the table "{table.name}"', table) for table in part.tables)
    for name, path in (task.preset_files | task.demo_files).items():
        yield f'the preset "{name}"', path


def tasks() -> dict[str, Task]:
    return installed().tasks


def part_types() -> dict[str, type[Part]]:
    named = (pair for task in (generic(), *tasks().values()) for pair in task.part_types.items())
    return dict(sorted(dict(named).items()))
