"""E-mail addresses as people type them, and as mail programs copy them."""

import re
from email.utils import parseaddr

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@(?:[A-Za-z0-9-]+\.)+[A-Za-z][\w-]+", re.ASCII)
_BETWEEN_SEMICOLONS = re.compile(r'(?:"[^"]*"|[^;\t])+')
_BETWEEN_COMMAS = re.compile(r'(?:"[^"]*"|[^,])+')
_LONGEST = 500


def address_in(typed: str) -> str:
    """Empty unless it holds just one, as with a second someone would be missed."""
    if len(typed) > _LONGEST or "\n" in typed:
        return ""
    # The name is left out, as mail programs copy names that the standard does not allow.
    _, address = parseaddr(typed[max(0, typed.rfind("<")) :].replace("mailto:", ""))
    only_one = typed.count("@") == typed.lower().count(address.lower())
    return address if _ADDRESS.fullmatch(address) and only_one else ""


def recipients(line: str) -> list[str]:
    """Each with their name, in which a comma may stand unquoted: `Lee, Ann <ann@example.org>`."""
    found = []
    for group in _BETWEEN_SEMICOLONS.findall(line):
        pieces: list[str] = []
        for piece in filter(None, map(str.strip, _BETWEEN_COMMAS.findall(group))):
            if "@" not in piece:
                pieces.append(piece)
                continue
            found += [", ".join([*pieces, piece])] if "<" in piece else [*pieces, piece]
            pieces = []
        found += [", ".join(pieces)] if pieces else []
    return found
