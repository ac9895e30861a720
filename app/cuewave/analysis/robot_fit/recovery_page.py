"""The report of `cuewave recover robot`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import INK
from cuewave.analysis.page import Page, number
from cuewave.analysis.results import Tables
from cuewave.analysis.robot_fit import labels, loo
from cuewave.analysis.robot_fit.interface import Model
from cuewave.analysis.robot_fit.tally import Tally
from cuewave.analysis.trials import counted


def recovery_page(
    tables: Tables, models: Sequence[Model], origin: str, tally: Tally, task: str
) -> Page:
    title = f"{task or 'Robot task'}: recovery"
    page = Page(title, tally.seed, None, tally.failures(), labels.LIBRARIES)
    diagnostics = tables["diagnostics"]
    people, trials = (int(diagnostics[column].iloc[0]) for column in ("people", "trials"))
    repeats = int(diagnostics["repeat"].max())
    page.section("What was simulated")
    page.text(
        f"{counted(people, 'person')} played {trials / people:,.0f} trials each of this design, "
        f"in {counted(repeats, 'simulated sample')} from each model. Their parameters were drawn "
        f"from {origin}. They follow the model exactly and real people do not, so expect the "
        "design to do somewhat less well in use."
    )
    if "model-recovery" in tables:
        _add_models(page, tables["model-recovery"], repeats)
    for model in reversed(models):
        own = {key: table[table["model"] == model.name] for key, table in tables.items()}
        _add_parameters(page, model, own)
    if "model-recovery" not in tables:
        page.section("Model recovery")
        page.text("To see whether models can be told apart, name several with --model.")
    tally.add_sampling(page)
    return page


def _add_parameters(page: Page, model: Model, tables: Tables) -> None:
    page.section(f"Parameters of {model.name}")
    recovery, subjects = tables["recovery"].set_index("parameter"), tables["subjects"]
    # Fisher's interval.
    centre = np.arctanh(recovery["r"].clip(-0.9999, 0.9999))
    half = 1.96 / np.sqrt(max(len(subjects) / len(recovery) - 3, 1e-9))
    bounds = pd.DataFrame({"lower": np.tanh(centre - half), "upper": np.tanh(centre + half)})
    reading = (
        "Each dot is a simulated person. Estimates are drawn towards the group where the trials "
        "say little, which flattens the cloud. To study individual differences, the correlation "
        f"with the truth should reach {readings.ACCEPTABLE}. "
    ) + readings.standing_against(readings.ACCEPTABLE, bounds.rename(model.short))
    height = labels.height_in(model.reported, 1.8)
    width = min(7.2, 0.4 + 1.9 * len(model.reported))
    title = f"True and recovered parameters of {model.name}"
    with page.figure(title, reading, height, width) as figure:
        for name, axes in labels.panels(figure, model).items():
            one = subjects[subjects["parameter"] == name]
            plots.agreement(axes, one["true"].to_numpy(), one["mean"].to_numpy())
            axes.text(0.05, 0.9, f"r = {number(recovery['r'][name])}", transform=axes.transAxes)
        figure.supxlabel("True value")
        figure.supylabel("Posterior mean")

    group = tables["group"]
    group = group.assign(held=group["true"].between(group["lower"], group["upper"]))
    by_name = group.groupby("parameter", sort=False)
    shown = pd.DataFrame(
        {
            "Parameter": recovery.index.map(model.short),
            "r": recovery["r"],
            "ρ": recovery["rho"],
            "Bias": recovery["bias"],
            "RMSE": recovery["rmse"],
            "Coverage": recovery["coverage"],
            "Group: true": by_name["true"].mean(),
            "Recovered": by_name["mean"].mean(),
            "Posterior SD": by_name["sd"].mean(),
        }
    )
    page.table(
        f"Recovery of {model.name}",
        shown,
        "Coverage is the share of people whose 95% interval holds their true value. The group's "
        f"interval held its true value in {group['held'].sum()} of {len(group)} cases.",
        {"r": "z.2f", "ρ": "z.2f", "Coverage": ".0%"},
    )

    if len(model.parameters) == 1:
        return
    confusion = tables["confusion"]
    others = confusion[confusion["true"] != confusion["recovered"]]
    worst = others.sort_values("r", key=abs, ascending=False).iloc[0]
    reading = (
        "True values are independent, so a correlation off the diagonal is chance, or one "
        f"parameter mistaken for another. The largest is {number(worst['r'])}, between true "
        f"{model.symbol(worst['true'])} and recovered {model.symbol(worst['recovered'])}."
    )
    side = 1.3 + 0.33 * len(model.parameters)
    with page.figure(f"Trade-offs in {model.name}", reading, side, side + 0.6) as figure:
        axes = figure.subplots()
        _heat_map(
            axes, confusion["r"], [model.symbol(name) for name in model.parameters], signed=True
        )
        axes.set(xlabel="Recovered", ylabel="True")


def _add_models(page: Page, recovery: pd.DataFrame, repeats: int) -> None:
    page.section("Model recovery")
    names = list(recovery["model"].unique())
    right = recovery[recovery["model"] == recovery["simulated"]]
    total = repeats * len(names)
    reading = (
        "Each row gives the share of one model's simulated samples for which each model was "
        f"chosen. The true model had the best LOO in {round(right['best'].mean() * total)} of "
        f"{total} samples. A larger model holds a smaller one and often wins by a hair, so the "
        f"right panel takes the simplest within {loo.CLEAR_DIFFERENCE} standard errors of the "
        f"best: that was the true one in "
        f"{round(right['simplest'].mean() * total)} of {total}."
        + (" One sample from each model is a rough guide: add --repeats." if repeats == 1 else "")
    )
    side = 1.3 + 0.3 * len(names)
    with page.figure("Which model is chosen", reading, side, min(7.2, 2 * side + 0.8)) as figure:
        rules = {"best": "Best LOO", "simplest": "Simplest not clearly worse"}
        for axes, (rule, title) in zip(figure.subplots(1, 2), rules.items(), strict=True):
            _heat_map(axes, recovery[rule], names, signed=False)
            axes.set(title=title, xlabel="Chosen", ylabel="Simulated")


def _heat_map(axes: Axes, cells: "pd.Series[float]", names: Sequence[str], signed: bool) -> None:
    """`cells` runs row by row."""
    grid, places = cells.to_numpy().reshape(len(names), -1), np.arange(len(names))
    colours = "RdBu" if signed else "Blues"
    axes.pcolormesh(places, places, grid, cmap=colours, vmin=-int(signed), vmax=1, ec="w", lw=0.5)
    for (row, column), value in np.ndenumerate(grid):
        text = number(float(value)) if signed else f"{value:.0%}"
        ink = "white" if abs(value) > 0.6 else INK
        axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=7)
    axes.set_xticks(places, names)
    axes.set_yticks(places, names)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
