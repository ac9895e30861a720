"""The published surveys: a row for each session, and a column for each item, such as gad7_q01."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from cuewave.core.csvfile import Sheet


class PublishedSurveys:
    def __init__(self, sheet: Sheet) -> None:
        # R puts an X before a name that begins with a digit, such as 7u7d.
        frame = sheet.frame.rename(columns=lambda name: re.sub(r"^x(?=\d)", "", name))
        self.sheet = replace(sheet, frame=frame)
        self.mood_columns = [name for name in ("mood", "slider") if name in frame]
        self.item_columns: dict[str, set[str]] = {}
        for column in map(str, frame):
            if found := re.fullmatch(r"(.+)_q\d+", column):
                self.item_columns.setdefault(found[1], set()).add(column)

    def answers(self, instrument: str, numbers: Iterable[int], highest: int) -> pd.DataFrame:
        """A column for each of these items, NaN where it is empty."""
        columns = [item_column(instrument, number) for number in numbers]
        for column in columns:
            self.sheet.require(column)
        return pd.DataFrame({c: self.sheet.numbers(c, 0, highest, blank=True) for c in columns})

    def given(self, column: str, highest: float = float("inf")) -> "pd.Series[float]":
        """By line, the numbers in a column that may be absent or have gaps."""
        if column not in self.sheet:
            return pd.Series(dtype=float)
        return self.sheet.numbers(column, 0, highest, blank=True).dropna()


def item_column(instrument: str, number: int) -> str:
    return f"{instrument}_q{number:02}"
