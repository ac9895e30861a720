"""Which robot comes when, what it wears, and when its feedback misleads."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from string import ascii_uppercase

from cuewave.parts.base import Context
from cuewave.parts.robot.shows import Valence

ROUNDS = 30
SYMBOL_SETS = ("set1", "set2", "set3", "set4")
SHAM_CHANCE = 0.2
_RUN_WITH_ONE_SHAM = 5
_EXPOSURE_COUNTS = (8, 10, 12)

# Each type's valence and right action. The order is that of the published stimulus numbers.
ROBOTS: dict[str, tuple[Valence, str]] = {
    "gw": ("win", "go"),
    "ngw": ("win", "no-go"),
    "gal": ("lose", "go"),
    "ngal": ("lose", "no-go"),
}
# The better outcome, then the worse.
POINTS = {"win": (10, 1), "lose": (-1, -10)}

# The authors' six run sheets: four lanes, each of three robots with their exposures.
RUN_SHEETS = {
    "1a": ("gw10 gw8 gw12", "ngw10 ngw12 ngw8", "ngal8 gal10 gal12", "ngal12 ngal10 gal8"),
    "1b": ("gw8 gw12 gal10", "gw10 gal8 gal12", "ngw12 ngw10 ngw8", "ngal10 ngal12 ngal8"),
    "2a": ("gw12 ngw8 gw10", "ngw12 ngw10 gw8", "gal10 gal12 gal8", "ngal8 ngal12 ngal10"),
    "2b": ("gw10 ngw12 ngw8", "gal8 ngal10 gw12", "gal12 gw8 ngw10", "ngal12 ngal8 gal10"),
    "3a": ("gw8 gal12 ngw10", "ngw8 ngal10 gw12", "gal10 ngw12 gal8", "ngal12 gw10 ngal8"),
    "3b": ("gw12 ngal8 gw10", "ngw8 gal12 gal10", "ngw10 ngw12 gw8", "gal8 ngal10 ngal12"),
}


@dataclass(frozen=True)
class Showing:
    runsheet: str | None
    exposure: int
    stimulus: int
    robot: str
    rune: str
    sham: bool


def symbol_set(context: Context) -> str:
    """Each run takes the next set in an order of the person's own."""
    order = context.lasting_random("robot symbols").sample(SYMBOL_SETS, len(SYMBOL_SETS))
    return order[context.earlier_runs % len(order)]


def standard_block(context: Context, block: int) -> list[Showing]:
    random = context.random(f"block {block}")
    # A session needs a third of a set, so a set can be used three times without a repeat.
    third = context.earlier_runs // len(SYMBOL_SETS) % 3
    first_rune = 8 * third + 4 * _half_for(context, block, "symbols")
    runes = random.sample(ascii_uppercase[first_rune : first_rune + 4], 4)
    lanes = [
        [
            Showing(None, exposure, 4 * (block - 1) + index + 1, robot, runes[index], sham)
            for exposure, sham in enumerate(_one_sham_a_run(random), 1)
        ]
        for index, robot in enumerate(ROBOTS)
    ]
    return _interleave(lanes, random)


def _one_sham_a_run(random: Random) -> Iterator[bool]:
    for _ in range(ROUNDS // _RUN_WITH_ONE_SHAM):
        place = random.randrange(_RUN_WITH_ONE_SHAM)
        yield from (index == place for index in range(_RUN_WITH_ONE_SHAM))


def modified_block(context: Context, block: int) -> list[Showing]:
    random = context.random(f"block {block}")
    half = _half_for(context, block, "sheets")
    sheet = f"{(context.wave - 1) % 3 + 1}{'ab'[half]}"
    cells = [list(_cells_by_round(lane)) for lane in random.sample(RUN_SHEETS[sheet], 4)]

    first_rune = 12 * _half_for(context, block, "symbols")
    runes = ascii_uppercase[first_rune : first_rune + 12][:: random.choice((1, -1))]
    by_entry = dict.fromkeys(
        (robot, count) for round_ in zip(*cells, strict=True) for robot, count, _ in round_
    )
    rune_of = dict(zip(by_entry, runes, strict=True))

    def showing(robot: str, count: int, exposure: int) -> Showing:
        stimulus = 12 * half + 3 * list(ROBOTS).index(robot) + _EXPOSURE_COUNTS.index(count) + 1
        sham = random.random() < SHAM_CHANCE
        return Showing(sheet, exposure, stimulus, robot, rune_of[robot, count], sham)

    return _interleave([[showing(*cell) for cell in lane] for lane in cells], random)


def _cells_by_round(lane: str) -> Iterator[tuple[str, int, int]]:
    for cell in lane.split():
        robot = cell.rstrip("0123456789")
        count = int(cell.removeprefix(robot))
        yield from ((robot, count, exposure) for exposure in range(1, count + 1))


def _half_for(context: Context, block: int, of_what: str) -> int:
    """Deals two halves to the two blocks, in random order."""
    return (context.random(f"order of {of_what}").randrange(2) + block) % 2


def _interleave(lanes: list[list[Showing]], random: Random) -> list[Showing]:
    return [showing for round_ in zip(*lanes, strict=True) for showing in random.sample(round_, 4)]
