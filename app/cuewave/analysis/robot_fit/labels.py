"""How the reports name parameters, and the panels in which they draw them."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuewave.analysis import plots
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
    """Of a parameter, or of a difference such as "tau_win - tau_lose"."""
    symbols = " − ".join(map(symbol, parameter.split(" - ")))
    what = "Pavlovian bias" if parameter == "tau_win - tau_lose" else MEANINGS[kind_of(parameter)]
    return f"{what} ({symbols})"


def colour(parameter: str) -> str:
    return {"win": BLUE, "lose": VERMILION}.get(parameter.partition("_")[2], GREEN)


def height_in(parameters: Sequence[str], each: float) -> float:
    """Of a figure of `panels`."""
    return 0.35 + each * plots.rows_for(len(parameters), _PANELS_ACROSS)


def panels(figure: Figure, parameters: Sequence[str]) -> dict[str, Axes]:
    """A titled panel for each parameter."""
    axes = plots.panels(figure, map(symbol, parameters), _PANELS_ACROSS)
    return dict(zip(parameters, axes, strict=True))
