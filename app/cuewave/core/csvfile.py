"""The one place that reads tables that people bring, however their software saved them.

Cells stay text until a column is asked for as numbers or codes. Each distinct value is parsed
once, which is what makes trial files quick. The csv module splits the rows, as `pandas.read_csv`
tells no line numbers and silently fills up a row that was cut off.
"""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.core import headings
from cuewave.core.formulas import NUMBER, unguarded
from cuewave.errors import Refusal

MAX_BYTES = 512 * 2**20
MAX_COLUMNS = 2000
_HEADER_WITHIN_LINES = 30
_LONGEST_HEADER = 2**17
_SEPARATORS = ",;\t|"
_CUT_OFF = "The file may have been cut off"
_SAVE_AS = "Save it as “CSV UTF-8”"
_NO_VALUE = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "<na>"})
_FLAGS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_NUL_PADDING = re.compile(r'(?<!\0)\0++(?=[,;\t|"\r\n]|$)')
_WORD_AND_MARK = re.compile(r'\S+ +"?([01]|true|false|yes|no)"?', re.IGNORECASE)

# The default would take one long cell for a broken file.
csv.field_size_limit(MAX_BYTES)

Source = Path | str | bytes | pd.DataFrame
"""A file's path, its bytes, or a table that is already in memory."""
Aliases = Mapping[str, Sequence[str]]


def plain_name(header: object) -> str:
    """`Participant ID`, `participant-id` and R's `Participant.id` are all `participant_id`."""
    return re.sub(r"[\W_]+", "_", str(header).casefold()).strip("_")


@dataclass(frozen=True)
class Sheet:
    """A table that was read. `frame` holds its text, indexed by the line each row starts on."""

    name: str
    frame: pd.DataFrame
    separator: str = ","
    row_word: str = "line"
    unread: tuple[str, ...] = ()
    """A list's columns that were not asked for, as it heads them. Tell the user of them."""
    aliased: tuple[tuple[str, str], ...] = ()
    """Columns that the file heads in another way, each with that heading."""

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self]:
            raise Refusal(f"{self.name} lacks {_listed(missing)}.")

    def only(self, rows: "pd.Series[bool] | NDArray[np.bool_]") -> "Sheet":
        return replace(self, frame=self.frame[rows])

    def refuse(self, line: int, cause: str) -> NoReturn:
        raise Refusal(f"{self.name}, {self.row_word} {line}: {cause}.")

    def refuse_where(self, wrong: "pd.Series[bool]", column: str, cause: str) -> None:
        """Refuse the first wrong row, if there is one, quoting its value in `column`."""
        if wrong.any():
            line = int(wrong.index[wrong].min())
            value = self.frame.at[line, column]
            shown = "empty" if pd.isna(value) else repr(str(value)[:60])
            self.refuse(line, f"{dict(self.aliased).get(column, column)} is {shown}, {cause}")

    def text(self, column: str, *, blank: bool = False) -> "pd.Series[str]":
        """Here and below, an empty cell is refused unless `blank`, when it is missing."""
        cells = self.frame[column]
        if not blank:
            self.refuse_where(cells.isna(), column, "but every row needs one")
        return cells.astype(cells.cat.categories.dtype)

    def numbers(
        self, column: str, low: float = -math.inf, high: float = math.inf, *, blank: bool = False
    ) -> "pd.Series[float]":
        self._check_decimal_mark(column)
        values = self._parsed(column, _number, "which is not a number", blank).astype(float)
        self.refuse_where(values < low, column, f"but must be at least {low:g}")
        self.refuse_where(values > high, column, f"but must be at most {high:g}")
        return values

    def integers(self, column: str, low: int = -(10**15), high: int = 10**15) -> "pd.Series[int]":
        values = self.numbers(column, low, high)
        self.refuse_where(values % 1 != 0, column, "but must be a whole number")
        return values.astype(np.int64)

    def codes(self, column: str, codes: Iterable[str], *, blank: bool = False) -> "pd.Series[str]":
        """Each cell as the code it spells, whatever its case, spaces and hyphens."""
        spelled = {_letters(code): code for code in codes}
        cause = f"but must be one of {', '.join(spelled.values())}"
        return self._parsed(column, lambda cell: spelled.get(_letters(cell)), cause, blank)

    def flags(self, column: str) -> "pd.Series[int]":
        """0 or 1, from 0 and 1, TRUE and FALSE, or yes and no."""
        return self._parsed(column, _flag, "but must be 0 or 1", blank=False).astype(np.int64)

    def _parsed(
        self, column: str, parse: Callable[[str], object], cause: str, blank: bool
    ) -> "pd.Series[Any]":
        cells = self.frame[column].cat
        # A missing cell has the code -1, and so takes the item added at the end.
        values = pd.Series([*map(parse, cells.categories), None])
        empty = np.array([*(cell.casefold() in _NO_VALUE for cell in cells.categories), True])
        wrong = values.isna().to_numpy() & ~(empty & blank)
        at = cells.codes.to_numpy()
        self.refuse_where(pd.Series(wrong[at], self.frame.index), column, cause)
        return values.take(at).set_axis(self.frame.index).rename(column)

    def _check_decimal_mark(self, column: str) -> None:
        cells = self.frame[column]
        numbers = [cell for cell in cells.cat.categories if NUMBER.fullmatch(cell)]
        commas = [cell for cell in numbers if "," in cell]
        if not commas:
            return
        if any("." in cell for cell in numbers):
            cause = "but other rows have a decimal point: use one mark throughout"
            self.refuse_where(cells.isin(commas), column, cause)
        if self.separator != ";" and all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
            cause = "where the comma could mark decimals or thousands: use a point, or no mark"
            self.refuse_where(cells.isin(commas), column, cause)


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] | None = None,
    *,
    aliases: Aliases | None = None,
    name: str | None = None,
) -> Sheet:
    """Read a file (its path or its bytes) or a DataFrame that must have the `required` columns.

    Columns take their plain names. With `optional`, no others are kept, which is faster.
    `name` is what messages call the file.
    """
    known = _known_names([*required, *(optional or ())], aliases)
    if isinstance(source, pd.DataFrame):
        name = name or "The table"
        columns = _columns(list(source.columns), known, required, optional, name)
        cells = source.iloc[:, list(columns)].set_axis(range(1, len(source) + 1))
        return Sheet(name, _tidied(cells.dropna(how="all"), columns.values()), row_word="row")
    file = _open(source, name, known)
    if not file.header:
        first = next(line for line in file.lines if line.strip())[:80]
        raise Refusal(
            f"{file.name} has no header row with {_listed(required)}. It begins with {first!r}."
        )
    return file.sheet(_columns(file.header, known, required, optional, file.name))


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
    known = _known_names([column, *(optional or ())], aliases)
    file = _open(source, name, known)
    if not file.header:
        return _bare_list(file.name, file.lines, column)
    for number, cells in _bare_rows(file.lines[: file.header_line - 1]).items():
        if all(map(headings.is_id_or_address, filter(None, cells))):
            raise Refusal(
                f"{file.name}, line {number}: {max(cells)[:60]!r} stands above the header on line "
                f"{file.header_line}. Move it below, or remove it."
            )
    kept = _columns(file.header, known, [column], optional, file.name)
    # R and pandas put row names in a first column without a heading.
    filled = {at for _, row in file.rows() for at, cell in enumerate(row) if at and cell.strip()}
    unread = (
        field.strip() or f"column {at + 1}"
        for at, field in enumerate(file.header)
        if at not in kept and (field.strip() or at in filled)
    )
    return replace(file.sheet(kept), unread=tuple(unread))


