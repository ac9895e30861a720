"""The gem report's section on discounting: k, and how stable the titration was."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from cuewave.analysis import plots
from cuewave.analysis.companions import Sources, read_companion
from cuewave.analysis.figures import BLUE
from cuewave.analysis.page import Page, number
from cuewave.analysis.readings import verdict, written
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.trials import SESSION, Trials
from cuewave.core.csvfile import Sheet
from cuewave.parts.titration import kirby

_STATUSES = ("stable", "ceiling", "zero", "unstable")


def add_titration(
    page: Page,
    titration: Sources,
    sessions: Sources,
    trials: Trials,
    bias: "pd.Series[float]",
    resampler: Resampler,
) -> dict[str, pd.DataFrame]:
    page.section("Discounting and titration")
    tables = {}
    rates = _discount_rates(read_companion(titration, trials, "titration", _questionnaire_choices))
    if rates.empty:
        page.text("There are no questionnaire choices to give k. Give them with --titration.")
    else:
        tables["discount-rates"] = rates
        for session in sorted(set(rates["session"])):
            title = trials.titled("Discount rates", session)
            _add_rates(page, title, rates[rates["session"] == session], bias, resampler)
    amounts = read_companion(sessions, trials, "sessions", _indifference_points)
    if amounts.empty:
        page.text("There are no titrator results to compare. Give them with --sessions.")
        return tables
    amounts = amounts.rename(columns={"value": "indifference"})
    _add_outcomes(page, amounts, trials, resampler)
    rows = []
    for session in trials.sessions:
        own = amounts[amounts["session"] == session]
        if own["titration"].nunique() > 1:
            title = trials.titled("Stability of the titration", session)
            rows.append({"session": session} | _add_stability(page, title, own, resampler))
    return tables | {"indifference-points": amounts, "titration-stability": pd.DataFrame(rows)}


def _questionnaire_choices(sheet: Sheet) -> pd.DataFrame:
    sheet.require("instrument", "phase", "trial", "choice")
    sheet = sheet.only(sheet.codes("phase", ["questionnaire", "titrator"]) == "questionnaire")
    item = sheet.integers("trial", 1, len(kirby.ITEMS))
    instrument = sheet.text("instrument").str.lower()
    return pd.DataFrame({"instrument": instrument, "item": item, "value": sheet.flags("choice")})


def _discount_rates(choices: pd.DataFrame) -> pd.DataFrame:
    if choices.empty:
        return choices
    wide = choices.pivot(index=[*SESSION, "instrument"], columns="item", values="value")
    wide = wide.reindex(columns=[item.number for item in kirby.ITEMS]).dropna()
    scores = [kirby.score(waited) for waited in (wide == 1).to_numpy().tolist()]
    return pd.DataFrame(scores, wide.index).reset_index()


def _add_rates(
    page: Page, title: str, rates: pd.DataFrame, bias: "pd.Series[float]", resampler: Resampler
) -> None:
    log_k = np.log10(rates["k"].to_numpy())
    biases = np.asarray(bias.reindex(pd.MultiIndex.from_frame(rates[SESSION])))
    middle, link = resampler.median(rates["k"].to_numpy()), resampler.correlation(log_k, biases)
    reading = (
        "Kirby’s k from the 27 choices; the higher it is, the less patient the person. Its median "
        f"is {written(middle, 'median', 4)} a day, and the median consistency is "
        f"{rates['consistency'].median():.0%}. Spearman’s ρ between k and the immediacy bias (go "
        f"rate for immediate less delayed rewards) is {written(link, 'rho')}. "
    ) + verdict(
        link,
        "So less patient people had the larger bias.",
        "So more patient people had the larger bias.",
    )
    with page.figure(title, reading, 2.1) as figure:
        left, right = figure.subplots(1, 2, sharex=True)
        # Kirby's values lie 0.4 apart, so narrower bins would be empty by turns.
        left.hist(log_k, np.arange(-4.15, -0.4, 0.4).tolist(), color=BLUE, rwidth=0.9)
        left.set_ylabel("People")
        left.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        right.plot(log_k, 100 * biases, "o", markersize=2.8, alpha=0.5, mew=0)
        right.set_ylabel("Immediacy bias (points)")
        plots.reference(right, 0)
        for axes in (left, right):
            axes.set_xticks([-4, -3, -2, -1], ["0.0001", "0.001", "0.01", "0.1"])
            axes.set_xlabel("k (per day)")


def _indifference_points(sheet: Sheet) -> pd.DataFrame:
    parts = [
        c.removesuffix("_indifference") for c in sheet.frame.columns if c.endswith("_indifference")
    ]
    if not parts:
        sheet.require("titration_indifference")
    sheet.require(*(f"{part}_status" for part in parts))
    return pd.concat(
        pd.DataFrame(
            {
                "titration": part,
                "status": sheet.codes(f"{part}_status", _STATUSES, blank=True),
                "value": sheet.numbers(f"{part}_indifference", 0, blank=True),
            }
        ).dropna(subset="status")
        for part in parts
    )


def _add_outcomes(page: Page, amounts: pd.DataFrame, trials: Trials, resampler: Resampler) -> None:
    rows = []
    for (_, titration), people in amounts.groupby(["session", "titration"], sort=False):
        middle = resampler.median(people["indifference"].to_numpy())
        rows.append(
            {"Session": trials.sessions[people["session"].iloc[0]], "Titration": titration}
            | {status.capitalize(): (people["status"] == status).sum() for status in _STATUSES}
            | {"Median amount [95% CI]": written(middle, "median", 1)}
        )
    page.table(
        "How the titrators ended",
        pd.DataFrame(rows),
        "Counts of the people analysed, so without anyone whom the first titration excluded. The "
        "amount is the sum today that matches the later reward; an unstable titration has none.",
    )


def _add_stability(
    page: Page, title: str, amounts: pd.DataFrame, resampler: Resampler
) -> dict[str, float]:
    wide = amounts.pivot(index="subject", columns="titration", values="indifference")
    names = list(amounts["titration"].unique()[:2])
    first, second = wide[names].dropna().to_numpy().T
    link, change = resampler.correlation(first, second), resampler.mean_test(second - first)
    reading = (
        "Each dot is a person’s matching amount in the two titrations; darker dots are several "
        "people. Near the dotted line, the two rewards were still matched at the second. "
        f"Spearman’s ρ is {written(link, 'rho')}. "
        + verdict(
            link, "So people tended to keep their order.", "So their order tended to reverse."
        )
        + f" The mean absolute change is {number(pd.Series(abs(second - first)).mean())}, and the "
        f"mean change {written(change, 'mean')}. "
        + verdict(change, "So the amounts rose.", "So the amounts fell.")
    )
    with page.figure(title, reading, 2.6, 3) as figure:
        axes = figure.subplots()
        plots.agreement(axes, first, second)
        axes.set(xlabel=f"Amount in {names[0]}", ylabel=f"Amount in {names[1]}")
    return link | {f"change_{key}": value for key, value in change.items() if key != "n"}
