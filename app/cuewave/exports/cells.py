"""Values as they are written into a CSV."""

import csv
import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from io import StringIO
from typing import Any

from cuewave.core.formulas import guarded


def cells(values: Iterable[Any]) -> list[Any]:
    return [_cell(value) for value in values]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    if isinstance(value, float):
        # SQLite keeps no sign on a zero, and PostgreSQL does.
        return value + 0.0 if math.isfinite(value) else None
    return int(value) if isinstance(value, bool) else value


def csv_bytes(rows: Sequence[Sequence[Any]]) -> bytes:
    """A NUL becomes U+FFFD, as R and pandas stop reading at one."""
    written = StringIO()
    csv.writer(written).writerows(rows)
    return written.getvalue().replace("\0", "\ufffd").encode()
