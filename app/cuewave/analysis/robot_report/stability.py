"""The robot report's sections on whether results hold across halves, days, symbols and studies."""

import pandas as pd
from matplotlib.axes import Axes

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import BLUE, GREY, VERMILION
from cuewave.analysis.page import Format, Page, listed, p_value, with_interval
from cuewave.analysis.robot_report.measures import CHANCE, MEASURES
from cuewave.analysis.robot_report.performance import in_text
from cuewave.analysis.trials import SessionNames, Trials

_MOST_PAIRS_SHOWN = 30


def add_reliability(page: Page, table: pd.DataFrame, names: SessionNames) -> None:
    page.section("Reliability")
    if table.empty:
        page.text("Reliability needs two blocks or two sessions, and these data have one of each.")
        return
    first, second = table["first"].map(names), table["second"].map(names)
    compared = (first + ", halves").where(first == second, first + " and " + second.str.lower())
    reading = (
        "Spearman’s ρ between the two halves of a session, and between sessions, with 95% "
        "bootstrap intervals. The higher it is, the better the measure keeps people in order. "
        f"The dashed line is the conventional {readings.ACCEPTABLE}. "
    ) + readings.standing_against(readings.ACCEPTABLE, table.set_index("measure").rename(in_text))
    height = 0.9 + 0.22 * compared.nunique()
    with page.figure("Reliability of the measures", reading, height) as figure:
        panels = plots.panels(figure, MEASURES.values(), sharex=True, sharey=True)
        for axes, name in zip(panels, MEASURES, strict=True):
            rows = table["measure"] == name
            plots.forest(axes, compared[rows], table[rows], "rho")
            axes.axvline(readings.ACCEPTABLE, color=GREY, linewidth=0.6, linestyle="--", zorder=0)
            axes.set_xlabel("ρ")
        panels[0].set_xlim(max(-1.05, panels[0].get_xlim()[0]), 1.05)
    shown = {
        "Measure": table["measure"].map(MEASURES),
        "Between": compared,
        "People": table["n"],
        "ρ [95% CI]": with_interval(table, "rho"),
        "At full length": table["spearman_brown"],
        "ICC(A,1)": table["icc"],
    }
    page.table(
        "Split-half and test-retest reliability",
        pd.DataFrame(shown),
        "Halves are run sheets a and b or, without run sheets, the odd and even blocks. “At full "
        "length” is the Spearman–Brown estimate for a whole session, which is a little low if an "
        "odd number of blocks makes the halves unequal. The ICC is for absolute agreement, so "
        "practice effects lower it. These are raw scores, whose reliability is usually well below "
        "that of a joint model’s parameters (cuewave fit robot --reliability).",
        {"At full length": "z.2f", "ICC(A,1)": "z.2f"},
    )


def add_symbol_sets(page: Page, sets: pd.DataFrame, differences: pd.DataFrame) -> None:
    page.section("Symbol sets")
    shown = {
        "Set": sets["rune_set"],
        "People": sets["n"],
        "Mean accuracy, % [95% CI]": with_interval(sets, "mean", 100, 1),
    }
    page.table("Accuracy by symbol set", pd.DataFrame(shown))
    if differences.empty:
        return
    title = "Differences between sets"
    if len(differences) > _MOST_PAIRS_SHOWN:
        title = f"The {_MOST_PAIRS_SHOWN} largest of {len(differences)} differences between sets"
        differences = differences.loc[
            differences["difference"].abs().nlargest(_MOST_PAIRS_SHOWN).index
        ]
    headings = ["Set", "Other set", "Other less first, points", "p"]
    page.table(
        title,
        differences.assign(difference=100 * differences["difference"]).set_axis(headings, axis=1),
        "Accuracy is taken relative to its session’s mean, and sets are shuffled within sessions, "
        "so practice can’t pass for an effect of the symbols. p is corrected over the pairs.",
        {headings[2]: "z.1f", "p": p_value},
    )


