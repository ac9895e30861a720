"""The codebook: what each exported column means."""

from collections.abc import Iterable

from cuewave.exports.cells import cells
from cuewave.exports.scope import Contents
from cuewave.parts.columns import Column, Table

_COLUMNS = tuple(Column(name, "", holds="label") for name in ("table", "column", "meaning", "unit"))


def codebook(tables: Iterable[Table]) -> Contents:
    rows = [
        cells((table.name, column.name, column.meaning, column.unit))
        for table in tables
        for column in table.columns
    ]
    return Contents(_COLUMNS, [rows])
