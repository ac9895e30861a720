"""How the reports name parameters, and the panels in which they draw them."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuewave.analysis.figures import BLUE, GREEN, VERMILION
from cuewave.analysis.robot_fit.models import kind_of

_SYMBOLS = {"beta": "β", "tau": "τ", "eta": "η", "xi": "ξ"}
MEANINGS = {
    "beta": "Outcome sensitivity",
    "tau": "Go bias",
    "eta": "Learning rate",
    "xi": "Lapse rate",
}
LIBRARIES = ("numba", "nutpie")
_PANELS_ACROSS = 4


def symbol(parameter: str) -> str:
    kind, _, valence = parameter.partition("_")
    return f"{_SYMBOLS[kind]} {valence}".strip()


def meaning(parameter: str) -> str:
    return f"{MEANINGS[kind_of(parameter)]} ({symbol(parameter)})"


def colour(parameter: str) -> str:
    return {"win": BLUE, "lose": VERMILION}.get(parameter.partition("_")[2], GREEN)


def listed(items: Sequence[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def number(value: float, places: int = 2) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def with_interval(value: float, lower: float, upper: float, places: int = 2) -> str:
    bounds = f" ({number(lower, places)} to {number(upper, places)})" if lower <= upper else ""
    return number(value, places) + bounds


def panel_rows(parameters: Sequence[str]) -> int:
    return -(-len(parameters) // _PANELS_ACROSS)


def panels(figure: Figure, parameters: Sequence[str]) -> dict[str, Axes]:
    """A titled panel for each parameter."""
    shape = (panel_rows(parameters), min(len(parameters), _PANELS_ACROSS))
    return {
        name: figure.add_subplot(*shape, place, title=symbol(name))
        for place, name in enumerate(parameters, 1)
    }


def sessions_named(sessions: str, names: Mapping[int, str]) -> str:
    """From a table's "1 and 2" to "Day 0 and day 3"."""
    parts = [names[int(part)] if part.isdigit() else part for part in sessions.split(" and ")]
    return listed(parts).capitalize()
