"""The allow-lists and block-lists among a study's Prolific filters."""

import re
from collections.abc import Iterator, Mapping
from typing import Any


def is_a_list(prolific_filter: Mapping[str, Any]) -> bool:
    """Be it of people, groups or studies."""
    return "list" in str(prolific_filter.get("filter_id"))


def lists_in(settings: Any) -> Iterator[Any]:
    """At any depth, as an `and` or an `or` holds other filters."""
    if isinstance(settings, Mapping):
        if is_a_list(settings) and "selected_values" in settings:
            yield settings
        settings = list(settings.values())
    for inner in settings if isinstance(settings, list) else ():
        yield from lists_in(inner)


def lists_of_people(settings: Any) -> list[Any]:
    lists = (each for each in lists_in(settings) if isinstance(each["selected_values"], list))
    return [each for each in lists if re.fullmatch(r"custom_\w*list", str(each["filter_id"]))]
