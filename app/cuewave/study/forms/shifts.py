"""Changes, saved while a form was open, after which what was typed in it may mean something else.

A form names waves by their day, items and options by their number, and amounts in a currency."""

from collections.abc import Iterator
from itertools import permutations

from cuewave.study.model import StudyFile
from cuewave.study.renumbering import renumbered_parts


def shifts(base: StudyFile, latest: StudyFile) -> Iterator[str]:
    if base.pay.currency != latest.pay.currency:
        yield f"The currency was changed to {latest.pay.currency}"
    if _waves_moved(base, latest):
        yield "Waves were moved, removed or made alike"
    for name in renumbered_parts(base, latest):
        yield f"Items or options of {name} got other numbers"


def _waves_moved(base: StudyFile, latest: StudyFile) -> bool:
    before, now = (
        {wave.day: wave.model_dump(exclude={"day"}) for wave in file.waves}
        for file in (base, latest)
    )
    return not before.keys() <= now.keys() or any(
        before[day] != now[day] == before[other] for day, other in permutations(before, 2)
    )
