"""From the entries that an experiment sent to its attempts, each with jsPsych's rows.

A row travels as JSON text, in pieces if it is long, so that neither its size nor its depth can get
it refused. A row that the script changes later is sent again, and the last whole copy stands.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import orjson

from cuewave.parts.base import Answer, Entry, Json

UNREADABLE = "unreadable_row"
"""The one field of a row that did not arrive whole. It holds what did."""

MOST_ROWS = 1_000_000
_SURELY_WRITABLE_NESTING = 200

AttemptKey = tuple[int, int]
"""The page load, and which start of the experiment within it."""


@dataclass(frozen=True)
class Attempt:
    rows: dict[int, Json]
    """By their place in jsPsych's data, from 0."""
    ending: str
    counts: bool


def attempts(entries: Sequence[Entry], answer: Answer | None) -> list[Attempt]:
    """Oldest first. The one that ended the part counts or, while none has, the latest."""
    found: dict[AttemptKey, dict[int, Json]] = defaultdict(dict)
    for key, place, text in _texts(entries):
        if (row := _read(text)) is not None:
            found[key][place] = row
        else:
            found[key].setdefault(place, {UNREADABLE: text})
    ended = answer and (answer.tab, answer.response["start"])
    if ended:
        found.setdefault(ended, {})
    counting = ended or max(found, default=None)
    return [
        Attempt(
            dict(sorted(found[key].items())),
            answer.response["ending"] if answer and key == ended else "unfinished",
            key == counting,
        )
        for key in sorted(found)
    ]


def _texts(entries: Sequence[Entry]) -> Iterator[tuple[AttemptKey, int, str]]:
    copies: list[tuple[AttemptKey, int, dict[int, str]]] = []
    for entry in entries:
        match entry.data:
            case {
                "start": int(start),
                "row": int(place),
                "piece": int(piece),
                "text": str(text),
            } if 0 <= place < MOST_ROWS:
                key = (entry.tab, start)
            case other:
                key, place, piece, text = (entry.tab, 0), entry.number, 0, repr(other)
        if not (piece and copies and copies[-1][:2] == (key, place)):
            copies.append((key, place, {}))
        copies[-1][2][piece] = text
    for key, place, pieces in copies:
        # With a piece missing from its middle, a row could still parse, and be wrong.
        whole = len(pieces) == max(pieces) + 1
        yield key, place, ("" if whole else "[pieces are missing]") + "".join(pieces.values())


def _read(text: str) -> Json | None:
    try:
        row = orjson.loads(text)
        # orjson reads deeper than it writes, and the export has to write this.
        if text.count("[") + text.count("{") > _SURELY_WRITABLE_NESTING:
            orjson.dumps(row)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return row if isinstance(row, dict) else None
