"""The modified task's run sheets: which robots follow one another in each of four lanes."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

_TYPES = ("gw", "ngw", "gal", "ngal")
_SWAPS_PER_BATCH = 200

# The authors' six: four lanes, each of three robots with their exposures.
_PUBLISHED = {
    "1a": ("gw10 gw8 gw12", "ngw10 ngw12 ngw8", "ngal8 gal10 gal12", "ngal12 ngal10 gal8"),
    "1b": ("gw8 gw12 gal10", "gw10 gal8 gal12", "ngw12 ngw10 ngw8", "ngal10 ngal12 ngal8"),
    "2a": ("gw12 ngw8 gw10", "ngw12 ngw10 gw8", "gal10 gal12 gal8", "ngal8 ngal12 ngal10"),
    "2b": ("gw10 ngw12 ngw8", "gal8 ngal10 gw12", "gal12 gw8 ngw10", "ngal12 ngal8 gal10"),
    "3a": ("gw8 gal12 ngw10", "ngw8 ngal10 gw12", "gal10 ngw12 gal8", "ngal12 gw10 ngal8"),
    "3b": ("gw12 ngal8 gw10", "ngw8 gal12 gal10", "ngw10 ngw12 gw8", "gal8 ngal10 ngal12"),
}
_PUBLISHED_EXPOSURES = ("8", "10", "12")
PUBLISHED_BATCHES = len(_PUBLISHED_EXPOSURES)


class Cell(NamedTuple):
    robot: str
    rank: int
    """Its place among its type's robots, from the least shown. A lane has each rank once."""


class RunSheet(NamedTuple):
    name: str
    lanes: Sequence[Sequence[Cell]]


@lru_cache(maxsize=128)
def run_sheet(name: str, batches: int) -> RunSheet:
    """`name` is from "1a" to "3b", and `batches` the robots in a lane. As in the paper, everybody
    gets the same sheets."""
    if batches != PUBLISHED_BATCHES:
        return RunSheet(f"own{name}", _shuffled(batches, Random(f"run sheet {name}/{batches}")))
    return RunSheet(name, [[_cell(each) for each in lane.split()] for lane in _PUBLISHED[name]])


def _cell(written: str) -> Cell:
    robot = written.rstrip("0123456789")
    return Cell(robot, _PUBLISHED_EXPOSURES.index(written.removeprefix(robot)))


def _shuffled(batches: int, random: Random) -> list[list[Cell]]:
    """Starts from a sheet that is mixed, and keeps only the swaps that leave it so."""
    lanes = [
        [Cell(robot, (batch + lane) % batches) for batch in range(batches)]
        for lane, robot in enumerate(random.sample(_TYPES, len(_TYPES)))
    ]
    for _ in range(_SWAPS_PER_BATCH * batches):
        one, other, here = random.choice(lanes), random.choice(lanes), random.randrange(batches)
        ranks = [cell.rank for cell in other]
        there = random.randrange(batches) if one is other else ranks.index(one[here].rank)
        one[here], other[there] = other[there], one[here]
        if not all(_is_mixed([lane[batch] for lane in lanes]) for batch in (here, there)):
            one[here], other[there] = other[there], one[here]
    return lanes


def _is_mixed(batch: Sequence[Cell]) -> bool:
    """The authors' demands: both valences, both actions, and no type or rank more than twice."""
    robots, ranks = zip(*batch, strict=True)
    valences = {robot.endswith("w") for robot in robots}
    actions = {robot.startswith("n") for robot in robots}
    return len(valences) == len(actions) == 2 and max(Counter(robots + ranks).values()) <= 2