def _bare_rows(lines: Sequence[str]) -> dict[int, list[str]]:
    """The cells of each line that has any, by its number."""
    rows = ([cell.strip().strip('"') for cell in re.split("[,;\t]", line)] for line in lines)
    return {number: cells for number, cells in enumerate(rows, 1) if any(cells)}


def _bare_list(name: str, lines: Sequence[str], column: str) -> Sheet:
    rows = _bare_rows(lines)
    found = [(number, cell) for number, cells in rows.items() for cell in cells if cell]
    values = [value for _, value in found]
    titles = [(number, value) for number, value in found if headings.has_heading_words(value)]
    in_columns = len(set(map(len, rows.values()))) == 1 and len(found) > len(rows)
    if len(rows) > 1 and (in_columns or all(map(_WORD_AND_MARK.fullmatch, values[1:]))):
        raise Refusal(
            f"{name} looks like a table, but lacks the column {column}. "
            "Give it that header and commas between columns, or put one value on each line."
        )
    alone = len(found) > 1 and found[0][0] != found[1][0]
    if titles == found[:1] and len(found) == len(rows):
        found = found[1:]
    elif titles or (alone and headings.stands_out(values[0], values[1:])):
        number, value = (titles or found)[0]
        raise Refusal(
            f"{name}, line {number}: {value[:60]!r} looks like a heading. Remove it or, if it is "
            f"a person, put the header {column} on a first line."
        )
    cells = pd.DataFrame([value for _, value in found], [n for n, _ in found], [0], dtype=str)
    return Sheet(name, _tidied(cells, [column]).dropna())


