"""The gem report's sections on the task itself: go rates and response times."""

import pandas as pd
from matplotlib.axes import Axes

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import BLUE, VERMILION
from cuewave.analysis.page import Page, p_value, with_interval
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.trials import SESSION, SessionNames, Trials
from cuewave.core.csvfile import plain_name
from cuewave.parts.gem.trial_file import GEM_CONDITIONS

# Colour gives the outcome at stake, and the line the right action.
LINES: plots.Lines = {
    "go, immediate": {"color": VERMILION, "linestyle": "-", "label": "Go, immediate"},
    "go, delayed": {"color": BLUE, "linestyle": "-", "label": "Go, delayed"},
    "no-go, immediate": {"color": VERMILION, "linestyle": "--", "label": "No-go, immediate"},
    "no-go, delayed": {"color": BLUE, "linestyle": "--", "label": "No-go, delayed"},
}
_CONTRASTS = {
    "action": "Go less no-go trials",
    "reward": "Immediate less delayed",
    "reward_in_go": "Immediate less delayed, go trials",
    "reward_in_no_go": "Immediate less delayed, no-go trials",
}
_SCALES = {"points": 100, "ms": 1000, None: 1}


def gem_measures(trials: Trials) -> pd.DataFrame:
    """A row for each subject and session, as proportions but for `rt`, a median in seconds."""
    scored = trials.scored
    people = scored.groupby(SESSION)
    rates = _by_condition(scored, "choice", "mean")
    measures = pd.DataFrame(
        {
            "accuracy": people["accuracy"].mean(),
            "go_rate": people["choice"].mean(),
            "immediacy_bias": contrasts_of(rates)["reward"],
            "rt": people["rt"].median(),
        }
    )
    return measures.join(rates.rename(columns=lambda c: f"go_rate_{plain_name(c)}")).reset_index()


def add_go_rates(page: Page, trials: Trials, resampler: Resampler) -> dict[str, pd.DataFrame]:
    page.section("Go rates")
    scored, names = trials.scored, trials.sessions
    curves = resampler.means(
        scored.groupby(["session", "condition", "exposure", "subject"])["choice"].mean()
    )
    rates = _by_condition(scored, "choice", "mean")
    summary, tests = _summaries(rates, resampler)
    for session in names:
        found = tests[tests["session"] == session].set_index("contrast")
        reading = (
            "Left: the share of presses at each showing of a gem, averaged over people, with 95% "
            "bootstrap bands. Right: each person’s share, under the mean and its interval. An "
            "intertemporal Pavlovian bias puts orange above blue. "
            + _finding(
                found.loc["action"],
                "The go rate on go less no-go trials",
                "points",
                "So people learned when to press.",
                "So people pressed more when they should not have.",
            )
            + " "
            + _finding(
                found.loc["reward"],
                "The go rate for immediate less delayed rewards",
                "points",
                "So people pressed more for the immediate reward.",
                "So people pressed more for the delayed reward.",
            )
        )
        with page.figure(trials.titled("Go rates by condition", session), reading, 2.7) as figure:
            left, right = figure.subplots(1, 2, width_ratios=[3, 2], sharey=True)
            plots.curves(left, curves[curves["session"] == session], "condition", LINES)
            left.set(
                xlabel="Showing of the gem", ylabel="Share of go responses", ylim=(-0.02, 1.02)
            )
            plots.legend(figure, left)
            people = rates.query("session == @session")
            condition_strips(right, people, summary[summary["session"] == session])
    add_tests(page, "Differences in go rate", tests, names, "points")
    page.text("These tests are of raw shares. For the paper’s own: cuewave fit gem --model mixed.")
    return {"learning-curves": curves, "go-rates": summary, "go-rate-tests": tests}


def add_response_times(page: Page, trials: Trials, resampler: Resampler) -> dict[str, pd.DataFrame]:
    if trials.scored["rt"].isna().all():
        return {}
    page.section("Response times")
    times, names = _by_condition(trials.scored, "rt", "median"), trials.sessions
    summary, tests = _summaries(times, resampler)
    for session in names:
        found = tests[tests["session"] == session].set_index("contrast")
        reading = (
            "Each dot is a person’s median time to press, under the mean and its 95% bootstrap "
            "interval. Presses on no-go trials are errors. "
        ) + _finding(
            found.loc["reward_in_go"],
            "The time of correct presses for immediate less delayed rewards",
            "ms",
            "So people were slower for the immediate reward.",
            "So people were faster for the immediate reward.",
        )
        title = trials.titled("Response times by condition", session)
        with page.figure(title, reading, 2.2, 4) as figure:
            axes = figure.subplots()
            people = times.query("session == @session")
            condition_strips(axes, people, summary[summary["session"] == session])
            axes.set_ylabel("Response time (s)")
    add_tests(page, "Differences in response time", tests, names, "ms")
    return {"response-times": summary, "response-time-tests": tests}


def _by_condition(scored: pd.DataFrame, column: str, statistic: str) -> pd.DataFrame:
    cells = scored.groupby([*SESSION, "condition"])[column].agg(statistic).unstack()
    return cells.reindex(columns=pd.Index(GEM_CONDITIONS, name="condition"))


def contrasts_of(cells: pd.DataFrame) -> pd.DataFrame:
    go_now, go_later, wait_now, wait_later = (cells[condition] for condition in GEM_CONDITIONS)
    differences = (
        (go_now + go_later - wait_now - wait_later) / 2,
        (go_now - go_later + wait_now - wait_later) / 2,
        go_now - go_later,
        wait_now - wait_later,
    )
    return pd.DataFrame(dict(zip(_CONTRASTS, differences, strict=True)))


def _summaries(cells: pd.DataFrame, resampler: Resampler) -> tuple[pd.DataFrame, pd.DataFrame]:
    def each_column(table: pd.DataFrame, key: str) -> pd.DataFrame:
        return pd.DataFrame(
            {"session": session, key: name} | resampler.mean_test(people[name].to_numpy())
            for session, people in table.groupby("session")
            for name in table.columns
        )

    means = each_column(cells, "condition").drop(columns="p")
    return means, each_column(contrasts_of(cells), "contrast")


def condition_strips(axes: Axes, people: pd.DataFrame, summary: pd.DataFrame) -> None:
    """The columns of `people` and the rows of `summary` are the four conditions, in order."""
    labels = [line["label"].replace(", ", "\n") for line in LINES.values()]
    groups = dict(zip(labels, people.to_numpy().T, strict=True))
    plots.strips(axes, groups, summary, "mean", [line["color"] for line in LINES.values()])


def add_tests(
    page: Page, title: str, tests: pd.DataFrame, names: SessionNames, unit: str | None = None
) -> None:
    """With a `unit`, they are contrasts between the conditions. Without, they are of ratings."""
    heading = f"Mean, {unit}" if unit else "Mean"
    among = "Among people with a value in each condition. " if unit else ""
    shown = {
        "Session": tests["session"].map(names),
        "Contrast": tests["contrast"].replace(_CONTRASTS),
        "People": tests["n"],
        f"{heading} [95% CI]": with_interval(tests, "mean", _SCALES[unit], 1),
        "p": tests["p"],
    }
    note = f"{among}p is from flipping each person’s sign, without correction."
    page.table(title, pd.DataFrame(shown), note, {"p": p_value})


def _finding(test: readings.Estimate, what: str, unit: str, above: str, below: str) -> str:
    value = readings.written(test, "mean", 1, _SCALES[unit], unit)
    return f"{what} is {value}. {readings.verdict(test, above, below)}"
