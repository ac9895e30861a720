"""Whether the immediacy bias goes with how accurate a person is."""

import pandas as pd
from matplotlib.axes import Axes

from cuewave.analysis import plots, readings
from cuewave.analysis.page import Page
from cuewave.analysis.resampling import Resampler, Values
from cuewave.analysis.results import Tables
from cuewave.analysis.trials import Trials

LARGER = "So the more accurate people leaned more towards the immediate reward."
SMALLER = "So the more accurate people leaned less towards the immediate reward."


def add_accuracy(
    page: Page, trials: Trials, measures: pd.DataFrame, resampler: Resampler
) -> Tables:
    page.section("Accuracy and the bias")
    rows = []
    for session in trials.sessions:
        people = measures[measures["session"] == session]
        accuracy, bias = people[["accuracy", "immediacy_bias"]].to_numpy().T
        link = resampler.correlation(accuracy, bias)
        rows.append({"session": session} | link)
        reading = (
            "Each dot is a person. Spearman’s ρ between accuracy and the immediacy bias (go rate "
            f"for immediate less delayed rewards) is {readings.written(link, 'rho')}. "
            f"{readings.verdict(link, LARGER, SMALLER)} A bias causes errors, so a very accurate "
            "person can’t have a large one: a link need not mean that accuracy changes the bias."
        )
        with page.figure(trials.titled("The bias by accuracy", session), reading, 2.3, 4) as figure:
            draw_by_accuracy(
                figure.subplots(), 100 * accuracy, 100 * bias, "Immediacy bias (points)"
            )
    page.text("For accuracy inside the paper’s model: cuewave fit gem --model mixed-accuracy.")
    return {"accuracy-and-bias": pd.DataFrame(rows)}


def draw_by_accuracy(axes: Axes, accuracy: Values, bias: Values, label: str) -> None:
    axes.plot(accuracy, bias, "o", markersize=2.8, alpha=0.5, mew=0)
    plots.reference(axes, 0)
    axes.set(xlabel="Accuracy (%)", ylabel=label)
