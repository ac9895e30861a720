"""The panels in which the reports draw parameters."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuewave.analysis import plots
from cuewave.analysis.figures import BLUE, GREEN, VERMILION
from cuewave.analysis.robot_fit.interface import Model

LIBRARIES = ("numba", "nutpie")
_PANELS_ACROSS = 4


def colour(parameter: str) -> str:
    return {"win": BLUE, "lose": VERMILION}.get(parameter.partition("_")[2], GREEN)


def height_in(parameters: Sequence[str], each: float) -> float:
    """Of a figure of `panels`."""
    return 0.35 + each * plots.rows_for(len(parameters), _PANELS_ACROSS)


def panels(figure: Figure, model: Model) -> dict[str, Axes]:
    """A titled panel for each parameter and contrast."""
    axes = plots.panels(figure, map(model.short, model.reported), _PANELS_ACROSS)
    return dict(zip(model.reported, axes, strict=True))
