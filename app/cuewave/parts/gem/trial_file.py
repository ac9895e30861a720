"""Gem trials add `reward` and `condition`."""

from collections.abc import Sequence

import pandas as pd

from cuewave.core.csvfile import Sheet, Source
from cuewave.parts import trial_file as shared

GEM_CONDITIONS = ("go, immediate", "go, delayed", "no-go, immediate", "no-go, delayed")


def read_gem_files(sources: Sequence[Source]) -> shared.TrialFiles:
    frame, sheets = files = shared.read_trial_files(sources, "reward", (), _frame)
    shared.check_one_each(frame, sheets, "stimulus", "condition")
    # A misspelt name would be learned as a fifth gem.
    gems = frame.groupby(shared.SITTING)["stimulus"].transform("nunique")
    shared.check_one_each(frame[gems > len(GEM_CONDITIONS)], sheets, "condition", "stimulus")
    return files


def _frame(sheet: Sheet) -> pd.DataFrame:
    frame = shared.common_columns(sheet)
    frame["stimulus"] = sheet.text("stimulus").str.lower()
    frame["reward"] = sheet.codes("reward", ["immediate", "delayed"])
    frame["outcome"] = sheet.flags("outcome")
    frame["condition"] = frame["action"] + ", " + frame["reward"]
    return shared.with_feedback(sheet, frame, frame["outcome"] == 1)
