"""Splits the text of a study file into its strings, comments, words and marks, even if it is
not valid TOML."""

import re

_STRING = (
    r'"""(?:[^"\\]|\\.|"(?!""))*+(?:"{3,5}|\\?\Z)'
    r"|'''(?:[^']|'(?!''))*+(?:'{3,5}|\Z)"
    r'|"(?:[^"\\\n]|\\[^\n])*+"?'
    r"|'[^'\n]*+'?"
)
TOKEN = re.compile(rf"{_STRING}|#[^\n]*+|[\w+-]++|[^ \t]", re.DOTALL)


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
