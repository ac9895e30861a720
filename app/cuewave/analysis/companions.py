"""The tables that go with trials: surveys, ratings, checks, titration and sessions."""

from collections.abc import Callable, Sequence

import pandas as pd

from cuewave.analysis.trials import SESSION, Trials
from cuewave.core.csvfile import Sheet, Source, read_table

Sources = Source | Sequence[Source] | None


def read_companion(
    sources: Sources, trials: Trials, table: str, to_frame: Callable[[Sheet], pd.DataFrame]
) -> pd.DataFrame:
    """The rows that belong to analysed sessions, with `subject` and `session` added.

    `to_frame` gives any number of rows for each line, indexed by the line. They are one fact
    each, named by all their columns but `value`, and a fact that is given twice is refused.
    """
    if isinstance(sources, Source):
        sources = [sources]
    analysed = trials.frame[[*SESSION, "sitting"]].drop_duplicates()
    frames, sheets = [], []
    for source in sources or ():
        name = f"The {table} table" if isinstance(source, pd.DataFrame | bytes) else None
        sheet = read_table(source, SESSION, name=name)
        subjects = trials.spelled_as_here(sheet.text("subject"))
        who = pd.DataFrame({"subject": subjects, "session": sheet.integers("session")})
        if "sitting" in sheet:
            who["sitting"] = sheet.integers("sitting")
        wanted = pd.MultiIndex.from_frame(who).isin(pd.MultiIndex.from_frame(analysed[who.columns]))
        if "excluded" in sheet and "excluded" not in trials.included:
            wanted &= sheet.flags("excluded").to_numpy() == 0
        if wanted.any():
            sheet = sheet.only(wanted)
            frames.append(who.loc[wanted, SESSION].join(to_frame(sheet), how="inner"))
            sheets.append(sheet)
    if not frames:
        return pd.DataFrame()
    rows = pd.concat(frames, keys=range(len(frames)))
    for number, line in rows.index[rows.duplicated(rows.columns.drop("value"))][:1]:
        sheets[number].refuse(line, "this row repeats an earlier one")
    return rows.reset_index(drop=True)
