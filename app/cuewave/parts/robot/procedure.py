"""The robot task as a study sets it, and how that differs from the paper, for its Methods."""

from collections.abc import Callable, Iterator

from cuewave.core.formats import listed
from cuewave.core.money import format_amount
from cuewave.core.words import count_of
from cuewave.parts.base import Outline, Procedure
from cuewave.parts.robot.run_sheets import PUBLISHED_BATCHES
from cuewave.parts.robot.schedule import PAIRS_OF_SHEETS
from cuewave.parts.robot.settings import TYPES, RobotSettings
from cuewave.parts.robot.symbols import SET_SIZE, SETS

_SYMBOLS = {
    "abstract": "cuewave's abstract symbols, which are matched in ink and complexity",
    "pictures": "cuewave's pictures of everyday things",
}


def procedure(settings: RobotSettings, outline: Outline) -> Procedure:
    summary = (
        f"The {settings.variant} robot task of Zorowitz, Karni, Paredes, Daw and Niv "
        f"(doi:10.5334/cpsy.127, Experiment {1 if settings.standard else 2}), with "
        f"{settings.trials:,} trials in {count_of(settings.blocks, 'block', 'blocks')}. A "
        f"{'whole ' * _is_cut_short(settings)}block had {settings.robots} robots, each shown "
        f"{_showings(settings)} times. Feedback misled {_shams(settings)}."
    )
    departures = (_changed(settings, outline.currency), _built_in(settings, outline))
    return Procedure(summary, [each for some in departures for each in some])


def _is_cut_short(settings: RobotSettings) -> bool:
    return settings.rounds not in (None, settings.whole_rounds)


def _showings(settings: RobotSettings) -> str:
    return listed(settings.showing_counts).replace(" and ", " or ")


def _shams(settings: RobotSettings) -> str:
    if not settings.sham_share:
        return "on no trial"
    if settings.standard:
        return f"on {settings.shams_per_robot} of each robot's {_showings(settings)} showings"
    return f"with a chance of {100 * settings.sham_share:g}% on each trial"


def _changed(settings: RobotSettings, currency: str) -> Iterator[str]:
    paper = type(settings)(type=settings.type, variant=settings.variant)
    numbers: dict[str, Callable[[RobotSettings], object]] = {
        "Blocks": lambda each: each.blocks,
        "Robots in a block": lambda each: each.robots,
        "Showings of each robot": _showings,
        "Misleading feedback": lambda each: f"{100 * each.sham_share:g}%",
        "Trials in a session": lambda each: f"{each.trials:,}",
        "Breaks": lambda each: each.blocks * (len(each.breaks) + 1) - 1,
        "Response window": lambda each: f"{each.timing.window:,} ms",
        "Time that points were shown": lambda each: f"{each.timing.feedback:,} ms",
    }
    if settings.practice and not settings.standard:
        numbers["Most practice trials"] = lambda each: each.practice_cap
    for label, value in numbers.items():
        if value(settings) != value(paper):
            yield f"{label}: {value(settings)}, where the original has {value(paper)}."
    if _is_cut_short(settings):
        yield (
            f"Each block stopped after {settings.rounds} of its {settings.whole_rounds} rounds, "
            "so not every showing took place."
        )
    if (settings.bonus, currency) != (paper.bonus, "USD"):
        ours, theirs = format_amount(settings.bonus, currency), format_amount(paper.bonus, "USD")
        yield f"Largest bonus: {ours}, where the original has {theirs}."
    if not settings.practice:
        yield "There was no practice."


def _built_in(settings: RobotSettings, outline: Outline) -> Iterator[str]:
    sets = SETS[settings.symbols]
    yield (
        f"Robots wore {_SYMBOLS[settings.symbols]} (sets {sets[0]} to {sets[-1]}, of {SET_SIZE} "
        f"each), where the original has {'runes' if settings.standard else 'three alphabets'}."
    )
    yield "The art and instructions were cuewave's, and a star or a triangle came with the light."
    if settings.quiz_attempts:
        tries = count_of(settings.quiz_attempts, "try", "tries")
        yield f"People had {tries} at the quiz, and neither it nor practice could end a session."
    else:
        yield "There was no quiz."
    if not settings.standard:
        yield from _run_sheets(settings, outline)
        return
    yield (
        "As in the task that the authors ran, though not in their text, robots were approved or "
        "rejected, one light was yellow, and the share of misleading feedback was exact."
    )
    if settings.blocks > 1 and settings.sham_share:
        yield "Each block drew its own misleading trials, where the authors' second repeated them."


def _run_sheets(settings: RobotSettings, outline: Outline) -> Iterator[str]:
    if settings.robots != TYPES * PUBLISHED_BATCHES:
        yield "The run sheets were cuewave's own, made by the authors' rules for mixing robots."
    if settings.blocks > 2 or any(outline.name in wave for wave in outline.waves[PAIRS_OF_SHEETS:]):
        yield "Further blocks and visits went round the six run sheets, with new symbols."
    yield "A run sheet's lanes were shuffled before symbols were dealt."
