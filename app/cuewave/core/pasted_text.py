"""Text as it comes out of a word processor: bullets, numbers, tabs and line breaks."""

import re
from itertools import pairwise

# Word copies the bullets of its Symbol and Wingdings fonts as private characters.
_BULLET = re.compile(r"\s*(?:[•●▪■‣\uf0b7\uf0d8\uf0fc\uf076]\s*|·\s+|[-*–ü✓Ø➢]\t\s*)(?=\S)")
_INNER_BULLET = re.compile(r"\s*(?:[◦○\uf0a7]\s*|[o§](?:\t|\s{2})\s*)(?=\S)")
_NUMBERED = re.compile(r"\s*\d{1,2}[.)]\s")
_TABBED = re.compile(r"\s*(?:\S|\(?(?:[\d.]{1,8}|[a-zA-Z]|[ivx]{1,4})[.)])\t")
_SOFT_BREAK = re.compile("[\v\u2028]")
_ITEM_NUMBER = re.compile(
    r"(?:Q|Item )?[(\[]?(\d{1,3})(?:[.):\]](?:\s+|(?=[A-Z]))|\t\s*| [-–] (?=\D))(\S.*)"
)
_BARE_NUMBER = re.compile(r"(\d{1,3}) +([A-Z].*)")


def as_markdown(text: str) -> str:
    """Bullets become "- ", and a soft break a backslash at the end of its line."""
    lines: list[str] = []
    indent, after_tabbed = "", False
    for line in re.split("\r\n|[\r\n\f\u2029]", text):
        is_tabbed = bool(_TABBED.match(line))
        if found := _BULLET.match(line):
            line, indent = f"- {line[found.end() :]}", "  "
        elif found := _INNER_BULLET.match(line):
            line = f"{indent}- {line[found.end() :]}"
        elif _NUMBERED.match(line) or line.startswith("- "):
            if is_tabbed and not indent and lines and lines[-1]:
                lines.append("")
            indent = "  " if line.startswith("- ") else "    "
        elif line.strip():
            # A word processor does not wrap lines, so this one does not continue the last.
            if (after_tabbed or is_tabbed) and lines and lines[-1]:
                lines.append("")
            indent = ""
        lines.append(_SOFT_BREAK.sub("\\\\\n", line.rstrip()))
        after_tabbed = is_tabbed
    return "\n".join(lines)


def with_lines_kept(pasted: str, before: str) -> str:
    """In a study file, a single line break only wraps. In pasted text it ends a paragraph, unless
    it falls in mid-sentence or was in the text `before`."""
    wraps = {_meeting(*pair) for pair in pairwise(before.splitlines())}
    lines = as_markdown(pasted).split("\n")
    kept = lines[:1]
    for last, line in pairwise(lines):
        is_listed = line.lstrip().startswith("- ") or (
            _NUMBERED.match(line) and _NUMBERED.match(last)
        )
        goes_on = line.lstrip()[:1].islower() and not re.search(r"[.:;!?]$", last)
        is_whole = re.match(r"\s*(\S*(@|://|www\.)\S*$|\(?\w{1,3}[.)]\s)", line)
        is_wrap = _meeting(last, line) in wraps or (goes_on and not is_whole and len(last) > 40)
        if last and line and not (is_listed or is_wrap or last.endswith("\\")):
            kept.append("")
        kept.append(line)
    return "\n".join(kept)


def _meeting(line: str, following: str) -> tuple[str, ...]:
    return (*line.split()[-1:], *following.split()[:1])


def without_numbers(items: list[str]) -> list[str]:
    """Items are shuffled, and an attention item has no number, so numbers would single it out."""
    items = [item[found.end() :] if (found := _BULLET.match(item)) else item for item in items]
    # A number with no stop after it may be part of the item, so only a whole list of them counts.
    for pattern, least in ((_ITEM_NUMBER, len(items) // 2 + 1), (_BARE_NUMBER, max(len(items), 3))):
        matches = [pattern.fullmatch(item) for item in items]
        if sum(map(bool, matches)) >= least:
            return [found[2] if found else item for found, item in zip(matches, items, strict=True)]
    return items
