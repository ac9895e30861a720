"""The report of `cuewave compare`."""

from collections.abc import Callable, Sequence

import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.page import Page, listed, p_value, with_interval
from cuewave.analysis.results import Tables
from cuewave.analysis.robot_fit import labels
from cuewave.analysis.robot_fit.comparing_reliability import overall
from cuewave.analysis.robot_fit.interface import PAVLOVIAN_BIAS
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.reliability import MEAN
from cuewave.analysis.robot_fit.saved import SavedFit
from cuewave.analysis.robot_report.stability import draw_studies

RELATIVE = "_relative"
_Namer = Callable[[str], str]
_SIDES = {"study": "This study", "against": "The other"}


def comparing_page(
    tables: Tables, model: str, both: Sequence[SavedFit], warnings: list[str], seed: int
) -> Page:
    def short(name: str) -> str:
        plain = name.removesuffix(RELATIVE)
        if model not in MODELS or plain not in MODELS[model].reported:
            return name
        return MODELS[model].short(plain) + " over β" * (plain != name)

    page = Page(f"Two studies by {model}", seed, warnings=warnings)
    ours, other = (
        f"the fit in {fit.folder.resolve().name} ({fit.people['subject'].nunique():,} people)"
        for fit in both
    )
    page.text(
        f"This study is {ours}, and the other is {other}. Every difference is this study less the "
        "other. Sessions are matched by their position, so check that they fell on the same days."
    )
    _add_parameters(page, tables["parameter-comparison"], tables["study-values"], short)
    _add_changes(page, tables["session-changes"], short)
    _add_reliability(page, tables["reliability-comparison"], model, short)
    return page


def _add_parameters(page: Page, tests: pd.DataFrame, values: pd.DataFrame, short: _Namer) -> None:
    page.section("Group values")
    names = list(tests["parameter"].unique())
    if any(name.endswith(RELATIVE) for name in names):
        page.text(
            "A go bias τ competes with learned values, which the outcome sensitivity β scales. So "
            "where studies differ in β, compare the biases over β, as the original paper does."
        )
    reading = "The median person’s values, with 95% intervals."
    for contrast, rows in tests.groupby("contrast", sort=False):
        what = "level" if contrast == "effect" else str(contrast)
        reading += f" {_directions(f'The {what}', rows, short)}"
    reading += f" That is by {readings.CORRECTED}. For the rest, the data are inconclusive."
    sessions = sorted(set(values["session"]))
    with page.figure("The two studies", reading, labels.height_in(names, 1.5) + 0.2) as figure:
        panels = plots.panels(figure, map(short, names), 4)
        for axes, name in zip(panels, names, strict=True):
            rows = values[values["parameter"] == name]
            draw_studies(axes, rows, {session: f"Session {session}" for session in sessions})
            if name.startswith(("tau", PAVLOVIAN_BIAS)) or name.endswith("_difference"):
                plots.reference(axes, 0)
        plots.legend(figure, panels[0])
    shown = {
        "Parameter": tests["parameter"].map(short),
        "Contrast": tests["contrast"].str.capitalize(),
    }
    page.table(
        "Differences between the studies",
        pd.DataFrame(shown).join(tests[list(_SIDES)].rename(columns=_SIDES)).join(_tested(tests)),
        "Over the sessions that both have. The effect is the mean over sessions; the practice "
        "effect is the later sessions’ mean less the first session’s. Intervals allow for the same "
        "people doing each session. p is not corrected.",
        {"p": p_value},
    )


def _add_changes(page: Page, changes: pd.DataFrame, short: _Namer) -> None:
    if changes.empty:
        return
    page.section("Change between sessions")
    for source, rows in changes.groupby("source", sort=False):
        rows = rows[rows["first"] == rows["first"].min()]
        marked = with_interval(rows, "difference", digits=3) + rows["clear"].map({1: " *", 0: ""})
        shown = {"Parameter": [short(name) for name in rows["parameter"].unique()]}
        shown |= {f"Session {at}": list(cells) for at, cells in marked.groupby(rows["second"])}
        page.table(
            f"{_SIDES[str(source)]}: change since session {rows['first'].min()}",
            pd.DataFrame(shown),
            f"With 95% intervals. A star marks {readings.CORRECTED}, over every pair of the "
            "study’s sessions. session-changes.csv has them all.",
        )


def _add_reliability(page: Page, table: pd.DataFrame, model: str, short: _Namer) -> None:
    page.section("Reliability")
    if table.empty:
        page.text(f"To compare reliabilities, fit {model} to both studies with --reliability.")
        return
    page.text(
        "Spearman’s ρ is the paper’s measure. Its interval resamples people, but takes their "
        "estimates as fixed, and so leaves out how unsure the fit is of how far to draw them "
        "together. Go by the model’s correlation, whose interval includes that."
    )
    for kind, rows in overall(table).groupby("kind", sort=False):
        rho, model_based = (rows[rows["measure"] == name] for name in ("rho", "correlation"))
        pairs = table["sessions"][(table["kind"] == kind) & (table["sessions"] != MEAN)].unique()
        page.text(
            f"{_directions(f'{str(kind).capitalize()} reliability', model_based, short)} That is "
            f"by {readings.CORRECTED}. For the rest, the data are inconclusive."
        )
        shown = {"Parameter": list(rho["parameter"].map(short))}
        for title, own in (("ρ", rho), ("Model", model_based)):
            shown[f"{title}, this study"] = list(own["study"])
            shown[f"{title}, the other"] = list(own["against"])
            shown[f"{title}, difference"] = list(with_interval(own, "difference"))
        page.table(
            f"{str(kind).capitalize()} reliability",
            pd.DataFrame(shown),
            f"With 95% intervals, for sessions {'; '.join(pairs)}."
            + " These are the means over them, whose intervals for the model’s correlation err on "
            "the wide side." * (len(pairs) > 1),
            {heading: "z.2f" for heading in shown if heading.endswith(("study", "other"))},
        )


def _directions(what: str, rows: pd.DataFrame, short: _Namer) -> str:
    clear = rows[rows["clear"] == 1]
    sides = {"higher": clear[clear["difference"] > 0], "lower": clear[clear["difference"] < 0]}
    found = [
        f"{side} in this study for {listed(map(short, own['parameter']))}"
        for side, own in sides.items()
        if len(own)
    ]
    return f"{what} is {', and '.join(found) or 'not clearly different for any parameter'}."


def _tested(tests: pd.DataFrame) -> pd.DataFrame:
    written = with_interval(tests, "difference", digits=3)
    clear = tests["clear"].map({1: "yes", 0: "no"})
    return pd.DataFrame({"Difference [95% interval]": written, "p": tests["p"], "Clear": clear})
