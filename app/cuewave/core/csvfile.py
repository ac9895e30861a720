"""The one place that reads tables that people bring, however their software saved them.

The csv module splits the rows, as `pandas.read_csv` tells no line numbers and silently fills up a
row that was cut off. It reads only long files where neither can matter.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from operator import itemgetter
from pathlib import Path

import pandas as pd

from cuewave.core.headings import bare_values, check_nobody_in, letters, plain_name
from cuewave.core.sheet import Sheet, listed, tidied
from cuewave.errors import Refusal

__all__ = ["Sheet", "Source", "plain_name", "read_list", "read_table"]

MAX_BYTES = 512 * 2**20
MAX_COLUMNS = 2000
_LAST_HEADER_LINE = 30
_LONGEST_HEADER = 2**17
_LONG = 2000
_SEPARATORS = ",;\t|"
_CUT_OFF = "The file may have been cut off"
_SAVE_AS = "Save it as “CSV UTF-8”"
_NUL_PADDING = re.compile(r'(?<!\0)\0++(?=[,;\t|"\r\n]|$)')

# The default would take one long cell for a broken file.
csv.field_size_limit(MAX_BYTES)

Source = Path | str | bytes | pd.DataFrame
"""A file's path, its bytes, or a table that is already in memory."""
Aliases = Mapping[str, Sequence[str]]


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] | None = None,
    *,
    aliases: Aliases | None = None,
    name: str | None = None,
    spaces: bool = False,
) -> Sheet:
    """Read a file (its path or its bytes) or a DataFrame that must have the `required` columns.

    Columns take their plain names. With `optional`, no others are kept, which is faster.
    `name` is what messages call the file. With `spaces`, they too may separate columns.
    """
    wanted = _Wanted(required, optional, aliases or {})
    if isinstance(source, pd.DataFrame):
        name = name or "The table"
        kept = wanted.among(list(source.columns), name)
        cells = source.iloc[:, list(kept)].set_axis(list(kept.values()), axis=1)
        cells.index = pd.RangeIndex(1, len(cells) + 1)
        return Sheet(name, tidied(cells.dropna(how="all")), row_word="row")
    file = _File(source, name, wanted, _SEPARATORS + " " * spaces)
    if not file.header:
        first = next(line for line in file.lines if line.strip())[:80]
        raise Refusal(
            f"{file.name} has no header row with {listed(required)}. It begins with {first!r}."
        )
    return file.sheet(wanted.among(file.header, file.name))


def read_list(
    source: Path | str | bytes,
    column: str,
    optional: Sequence[str] | None = None,
    *,
    aliases: Aliases | None = None,
    name: str | None = None,
) -> Sheet:
    """Read a table with `column`, or bare values set apart by lines, commas or semicolons.

    Bare values that share a line share its number in the index. A heading is never a value.
    """
    wanted = _Wanted([column], optional, aliases or {})
    file = _File(source, name, wanted)
    if not file.header:
        found = bare_values(file.lines, file.name, column)
        cells = pd.DataFrame({column: [value for _, value in found]}, [line for line, _ in found])
        return Sheet(file.name, tidied(cells).dropna())
    check_nobody_in(file.lines[: file.header_line - 1], file.name)
    kept = wanted.among(file.header, file.name)
    # R and pandas put row names in a first column without a heading.
    filled = {at for _, row in file.rows() for at, cell in enumerate(row) if at and cell.strip()}
    unread = (
        field.strip() or f"column {at + 1}"
        for at, field in enumerate(file.header)
        if at not in kept and (field.strip() or at in filled)
    )
    return replace(file.sheet(kept), unread=tuple(unread))


class _Wanted:
    def __init__(
        self, required: Sequence[str], optional: Sequence[str] | None, aliases: Aliases
    ) -> None:
        self.required, self.takes_all = required, optional is None
        self.known = {letters(other): name for name, others in aliases.items() for other in others}
        self.known |= {letters(column): column for column in (*required, *(optional or ()))}

    def among(self, header: Sequence[object], name: str) -> dict[int, str]:
        """The columns to keep, by position."""
        if len(header) > MAX_COLUMNS:
            raise Refusal(f"{name} has more than {MAX_COLUMNS} columns.")
        own = set(map(letters, header))
        positions: dict[str, int] = {}
        for position, field in enumerate(header):
            column = self.known.get(letters(field))
            if column and letters(column) in own - {letters(field)}:
                column = None  # An alias gives way to the column's own name.
            column = column or (plain_name(field) if self.takes_all else "")
            if column in positions and column in self.known.values():
                raise Refusal(f"{name} has two columns for {column}. Remove one.")
            if column:
                positions.setdefault(column, position)
        if missing := [column for column in self.required if column not in positions]:
            raise Refusal(f"{name} lacks {listed(missing)}.")
        return {position: column for column, position in positions.items()}


