"""What differs between two versions, line by line, for a person to read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff

from cuewave.conduct.studies.lifecycle import study_text
from cuewave.conduct.studies.versions import file_digests
from cuewave.parts.custom.folder import as_text, kind_of
from cuewave.parts.custom.pins import is_copy
from cuewave.store import blobs
from cuewave.store.database import Transaction
from cuewave.store.studies import Study
from cuewave.study.folder import STUDY_FILE

MOST_LINES_COMPARED = 3000
"""difflib can take minutes over more."""
_MOST_FILES_COMPARED, _MOST_LINES_SHOWN, _LONGEST_LINE = 30, 400, 300


@dataclass(frozen=True)
class FileDifference:
    path: str
    how: str
    lines: list[str]
    """Each begins with - if it went, or + if it came. None are given unless the file is text."""


def changed_lines(before: str, after: str, context: int = 0) -> list[str]:
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) > MOST_LINES_COMPARED:
        was, now = Counter(old), Counter(new)
        return [*(f"-{line}" for line in was - now), *(f"+{line}" for line in now - was)]
    lines = list(unified_diff(old, new, n=context, lineterm=""))[2:]
    return [line for line in lines if context or not line.startswith("@@")]


def between(tx: Transaction, study: Study, version: int) -> Iterator[FileDifference]:
    """From the study's present version to that one. The copies from npm are left out."""
    before, after = study_text(tx, study), study_text(tx, study, version)
    if before != after:
        yield FileDifference(STUDY_FILE, "changed", _shown(before, after))
    old, new = file_digests(tx, study), file_digests(tx, study, version)
    paths = {path for path, _ in old.items() ^ new.items() if not is_copy(path)}
    for number, path in enumerate(sorted(paths, key=lambda path: (not kind_of(path), path))):
        how = "added" if path not in old else "removed" if path not in new else "changed"
        lines = []
        if how == "changed" and number < _MOST_FILES_COMPARED:
            was, now = (as_text(blobs.read(tx.connection(), each[path])) for each in (old, new))
            lines = [] if "\0" in was or "\0" in now else _shown(was, now)
        yield FileDifference(path, how, lines)


def _shown(before: str, after: str) -> list[str]:
    lines = changed_lines(before, after, context=2)
    shown = [_printable(line) for line in lines[:_MOST_LINES_SHOWN]]
    return shown + [f"… and {len(lines) - len(shown):,} more lines"] * (len(lines) > len(shown))


def _printable(line: str) -> str:
    """A terminal must not be sent a script's control characters."""
    kept = line[:_LONGEST_LINE].expandtabs(4)
    return "".join(c if c.isprintable() else "�" for c in kept) + "…" * (len(line) > _LONGEST_LINE)
