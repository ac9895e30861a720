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
REWARDS = {"immediate": VERMILION, "delayed": BLUE}
_CONTRASTS = {
    "action": "Go less no-go trials",
    "reward": "Immediate less delayed",
    "reward_in_go": "Immediate less delayed, go trials",
    "reward_in_no_go": "Immediate less delayed, no-go trials",
}
_TRENDS = {
    "reward_by_action": "Immediate less delayed: go less no-go trials",
    "block": "Change per block",
    "block_in_go": "Change per block, go trials",
    "block_in_no_go": "Change per block, no-go trials",
    "reward_by_block": "Change per block: immediate less delayed",
    "reward_by_block_in_go": "Change per block: immediate less delayed, go trials",
}
_SCALES = {"points": 100, "ms": 1000, None: 1}


def gem_measures(trials: Trials) -> pd.DataFrame:
    """A row for each subject and session, as proportions but for `rt`, a median in seconds."""
    scored = trials.scored
    people = scored.groupby(SESSION)
    rates = by_condition(scored, "choice", "mean")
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
    rates = by_condition(scored, "choice", "mean")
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
            + _reward_finding(found.loc["reward"])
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
    by_reward = _add_rewards(page, trials, tests, resampler)
    add_tests(page, "Differences in go rate", tests, names, "points")
    page.text("These tests are of raw shares. For the paper’s own: cuewave fit gem --model mixed.")
    return {
        "learning-curves": curves,
        "go-rates": summary,
        "go-rates-by-reward": by_reward,
        "go-rate-tests": tests,
    }


def _add_rewards(
    page: Page, trials: Trials, tests: pd.DataFrame, resampler: Resampler
) -> pd.DataFrame:
    """The paper's Figure 3C."""
    rates = trials.scored.groupby(["session", "reward", "subject"])["choice"].mean()
    summary = resampler.means(rates)
    for session in trials.sessions:
        means = summary[summary["session"] == session].set_index("reward").reindex(list(REWARDS))
        people = rates.loc[[session]].unstack("reward").reindex(columns=list(REWARDS))
        now, later = (readings.written(row, "mean", 1, 100) for _, row in means.iterrows())
        test = tests[tests["session"] == session].set_index("contrast").loc["reward"]
        reading = (
            "Each dot is a person’s share of presses over go and no-go trials together, under the "
            f"mean and its 95% bootstrap interval: {now}% for the immediate reward, and {later}% "
            "for the delayed. These are the same people, so go by the difference and not by "
            "whether the intervals overlap. "
        ) + _reward_finding(test)
        with page.figure(trials.titled("Go rates by reward", session), reading, 2.3, 3) as figure:
            axes = figure.subplots()
            groups = {reward.capitalize(): people[reward].to_numpy() for reward in REWARDS}
            plots.strips(axes, groups, means, "mean", REWARDS.values())
            plots.reference(axes, 0.5)
            axes.set(ylabel="Share of go responses", ylim=(-0.02, 1.02))
    return summary


def _reward_finding(test: readings.Estimate) -> str:
    return _finding(
        test,
        "The go rate for immediate less delayed rewards",
        "points",
        "So people pressed more for the immediate reward.",
        "So people pressed more for the delayed reward.",
    )


def add_response_times(page: Page, trials: Trials, resampler: Resampler) -> dict[str, pd.DataFrame]:
    if trials.scored["rt"].isna().all():
        return {}
    page.section("Response times")
    times, names = by_condition(trials.scored, "rt", "median"), trials.sessions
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
    presses = trials.scored.dropna(subset="rt")
    medians = presses.groupby(["session", "condition", "block", "subject"])["rt"].median()
    blocks = resampler.means(medians)
    trends = _each_column(_trends(presses, times), "contrast", resampler)
    for session in sorted(set(blocks["session"])):
        own = (table[table["session"] == session] for table in (blocks, trends))
        _add_blocks(page, trials.titled("Response times by block", session), *own)
    tests = pd.concat([tests, trends]).sort_values("session", kind="stable", ignore_index=True)
    add_tests(page, "Differences in response time", tests, names, "ms")
    page.text("For a mixed model of every press: cuewave fit gem --model mixed-rt.")
    return {
        "response-times": summary,
        "response-times-by-block": blocks,
        "response-time-tests": tests,
    }


