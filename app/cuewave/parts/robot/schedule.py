"""Which robot comes when, what it wears, and when its feedback misleads."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, pairwise
from random import Random

from cuewave.parts.base import Context, Part
from cuewave.parts.robot.run_sheets import Cell, run_sheet
from cuewave.parts.robot.settings import TYPES, RobotSettings
from cuewave.parts.robot.shows import Valence
from cuewave.parts.robot.symbols import SET_SIZE, Supply, Symbol

PAIRS_OF_SHEETS = 3

# Each type's valence and right action. The order is that of the published stimulus numbers.
ROBOTS: dict[str, tuple[Valence, str]] = {
    "gw": ("win", "go"),
    "ngw": ("win", "no-go"),
    "gal": ("lose", "go"),
    "ngal": ("lose", "no-go"),
}
# The better outcome, then the worse.
POINTS = {"win": (10, 1), "lose": (-1, -10)}


@dataclass
class Showing:
    runsheet: str | None
    exposure: int
    stimulus: int
    robot: str
    rune_set: str
    rune: str
    sham: bool


def supply(settings: RobotSettings, parts: Mapping[str, Part]) -> Supply:
    """Every run sets aside what the study's largest needs, as a person may miss any of them."""
    robots = (part for part in parts.values() if isinstance(part, RobotSettings))
    needs = {part.symbols_needed for part in robots if part.symbols == settings.symbols}
    # A part that needs just one set allows no more runs than sets, and then none is shared. Leaving
    # it out keeps the symbols of a stored study that defines such a part without using it.
    return Supply(settings.symbols, max(needs - {SET_SIZE} | {settings.symbols_needed}))


def draw_block(settings: RobotSettings, context: Context, block: int) -> list[Showing]:
    random = context.random(f"block {block}")
    lanes = (_standard_lanes if settings.standard else _modified_lanes)(
        settings, context, block, random
    )
    rounds = zip(*lanes, strict=True)
    showings = [showing for round_ in rounds for showing in random.sample(round_, len(lanes))]
    return showings[: settings.block_length]


def _standard_lanes(
    settings: RobotSettings, context: Context, block: int, random: Random
) -> list[list[Showing]]:
    symbols = random.sample(_symbols(settings, context, block), settings.robots)
    first = settings.robots * (block - 1) + 1
    return [
        [
            Showing(None, exposure, stimulus, robot, *symbol, sham)
            for exposure, sham in enumerate(_one_sham_a_run(settings, random), 1)
        ]
        for stimulus, (symbol, robot) in enumerate(zip(symbols, cycle(ROBOTS)), first)
    ]


def _one_sham_a_run(settings: RobotSettings, random: Random) -> list[bool]:
    """A robot's showings fall into runs that are as nearly equal as can be."""
    showings, shams = settings.showing_counts[0], settings.shams_per_robot
    starts = [showings * run // shams for run in range(shams)]
    places = {random.randrange(start, end) for start, end in pairwise([*starts, showings])}
    return [index in places for index in range(showings)]


def _modified_lanes(
    settings: RobotSettings, context: Context, block: int, random: Random
) -> list[list[Showing]]:
    place, batches = _place_in_pairs(context, block, "sheets"), settings.robots // TYPES
    pair = (context.wave - 1 + place // 2) % PAIRS_OF_SHEETS + 1
    sheet = run_sheet(f"{pair}{'ab'[place % 2]}", batches)
    counts = sorted(settings.showing_counts * (batches // len(settings.showing_counts)))
    lanes = [
        [(cell, exposure) for cell in lane for exposure in range(1, counts[cell.rank] + 1)]
        for lane in random.sample(sheet.lanes, TYPES)
    ]

    symbols = _symbols(settings, context, block)[:: random.choice((1, -1))]
    by_entry = dict.fromkeys(cell for round_ in zip(*lanes, strict=True) for cell, _ in round_)
    symbol_of = dict(zip(by_entry, symbols, strict=True))

    def showings(lane: list[tuple[Cell, int]]) -> Iterator[Showing]:
        for cell, exposure in lane:
            number = settings.robots * place + batches * list(ROBOTS).index(cell.robot) + cell.rank
            sham = random.random() < settings.sham_share
            yield Showing(sheet.name, exposure, number + 1, cell.robot, *symbol_of[cell], sham)

    return [list(showings(lane)) for lane in lanes]


def _symbols(settings: RobotSettings, context: Context, block: int) -> list[Symbol]:
    place = _place_in_pairs(context, block, "symbols")
    # The last of an odd number of blocks has nothing to change places with.
    first = min(settings.robots * place, settings.symbols_needed - settings.robots)
    return supply(settings, context.parts).for_run(context)[first : first + settings.robots]


def _place_in_pairs(context: Context, block: int, of_what: str) -> int:
    """From 0. Blocks go in pairs, and a toss says which of each pair gets the first half."""
    return (block - 1) // 2 * 2 + (context.random(f"order of {of_what}").randrange(2) + block) % 2
