"""What differs between two versions, line by line, for a person to read."""

import re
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
_WORD = re.compile(r"\w{1,40}|.")


@dataclass(frozen=True)
class FileDifference:
    path: str
    how: str
    lines: list[str]
    """Each begins with - if it went, or + if it came. None are given unless the file is text."""

    def for_a_terminal(self) -> list[str]:
        return [_printable(f"{self.path} is {self.how}."), *(f"  {line}" for line in self.lines)]

    def marked(self) -> Iterator[tuple[str, str, str, str]]:
        """Each line's sign, and its text before, in and after the stretch that was edited."""
        for line, partner in zip(self.lines, _partners(self.lines), strict=True):
            text, other = line[1:], (partner or line)[1:]
            start = _alike_for(text, other)
            end = len(text) - _alike_for(text[start:][::-1], other[start:][::-1])
            yield line[0], text[:start], text[start:end], text[end:]


def changed_lines(before: str, after: str, context: int = 0) -> list[str]:
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) > MOST_LINES_COMPARED:
        was, now = Counter(old), Counter(new)
        return [*(f"-{line}" for line in was - now), *(f"+{line}" for line in now - was)]
    lines = list(unified_diff(old, new, n=context, lineterm=""))[2:]
    return [line for line in lines if context or not line.startswith("@@")]


def between(
    tx: Transaction, study: Study, version: int, since: int | None = None
) -> Iterator[FileDifference]:
    """From `since`, or else the present version, to that one. Copies from npm are left out."""
    before, after = study_text(tx, study, since), study_text(tx, study, version)
    if before != after:
        # Whole, as a consent form's paragraph is one line.
        lines = changed_lines(before, after, context=2)
        yield FileDifference(STUDY_FILE, "changed", list(map(_printable, lines)))
    old, new = file_digests(tx, study, since), file_digests(tx, study, version)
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
    first = lines[:_MOST_LINES_SHOWN]
    shown = [_printable(_cut(*pair)) for pair in zip(first, _partners(first), strict=True)]
    return shown + [f"… and {len(lines) - len(shown):,} more lines"] * (len(lines) > len(shown))


def _partners(lines: list[str]) -> list[str | None]:
    """For each line, the one that it replaces or is replaced by."""
    partners: list[str | None] = [None] * len(lines)
    for run in re.finditer(r"(-+)(\++)", "".join(line[0] for line in lines)):
        if len(run[1]) == len(run[2]):
            for went, came in zip(range(*run.span(1)), range(*run.span(2)), strict=True):
                partners[went], partners[came] = lines[came], lines[went]
    return partners


def _alike_for(one: str, other: str) -> int:
    """For how many characters, in whole words."""
    if one == other:
        return len(one)
    pairs = zip(_WORD.finditer(one), _WORD.finditer(other), strict=False)
    return next((a.start() for a, b in pairs if a[0] != b[0]), min(len(one), len(other)))


def _cut(line: str, partner: str | None) -> str:
    """A long line is shown from just before its change."""
    if len(line) <= _LONGEST_LINE:
        return line
    start = max(0, _alike_for(line[1:], (partner or "")[1:]) - _LONGEST_LINE // 4)
    rest = line[1 + start :]
    return line[0] + "…" * bool(start) + rest[:_LONGEST_LINE] + "…" * (len(rest) > _LONGEST_LINE)


def _printable(line: str) -> str:
    """A terminal must not be sent a script's control characters."""
    if found := re.fullmatch(r"@@ -\S+ \+(\d+)\S* @@", line):
        return f"@ line {found[1]}"
    return "".join(c if c.isprintable() else "�" for c in line.expandtabs(4))
