"""The one way in which two IDs are compared."""

from collections.abc import Iterable
from unicodedata import normalize


def without_spaces(text: str) -> str:
    return "".join(character for character in text if character.isprintable() and character != " ")


def matching_form(identifier: str) -> str:
    """Spaces, letter case and the two ways of writing an accent make no difference."""
    return normalize("NFC", normalize("NFD", without_spaces(identifier)).casefold())


def one_spelling(identifiers: Iterable[str]) -> dict[str, str]:
    """From each ID to the first of those that match it."""
    first: dict[str, str] = {}
    return {each: first.setdefault(matching_form(each), each) for each in identifiers}
