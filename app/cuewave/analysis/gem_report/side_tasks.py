"""The gem report's sections on ratings, queries, attention checks and practice."""

import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.companions import Sources, read_companion
from cuewave.analysis.gem_report.choices import REWARDS, add_tests, condition_strips, contrasts_of
from cuewave.analysis.page import Page, with_interval
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.results import Tables
from cuewave.analysis.trials import SESSION, Trials
from cuewave.core.csvfile import Sheet
from cuewave.core.identifiers import matching_form
from cuewave.parts.gem.trial_file import GEM_CONDITIONS

_TIMES = ("before", "after")
_CHECKS = {
    "query": "Queries answered rightly, %",
    "attention": "Attention checks passed, %",
    "practice": "Practice loops played",
}


def add_ratings(page: Page, ratings: Sources, trials: Trials, resampler: Resampler) -> Tables:
    page.section("Ratings")
    rows = read_companion(ratings, trials, "ratings", _ratings)
    wide = rows if rows.empty else _by_person(rows, trials)
    if wide.isna().all(axis=None):
        page.text("There are no ratings of the rewards or gems. Give them with --ratings.")
        return {}
    before, after = (
        pd.DataFrame({c: wide[f"{c}, {time}"] for c in GEM_CONDITIONS}) for time in _TIMES
    )
    at_first, change = contrasts_of(before), contrasts_of(after - before)
    contrasts = {
        "Rewards: immediate less delayed": wide["immediate"] - wide["delayed"],
        "Gems before the task: immediate less delayed": at_first["reward"],
        "Gems before the task: go less no-go": at_first["action"],
        "Change in gems: immediate less delayed": change["reward"],
        "Change in gems: go less no-go": change["action"],
    }
    means, tests = (
        pd.DataFrame(
            {"session": session, key: name} | resampler.mean_test(people.to_numpy())
            for name, values in columns.items()
            for session, people in values.groupby("session")
        )
        for key, columns in (("rated", dict(wide)), ("contrast", contrasts))
    )
    for session in sorted(set(means["session"])):
        people = wide[wide.index.get_level_values("session") == session]
        summary = means[means["session"] == session].set_index("rated")
        p = tests[tests["session"] == session].set_index("contrast")["p"].rename("“{}”".format)
        _draw_ratings(page, trials.titled("Attractiveness", session), people, summary, p)
    add_tests(page, "Differences in ratings", tests, trials.sessions)
    return {"rating-means": means.drop(columns="p"), "rating-tests": tests}


def _ratings(sheet: Sheet) -> pd.DataFrame:
    sheet.require("instrument", "item", "value")
    labels = {name: sheet.text(name).str.lower() for name in ("instrument", "item")}
    return pd.DataFrame(labels).assign(value=sheet.numbers("value", blank=True))


def _by_person(rows: pd.DataFrame, trials: Trials) -> pd.DataFrame:
    """A column for each reward, and for each condition's gem before and after the task."""
    gems = trials.frame[[*SESSION, "stimulus", "condition"]].drop_duplicates([*SESSION, "stimulus"])
    rows = rows.merge(gems.rename(columns={"stimulus": "item"}), how="left")
    gem = rows["condition"] + ", " + rows["instrument"].str.replace(r".*-", "", regex=True)
    rated = rows["item"].where(rows["item"].isin(REWARDS), gem)
    wide = rows.assign(rated=rated).groupby([*SESSION, "rated"])["value"].mean().unstack()
    return wide.reindex(columns=[*REWARDS, *(f"{c}, {t}" for t in _TIMES for c in GEM_CONDITIONS)])


def _draw_ratings(
    page: Page, title: str, people: pd.DataFrame, summary: pd.DataFrame, p: "pd.Series[float]"
) -> None:
    reading = (
        "Each dot is a person’s rating, under the mean and its 95% bootstrap interval. Orange "
        "stands for the immediate reward and blue for the delayed. Matched rewards should be "
        "rated alike, and so should gems before anyone knows what they pay. "
    ) + readings.findings("Differences", p)
    with page.figure(title, reading, 2.3) as figure:
        rewards, *gems = figure.subplots(1, 3, sharey=True, width_ratios=[1, 2, 2])
        groups = {reward.capitalize(): people[reward].to_numpy() for reward in REWARDS}
        plots.strips(rewards, groups, summary.loc[list(REWARDS)], "mean", REWARDS.values())
        rewards.set(title="Rewards", ylabel="Rating", ylim=(-3, 103))
        for axes, time in zip(gems, _TIMES, strict=True):
            columns = [f"{condition}, {time}" for condition in GEM_CONDITIONS]
            condition_strips(axes, people[columns], summary.loc[columns])
            axes.set_title(f"Gems, {time} the task")


def add_checks(page: Page, checks: Sources, trials: Trials, resampler: Resampler) -> Tables:
    page.section("Queries and checks")
    rows = read_companion(checks, trials, "checks", _check_scores)
    if rows.empty:
        page.text("There are no queries, attention checks or practice. Give them with --checks.")
        return {}
    people = rows.groupby(["session", "check", "subject"])["value"].mean()
    summary = resampler.means(people)
    summary["perfect"] = (people == 1).groupby(["session", "check"]).sum().to_numpy()
    in_percent = summary[["mean", "lower", "upper"]].mul(
        summary["check"].map({"query": 100, "attention": 100, "practice": 1}), axis=0
    )
    shown = {
        "Session": summary["session"].map(trials.sessions),
        "Measure": summary["check"].map(_CHECKS),
        "People": summary["n"],
        "Mean [95% CI]": with_interval(in_percent, "mean", digits=1),
        "People with no miss": summary["perfect"],
    }
    note = "Among the people analysed. In practice, no miss means passing the first loop."
    page.table("Queries, attention checks and practice", pd.DataFrame(shown), note)
    return {"check-scores": people.reset_index(), "check-summary": summary}


def _check_scores(sheet: Sheet) -> pd.DataFrame:
    """One row for each person's share right, or count of loops, at the first line of it."""
    sheet.require("instrument", "check", "attempt", "accuracy")
    rows = pd.DataFrame({name: sheet.text(name).str.lower() for name in ("instrument", "check")})
    subjects = sheet.text("subject").map(matching_form)
    keys = [subjects, sheet.integers("session"), rows["instrument"], rows["check"]]
    share = sheet.flags("accuracy").groupby(keys).transform("mean")
    loops = sheet.integers("attempt", 1).groupby(keys).transform("max")
    rows["value"] = share.where(rows["check"] != "practice", loops)
    # Another task's practice is not counted in loops.
    of_gems = rows["instrument"].isin(
        rows.loc[rows["check"].isin(["query", "attention"]), "instrument"]
    )
    firsts = rows.groupby(keys).cumcount() == 0
    return rows[firsts & of_gems & rows["check"].isin(_CHECKS)]