def _trends(presses: pd.DataFrame, times: pd.DataFrame) -> pd.DataFrame:
    """Each person's reward by action interaction, and least-squares slopes of time on block."""
    keys = [*SESSION, "condition"]
    block = presses["block"] - presses.groupby(keys)["block"].transform("mean")
    products = presses[keys].assign(across=block * presses["rt"], along=block**2)
    across, along = (by_condition(products, column, "sum") for column in ("across", "along"))
    slopes = across / along.where(along > 0)
    level, change = contrasts_of(times), contrasts_of(slopes)
    go, no_go = (
        slopes[list(pair)].mean(axis=1, skipna=False)
        for pair in (GEM_CONDITIONS[:2], GEM_CONDITIONS[2:])
    )
    interaction = level["reward_in_go"] - level["reward_in_no_go"]
    found = interaction, (go + no_go) / 2, go, no_go, change["reward"], change["reward_in_go"]
    return pd.DataFrame(dict(zip(_TRENDS, found, strict=True)))


def _add_blocks(page: Page, title: str, blocks: pd.DataFrame, trends: pd.DataFrame) -> None:
    found = trends.set_index("contrast")
    interactions = {
        "reward_by_action": "between go and no-go trials",
        "reward_by_block": "from block to block",
    }
    sizes = (
        f"{where} by {readings.written(found.loc[name], 'mean', 1, 1000, 'ms')}"
        for name, where in interactions.items()
    )
    reading = (
        "The mean of people’s median times to press, with 95% bootstrap bands. Only those who "
        "pressed count, so the no-go lines rest on fewer people as errors grow rare. "
        + _finding(
            found.loc["block_in_go"],
            "The change per block in the time of correct presses",
            "ms",
            "So people slowed down.",
            "So people sped up.",
        )
        + f" The reward’s effect on time differs {', and '.join(sizes)}. "
        + readings.findings(
            "Of these two, clear of chance", found["p"][list(interactions)].rename(interactions)
        )
    )
    with page.figure(title, reading, 2.3, 5) as figure:
        draw_blocks(figure.subplots(), blocks, "s")


def draw_blocks(axes: Axes, blocks: pd.DataFrame, unit: str | None) -> None:
    """Response times in `unit` or, without one, go rates."""
    plots.curves(axes, blocks, "condition", LINES, "block", shares=not unit)
    axes.set(xlabel="Block", ylabel=f"Response time ({unit})" if unit else "Share of go responses")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def by_condition(scored: pd.DataFrame, column: str, statistic: str) -> pd.DataFrame:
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
    means = _each_column(cells, "condition", resampler).drop(columns="p")
    return means, _each_column(contrasts_of(cells), "contrast", resampler)


def _each_column(table: pd.DataFrame, key: str, resampler: Resampler) -> pd.DataFrame:
    return pd.DataFrame(
        {"session": session, key: name} | resampler.mean_test(people[name].to_numpy())
        for session, people in table.groupby("session")
        for name in table.columns
    )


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
        "Contrast": tests["contrast"].replace(_CONTRASTS | _TRENDS),
        "People": tests["n"],
        f"{heading} [95% CI]": with_interval(tests, "mean", _SCALES[unit], 1),
        "p": tests["p"],
    }
    note = f"{among}p is from flipping each person’s sign, without correction."
    page.table(title, pd.DataFrame(shown), note, {"p": p_value})


def _finding(test: readings.Estimate, what: str, unit: str, above: str, below: str) -> str:
    value = readings.written(test, "mean", 1, _SCALES[unit], unit)
    return f"{what} is {value}. {readings.verdict(test, above, below)}"
