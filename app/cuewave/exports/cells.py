"""Values as they are written into a CSV."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from io import StringIO
from typing import Any

import orjson

from cuewave.core.formulas import guarded

_EXPONENT = re.compile(rb"e[-+]?\d+[,\]]")


def cells(values: Iterable[Any]) -> list[Any]:
    return [_cell(value) for value in values]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    if isinstance(value, float):
        return value + 0.0  # SQLite keeps no sign on a zero, and PostgreSQL does.
    return int(value) if isinstance(value, bool) else value


def csv_bytes(rows: Sequence[Sequence[Any]]) -> bytes:
    """What the csv module writes, with an empty cell for a number that is not finite, and U+FFFD
    for a NUL, at which R and pandas stop reading."""
    json = orjson.dumps(rows, default=str)
    if _differs_only_in_punctuation(rows, json):
        # The csv module would make a whole export of trials over a quarter slower.
        lines = (b"],[" + json[2:-2] + b"],[").replace(b"],[null,", b"],[,")
        lines = lines.replace(b",null", b",").replace(b"],[", b"\r\n")
        return lines[2:].translate(None, b'"')
    written = StringIO()
    csv.writer(written).writerows(orjson.loads(json))
    return written.getvalue().replace("\0", "\ufffd").encode()


def _differs_only_in_punctuation(rows: Sequence[Sequence[Any]], json: bytes) -> bool:
    """So long as no cell is escaped or holds a comma, and no number is one that orjson spells in
    its own way: those under 0.0001 and, in some versions, those with any exponent."""
    return (
        bool(rows)
        and len(rows[0]) > 1
        and json.count(b",") == len(rows) * len(rows[0]) - 1
        and b"\\" not in json
        and b"0.0000" not in json
        and not _EXPONENT.search(json)
    )
