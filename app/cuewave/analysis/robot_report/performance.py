"""The robot report's sections on how people played."""

import numpy as np
import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import BLUE, SKY, VERMILION, WIDTH_IN
from cuewave.analysis.page import Format, Page, listed, number, p_value, with_interval
from cuewave.analysis.robot_report.measures import BANDS, CHANCE, MEASURES
from cuewave.analysis.trials import SessionNames
from cuewave.parts.robot.trial_file import ROBOT_TYPES

# Colour gives the outcome at stake, and the line the right action.
LINES: plots.Lines = {
    "gw": {"color": BLUE, "linestyle": "-", "label": "Go to win"},
    "ngw": {"color": BLUE, "linestyle": "--", "label": "No-go to win"},
    "gal": {"color": VERMILION, "linestyle": "-", "label": "Go to avoid losing"},
    "ngal": {"color": VERMILION, "linestyle": "--", "label": "No-go to avoid losing"},
}
_TYPE_NAMES = {robot: LINES[robot]["label"] for robot in ROBOT_TYPES}
_P_FORMATS: dict[str, Format] = {"Effect size": ".2f", "p": p_value, "p without ties": p_value}

_PILOT_SIZE = 20


def add_curves(page: Page, curves: pd.DataFrame, names: SessionNames) -> None:
    page.section("Learning")
    first = curves[curves["session"] == min(names)]
    last = first[first["exposure"] == first["exposure"].max()].set_index("robot")["mean"]
    ending = listed(
        f"{last[robot]:.0%} of {name.lower()}"
        for robot, name in _TYPE_NAMES.items()
        if robot in last
    )
    reading = (
        "The share of presses at each showing of a robot, averaged over people, with 95% bootstrap "
        "bands. Learning moves solid lines up and dashed lines down; a Pavlovian bias puts blue "
        f"above orange. By the last showing of {names[min(names)].lower()}, people pressed on "
        f"{ending} trials."
    )
    height = 0.7 + 1.8 * plots.rows_for(len(names), 4)
    with page.figure("Learning curves", reading, height) as figure:
        panels = plots.panels(figure, names.values(), 4, sharey=True)
        for axes, session in zip(panels, names, strict=True):
            plots.curves(axes, curves[curves["session"] == session], "robot", LINES)
            axes.set_xlabel("Showing of the robot")
        panels[0].set_ylabel("Share of go responses")
        plots.legend(figure, panels[0])


def add_measures(
    page: Page, measures: pd.DataFrame, tests: pd.DataFrame, names: SessionNames, draws: int
) -> None:
    page.section("The five measures")
    page.text(
        "Each bias is a difference in accuracy: go less no-go trials (go bias), win less lose "
        "trials (valence bias), and go to win and no-go to avoid losing less the other two "
        "(Pavlovian bias). Feedback sensitivity is accuracy after truthful feedback on the same "
        "robot, less accuracy after misleading feedback."
    )
    weakest = tests["p"].fillna(1).groupby(tests["measure"], sort=False).max().rename(in_text)
    reading = (
        "Each dot is a person. Rings are medians, with 95% bootstrap intervals, and the dotted "
        "line is chance or no bias. "
    ) + readings.findings("Measures that differ from it in every session", weakest)
    if tests["n"].min() < _PILOT_SIZE:
        reading += " With so few people this test has little power, and the intervals are rough."
    unit, ticks = plots.session_ticks(names)
    with page.figure("Measures by session", reading) as figure:
        for axes, name in zip(plots.panels(figure, MEASURES.values()), MEASURES, strict=True):
            groups = {
                tick: 100 * measures.loc[measures["session"] == session, name].to_numpy()
                for session, tick in ticks.items()
            }
            summary = tests.loc[tests["measure"] == name, ["median", "lower", "upper"]]
            plots.strips(axes, groups, 100 * summary)
            plots.reference(axes, 100 * CHANCE[name])
            axes.set_xlabel(unit)
        figure.axes[0].set_ylabel("Per cent, or percentage points")
    shown = {
        "Measure": tests["measure"].map(MEASURES),
        "Session": tests["session"].map(names),
        "People": tests["n"],
        "Median, % [95% CI]": with_interval(tests, "median", 100, 1),
    }
    page.table(
        "Tests within sessions",
        pd.DataFrame(shown).join(_test_columns(tests)),
        f"Accuracy is tested against 50% and the rest against 0, by flipping each person’s sign "
        f"{draws:,} times, without correction. The effect size is the median’s distance from that "
        "value over a robust SD (MAD / 0.6745). Report p. “Without ties” leaves out permutations "
        "that equal the result, as the original paper did; medians often tie, so it is too small.",
        _P_FORMATS,
    )


