"""Untimed screens that any part can issue. Their text is shown as `static/src/protocol.ts` says."""

from collections.abc import Sequence
from random import Random

from cuewave.parts.base import Json, Trial


def page(title: str, text: str, figure: Json | None = None) -> Json:
    return {"title": title, "text": text, "figure": figure}


def pages(content: Sequence[Json], button: str = "Continue") -> Trial:
    """Pages to leaf through, with back and next."""
    return Trial("pages", {"pages": list(content), "button": button})


def pause(title: str, text: str, seconds: int = 0) -> Trial:
    """A rest that the space bar ends, once `seconds` have been counted down."""
    return Trial("pause", {"title": title, "text": text, "seconds": seconds})


def simulated_reading(kind: str, show: Json, random: Random) -> Json:
    least_s = 6 * len(show["pages"]) if kind == "pages" else show["seconds"] + 2
    return {"duration_ms": 1000 * least_s * random.uniform(1, 2)}
