"""The one way in which two IDs are compared."""

from unicodedata import normalize


def without_spaces(text: str) -> str:
    return "".join(character for character in text if character.isprintable() and character != " ")


def matching_form(identifier: str) -> str:
    """Spaces, letter case and the two ways of writing an accent make no difference."""
    return normalize("NFC", normalize("NFD", without_spaces(identifier)).casefold())
