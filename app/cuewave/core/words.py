"""Numbers in sentences, and the reasons that researchers give."""

from cuewave.errors import Refusal


def count_of(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def a_reason(typed: str) -> str:
    """On one line, as the audit log keeps it."""
    reason = " ".join(typed.replace("\0", "").split())
    if not 0 < len(reason) <= 1000:
        raise Refusal("Give a reason, in at most 1,000 characters.")
    return reason