def add_changes(page: Page, title: str, tests: pd.DataFrame, names: SessionNames) -> None:
    if tests.empty:
        return
    timed = (tests["measure"] == "rt").all()
    change = with_interval(tests, "median", *((1000, 0) if timed else (100, 1)))
    shown = {
        "Measure": tests["measure"].map(MEASURES | {"rt": "Response time"}),
        "From": tests["first"].map(names),
        "To": tests["second"].map(names),
        "People": tests["n"],
        f"Median change, {'ms' if timed else 'points'} [95% CI]": change,
    }
    page.table(
        title,
        pd.DataFrame(shown).join(_test_columns(tests)),
        "Among people with both sessions. Each person’s values are shuffled among the sessions, "
        "and p is corrected over each measure’s pairs of sessions by the largest change in each "
        "shuffle. The intervals are not corrected.",
        _P_FORMATS,
    )


def add_bands(page: Page, counts: pd.DataFrame, tests: pd.DataFrame, names: SessionNames) -> None:
    page.section("Performance bands")
    reading = (
        "The share of people near chance, in between, and near ceiling. A task loses its power to "
        "tell people apart as the dark band grows."
    )
    if len(names) > 1:
        p = tests.set_index("robot")["p"].rename(lambda robot: _TYPE_NAMES[robot].lower())
        reading += " " + readings.findings("Trial types whose bands change between sessions", p)
    unit, ticks = plots.session_ticks(names)
    shares = counts.set_index(["robot", "band", "session"])["share"].to_dict()
    with page.figure("Accuracy bands by trial type", reading, 2.3) as figure:
        panels = plots.panels(figure, _TYPE_NAMES.values(), sharey=True)
        for axes, robot in zip(panels, ROBOT_TYPES, strict=True):
            bottom = np.zeros(len(names))
            for band, colour in zip(BANDS, ("#D5D9DE", SKY, BLUE), strict=True):
                share = 100 * np.array([shares.get((robot, band, each), 0) for each in names])
                label = band.capitalize()
                axes.bar(list(ticks.values()), share, 0.75, bottom, color=colour, label=label)
                bottom += share
            axes.set(xlabel=unit, ylim=(0, 100), xlim=(-0.7, len(names) - 0.3))
        panels[0].set_ylabel("People (%)")
        plots.legend(figure, panels[0])
    if len(names) > 1:
        headings = ["Trial type", "χ²", "df", "p", "Smallest expected count"]
        page.table(
            "Band by session",
            tests.assign(robot=tests["robot"].map(_TYPE_NAMES)).set_axis(headings, axis=1),
            "Pearson’s test without correction, as in the original paper. It treats sessions as "
            "independent, and is rough where an expected count is under 5.",
            {"p": p_value, "Smallest expected count": ".1f"},
        )


def add_response_times(
    page: Page, times: pd.DataFrame, changes: pd.DataFrame, names: SessionNames
) -> None:
    page.section("Response times")
    times = times.assign(**{name: 1000 * times[name] for name in ("median", "lower", "upper")})
    fastest, slowest = (number(value, ".0f") for value in times["median"].agg(["min", "max"]))
    reading = (
        "The median over people of each person’s median time to press, with 95% bootstrap "
        f"intervals. Presses on no-go trials are errors. The medians run from {fastest} to "
        f"{slowest} ms."
    )
    unit, ticks = plots.session_ticks(names)
    places = {session: place for place, session in enumerate(names)}
    with page.figure("Response times by trial type", reading, 2.2, 0.7 * WIDTH_IN) as figure:
        axes = figure.subplots()
        for offset, robot in zip((-0.12, -0.04, 0.04, 0.12), ROBOT_TYPES, strict=True):
            rows, style = times[times["robot"] == robot], LINES[robot]
            x = rows["session"].map(places) + offset
            axes.vlines(x, rows["lower"], rows["upper"], style["color"], linewidth=0.8)
            face = "white" if robot.startswith("n") else style["color"]
            axes.plot(x, rows["median"], marker="o", markerfacecolor=face, **style)
        axes.set_xticks(range(len(names)), list(ticks.values()))
        axes.set(xlabel=unit, ylabel="Response time (ms)", xlim=(-0.4, len(names) - 0.6))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=3)
    add_changes(page, "Changes in response time", changes, names)


def _test_columns(tests: pd.DataFrame) -> pd.DataFrame:
    return tests[["effect_size", "p", "p_without_ties"]].set_axis(list(_P_FORMATS), axis=1)


def in_text(measure: str) -> str:
    return MEASURES[measure].lower().replace("pavlov", "Pavlov")