class _File:
    def __init__(
        self,
        source: Path | str | bytes,
        name: str | None,
        wanted: _Wanted,
        separators: str = _SEPARATORS,
    ) -> None:
        """The header is the early line that, with some separator, gives the most known names."""
        self.name = name or ("The file" if isinstance(source, bytes) else str(source))
        self.lines = _lines(source, self.name)
        self.header, self.header_line, self.separator, most = list[str](), 0, ",", 0
        early = enumerate(self.lines[:_LAST_HEADER_LINE], 1)
        for (number, line), mark in product(early, separators):
            [row] = csv.reader([line[:_LONGEST_HEADER]], delimiter=mark, skipinitialspace=True)
            count = len({wanted.known.get(letters(field)) for field in row} - {None})
            if count > most:
                self.header, self.header_line, self.separator, most = row, number, mark, count
        for number, line in enumerate(self.lines[: self.header_line or None], 1):
            if "\0" in line:
                raise self.fault(number, f"a heading or ID holds a NUL character. {_SAVE_AS}")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row and the line that it starts on, without empty rows or repeated headers."""
        # pandas would end a cell at a NUL in someone's text.
        body = [line.replace("\0", "\ufffd") for line in self.lines[self.header_line :]]
        body.append("\n")  # Only a quotation that is still open takes this into its row.
        reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True)
        line = self.header_line + 1
        for row in reader:
            if row and reader.line_num == len(body):
                raise self.fault(line, f"a quotation mark is never closed. {_CUT_OFF}")
            if any(map(str.strip, row)) and row != self.header:
                yield line, row
            line = self.header_line + 1 + reader.line_num

    def sheet(self, kept: Mapping[int, str]) -> Sheet:
        header = [field.strip() for field in self.header]
        if (cells := self._plain_cells(kept)) is None:
            cells = self._cells(kept, header)
        aliased = {c: header[at] for at, c in kept.items() if letters(header[at]) != letters(c)}
        return Sheet(self.name, tidied(cells), self.separator, aliased=aliased)

    def _plain_cells(self, kept: Mapping[int, str]) -> pd.DataFrame | None:
        """As the next, several times as fast, for a long file in which each line is a whole row."""
        body, width = self.lines[self.header_line :], len(self.header)
        if len(body) < _LONG or {line.count(self.separator) for line in body} != {width - 1}:
            return None
        text = "".join(body)
        if width == 1 or any(mark in text for mark in '"\0\ufeff'):
            return None
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=self.separator,
            header=None,
            usecols=list(kept),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
        )
        first = min(kept)
        found = {cell.strip() for cell in cells[first].unique()}
        if found & {"", self.header[first].strip()}:
            return None  # A row may be empty, or a repeated header.
        cells.index = pd.Index(range(self.header_line + 1, len(self.lines) + 1), dtype=int)
        return cells[list(kept)].rename(columns=kept)

    def _cells(self, kept: Mapping[int, str], header: Sequence[str]) -> pd.DataFrame:
        shift = int(self._has_row_names())
        width = shift + max(at for at, field in enumerate(header, 1) if field)
        pick, picked = itemgetter(*(shift + at for at in kept)), {}
        for line, row in self.rows():
            if len(row) < width:
                raise self.fault(line, f"the row has {len(row)} of {width} values. {_CUT_OFF}")
            if len(row) > len(header) and any(map(str.strip, row[width:])):
                raise self.fault(line, f"the row has {len(row)} values for {width} columns")
            picked[line] = pick(row)
        lines = pd.Index(list(picked), dtype=int)
        return pd.DataFrame(list(picked.values()), lines, list(kept.values()), dtype=object)

    def _has_row_names(self) -> bool:
        """R's write.table numbers the rows, and gives the numbers no header."""
        _, first = next(self.rows(), (0, [""]))
        wider = (len(row) == len(self.header) + 1 for _, row in self.rows())
        return first[0].isdigit() and bool(first[-1].strip()) and all(wider)

    def fault(self, line: int, cause: str) -> Refusal:
        return Refusal(f"{self.name}, line {line}: {cause}.")


def _lines(source: Path | str | bytes, name: str) -> list[str]:
    if not isinstance(source, bytes):
        with Path(source).open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    if len(source) > MAX_BYTES:
        raise Refusal(f"{name} is over the limit of {MAX_BYTES // 2**20} MB. Split it into files.")
    try:
        lines = io.TextIOWrapper(io.BytesIO(source), encoding="utf-8-sig").readlines()
    except UnicodeDecodeError as error:
        raise Refusal(f"{name} is not UTF-8 text. {_SAVE_AS}.") from error
    if b"\0" in source:
        lines = [_NUL_PADDING.sub("", line) for line in lines]
    if not any(line.strip() for line in lines):
        raise Refusal(f"{name} is empty.")
    return lines