def add_comparison(
    page: Page,
    tests: pd.DataFrame,
    of_medians: pd.DataFrame,
    means: pd.DataFrame,
    trials: Trials,
    against: Trials,
) -> None:
    page.section("Against the other study")
    theirs = (warning.replace("--exclude", "--against-exclude") for warning in against.warnings)
    page.warnings += [*trials.warnings, *(f"The other study: {warning}" for warning in theirs)]
    names = {session: trials.sessions[session] for session in sorted(set(means["session"]))}
    others = trials.spelled_as_here(against.frame["subject"])
    if shared := set(trials.frame["subject"]) & set(others):
        page.warnings.append(
            f"The two studies share subjects ({len(shared)}), but their comparison treats them as "
            "different people."
        )
    page.text(" ".join(["The other study.", *against.account]))
    pairs = [(name, against.sessions[session]) for session, name in names.items()]
    if any(ours != its for ours, its in pairs):
        matched = listed(f"{ours.lower()} with its {its.lower()}" for ours, its in pairs)
        page.text(f"Sessions are matched by their position: {matched}.")

    reading = "Means over people, with 95% bootstrap intervals, in the sessions that both have."
    tested = "the " + tests["contrast"].replace("effect", "level") + " of "
    p = tests["p"].set_axis(tested + tests["measure"].map(in_text))
    reading += " " + readings.findings("What differs between the studies", p)
    in_points = means.assign(**100 * means[["mean", "lower", "upper"]])
    with page.figure("The two studies", reading) as figure:
        panels = plots.panels(figure, MEASURES.values())
        for axes, name in zip(panels, MEASURES, strict=True):
            draw_studies(axes, in_points[means["measure"] == name], names)
            plots.reference(axes, 100 * CHANCE[name])
        panels[0].set_ylabel("Per cent, or percentage points")
        plots.legend(figure, panels[0])
    _add_wald_tests(
        page,
        "Wald tests of means",
        tests,
        "In percentage points. The effect is the mean over sessions; the practice effect is the "
        "later sessions’ mean less the first session’s. F is from least squares on study by "
        "session. p comes from shuffling residuals, people between the studies and sessions within "
        "people, without correction.",
    )
    _add_wald_tests(
        page,
        "Wald tests of medians",
        of_medians,
        "The same for each session’s median, as in the original paper. F is from a median "
        "regression, and p from the bootstrap, which takes ten people in each session. The two "
        "tables can disagree where scores are skewed, as they are near a ceiling, so choose one "
        "before you look.",
    )


def _add_wald_tests(page: Page, title: str, tests: pd.DataFrame, note: str) -> None:
    shown = {
        "Measure": tests["measure"].map(MEASURES),
        "Contrast": tests["contrast"].str.capitalize(),
        "This study": 100 * tests["study"],
        "The other": 100 * tests["against"],
        "Difference [95% CI]": with_interval(tests, "difference", 100, 1),
        "F": tests["F"],
        "df": "1, " + tests["df"].astype(str),
        "p": tests["p"],
    }
    formats: dict[str, Format] = {
        "This study": "z.1f",
        "The other": "z.1f",
        "F": ".2f",
        "p": p_value,
    }
    page.table(title, pd.DataFrame(shown), note, formats)


def draw_studies(axes: Axes, table: pd.DataFrame, names: SessionNames) -> None:
    """Each `source`'s `mean` by session, with its intervals."""
    unit, ticks = plots.session_ticks(names)
    places = {session: place for place, session in enumerate(names)}
    studies = (("study", "This study", BLUE, -0.08), ("against", "The other", VERMILION, 0.08))
    for (source, label, colour, offset), marker in zip(studies, "os", strict=True):
        rows = table[table["source"] == source]
        x = rows["session"].map(places) + offset
        axes.vlines(x, rows["lower"], rows["upper"], colour, linewidth=0.8)
        axes.plot(x, rows["mean"], marker=marker, color=colour, label=label)
    axes.set_xticks(range(len(names)), list(ticks.values()))
    axes.set(xlabel=unit, xlim=(-0.5, len(names) - 0.5))
