"""Two edits that began from the same version of a study file."""

from difflib import SequenceMatcher, unified_diff


def _edits(before: str, after: str) -> set[tuple[int, int, tuple[str, ...]]]:
    old, new = before.splitlines(), after.splitlines()
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return {(a, b, tuple(new[c:d])) for step, a, b, c, d in steps if step != "equal"}


def undoes_later_work(edited: str, latest: str, mine: str) -> bool:
    return edited != latest and not _edits(edited, latest) <= _edits(edited, mine)


def changed_lines(before: str, after: str) -> list[str]:
    """Each begins with - if it went, or + if it came."""
    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))
    return [line for line in lines[2:] if not line.startswith("@@")]
