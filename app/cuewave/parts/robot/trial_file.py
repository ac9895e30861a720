"""Robot trials add `valence`, `robot`, `runsheet` and `rune_set` (the last two "" if unknown)."""

from collections.abc import Sequence

import pandas as pd

from cuewave.core.csvfile import Sheet, Source
from cuewave.parts import trial_file as shared

ROBOT_TYPES = ("gw", "ngw", "gal", "ngal")


def read_robot_files(sources: Sequence[Source], extra: Sequence[str] = ()) -> shared.TrialFiles:
    """Our export or either published layout. The sheets keep any `extra` columns too."""
    optional = ("robot", "runsheet", "rune_set", "rune", *extra)
    files = shared.read_trial_files(sources, "valence", optional, _frame)
    shared.check_one_each(*files, "stimulus", "robot")
    return files


def _frame(sheet: Sheet) -> pd.DataFrame:
    frame = shared.common_columns(sheet)
    frame["stimulus"] = sheet.integers("stimulus", 0)
    frame["valence"] = sheet.codes("valence", ["win", "lose"])
    frame["outcome"] = outcome = sheet.integers("outcome")
    win = frame["valence"] == "win"
    sheet.refuse_where(win & ~outcome.isin([10, 1]), "outcome", "but a win trial gives 10 or 1")
    sheet.refuse_where(
        ~win & ~outcome.isin([-1, -10]), "outcome", "but a lose trial gives -1 or -10"
    )
    kind = (2 * ~win + 1 - frame["correct"]).to_numpy()
    frame["robot"] = pd.array(ROBOT_TYPES, dtype=str).take(kind)
    if "robot" in sheet:
        wrong = sheet.codes("robot", ROBOT_TYPES) != frame["robot"]
        sheet.refuse_where(wrong, "robot", "which contradicts valence and action")
    for column in ("runsheet", "rune_set"):
        frame[column] = _label(sheet, column)
    if "rune" in sheet and "rune_set" not in sheet:
        # The published standard task names its images by set: rune_02_os.
        frame["rune_set"] = _label(sheet, "rune").str.extract(r"^(rune_\d+)_")[0].fillna("")
    return shared.with_feedback(sheet, frame, outcome.isin([10, -1]))


def _label(sheet: Sheet, column: str) -> "pd.Series[str]":
    if column not in sheet:
        return pd.Series("", sheet.frame.index, dtype=str)
    return sheet.text(column, blank=True).fillna("").str.lower()