@dataclass(frozen=True)
class _File:
    name: str
    lines: list[str]
    header: list[str]
    """Empty if none was found."""
    header_line: int = 0
    separator: str = ","

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row and the line that it starts on, without empty rows or repeated headers."""
        # pandas would end a cell at a NUL in someone's text.
        body = [line.replace("\0", "\ufffd") for line in self.lines[self.header_line :]]
        body.append("\n")  # Only a quotation that is still open takes this into its row.
        reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True)
        line = self.header_line + 1
        for row in reader:
            if row and reader.line_num == len(body):
                self.refuse(line, f"a quotation mark is never closed. {_CUT_OFF}")
            if any(map(str.strip, row)) and row != self.header:
                yield line, row
            line = self.header_line + 1 + reader.line_num

    def sheet(self, columns: Mapping[int, str]) -> Sheet:
        shift = int(self._has_row_names())
        width = shift + max(at for at, field in enumerate(self.header, 1) if field.strip())
        pick, picked = itemgetter(*(shift + at for at in columns)), {}
        for line, row in self.rows():
            if len(row) < width:
                self.refuse(line, f"the row has {len(row)} of {width} values. {_CUT_OFF}")
            if len(row) > len(self.header) and any(map(str.strip, row[width:])):
                self.refuse(line, f"the row has {len(row)} values for {width} columns")
            picked[line] = pick(row)
        lines = pd.Index(list(picked), dtype=np.int64)
        cells = pd.DataFrame(list(picked.values()), lines, list(columns), dtype=object)
        aliased = tuple(
            (column, self.header[at].strip())
            for at, column in columns.items()
            if _letters(self.header[at]) != _letters(column)
        )
        return Sheet(self.name, _tidied(cells, columns.values()), self.separator, aliased=aliased)

    def _has_row_names(self) -> bool:
        """R's write.table numbers the rows, and gives the numbers no header."""
        _, first = next(self.rows(), (0, [""]))
        wider = (len(row) == len(self.header) + 1 for _, row in self.rows())
        return first[0].isdigit() and bool(first[-1].strip()) and all(wider)

    def refuse(self, line: int, cause: str) -> NoReturn:
        raise Refusal(f"{self.name}, line {line}: {cause}.")


def _open(source: Path | str | bytes, name: str | None, known: Mapping[str, str]) -> _File:
    """The header is the early line that, with some separator, gives the most known names."""
    name = name or ("The file" if isinstance(source, bytes) else str(source))
    lines = _lines(source, name)
    best, most = _File(name, lines, []), 0
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        for separator in _SEPARATORS:
            [row] = csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
            count = len({known[field] for field in map(_letters, row) if field in known})
            if count > most:
                best, most = _File(name, lines, row, number, separator), count
    for number, line in enumerate(lines[: best.header_line or None], 1):
        if "\0" in line:
            best.refuse(number, f"a heading or ID holds a NUL character. {_SAVE_AS}")
    return best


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


def _known_names(columns: Sequence[str], aliases: Aliases | None) -> dict[str, str]:
    known = {_letters(other): name for name, others in (aliases or {}).items() for other in others}
    return known | {_letters(column): column for column in columns}


def _columns(
    header: Sequence[object],
    known: Mapping[str, str],
    required: Sequence[str],
    optional: Sequence[str] | None,
    name: str,
) -> dict[int, str]:
    """The columns to keep, by position."""
    if len(header) > MAX_COLUMNS:
        raise Refusal(f"{name} has more than {MAX_COLUMNS} columns.")
    own = set(map(_letters, header))
    positions: dict[str, int] = {}
    for position, field in enumerate(header):
        column = known.get(_letters(field))
        if column and _letters(column) in own - {_letters(field)}:
            column = None  # An alias gives way to the column's own name.
        column = column or (plain_name(field) if optional is None else "")
        if column in positions and column in known.values():
            raise Refusal(f"{name} has two columns for {column}. Remove one.")
        if column:
            positions.setdefault(column, position)
    if missing := [column for column in required if column not in positions]:
        raise Refusal(f"{name} lacks {_listed(missing)}.")
    return {position: column for column, position in positions.items()}


def _tidied(cells: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    tidy = {}
    for position, name in enumerate(names):
        at, distinct = pd.factorize(cells.iloc[:, position])
        merged, texts = pd.factorize(np.array([*map(_text, distinct), None], dtype=object))
        tidy[name] = pd.Categorical.from_codes(merged[at], pd.Index(texts, dtype=str))
    return pd.DataFrame(tidy, cells.index)


def _text(cell: object) -> str | None:
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return None if text in ("", "NA") else unguarded(text)


def _letters(text: object) -> str:
    return plain_name(text).replace("_", "")


def _number(cell: str) -> float | None:
    cell = cell.replace("−", "-")
    value = float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def _flag(cell: str) -> float | None:
    value = _FLAGS.get(cell.casefold(), _number(cell))
    return value if value in (0, 1) else None


def _listed(columns: Sequence[str]) -> str:
    return f"the column{'s' * (len(columns) > 1)} {', '.join(columns)}"
