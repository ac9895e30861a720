"""Finds every type of part, so that adding one needs no registering."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import cast, get_args

from cuewave import parts
from cuewave.parts.base import Part
from cuewave.parts.task import Task


@cache
def tasks() -> dict[str, Task]:
    found = [entry.load() for entry in entry_points(group="cuewave.tasks")]
    return {task.name: task for task in sorted(found, key=lambda task: (task.position, task.name))}


@cache
def part_types() -> dict[str, type[Part]]:
    for module in pkgutil.walk_packages(parts.__path__, f"{parts.__name__}."):
        import_module(module.name)
    named = {
        name: part_type
        for part_type in _descendants(Part)
        for name in get_args(part_type.model_fields["type"].annotation)
    }
    return dict(sorted(named.items()))


def _descendants(parent: type) -> Iterator[type[Part]]:
    for child in cast(list[type[Part]], parent.__subclasses__()):
        yield child
        yield from _descendants(child)
