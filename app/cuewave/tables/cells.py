"""Values as they are written into a CSV."""

import csv
from collections.abc import Iterable, Sequence
from datetime import datetime
from io import StringIO
from typing import Any

import orjson

from cuewave.formulas import guarded


def cells(values: Iterable[Any]) -> list[Any]:
    return [_cell(value) for value in values]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    return int(value) if isinstance(value, bool) else value


def csv_bytes(rows: Sequence[Sequence[Any]]) -> bytes:
    """Where no cell needs quoting, the rows' JSON is their CSV but for its punctuation, and orjson
    writes it three times as fast as the csv module."""
    if rows and len(rows[0]) > 1:
        text = orjson.dumps(rows, default=str)
        if b"\\" not in text and text.count(b",") == len(rows) * len(rows[0]) - 1:
            lines = (b"],[" + text[2:-2] + b"],[").replace(b"],[null,", b"],[,")
            lines = lines.replace(b",null", b",").replace(b"],[", b"\r\n")
            return lines[2:].translate(None, b'"')
    written = StringIO()
    csv.writer(written).writerows(rows)
    return written.getvalue().encode()
