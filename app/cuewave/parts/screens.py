"""Untimed screens that any part can issue."""

from collections.abc import Sequence
from random import Random

from pydantic import SerializeAsAny

from cuewave.core.language import _
from cuewave.parts.settings import Section
from cuewave.parts.trials import Json, Prose, Show, Trial


class Figure(Section, extra="allow"):
    """A picture. `name` picks one that a plugin folder draws, and the rest are its parameters."""

    name: str


class Page(Section):
    title: str
    text: Prose
    figure: SerializeAsAny[Figure] | None


class PagesShow(Show):
    kind = "pages"
    pages: list[Page]
    button: str = "Continue"
    """The label of the last page's button."""


class PauseShow(Show):
    kind = "pause"
    title: str
    text: Prose
    seconds: int = 0


def page(title: str, text: str, figure: Figure | Json | None = None) -> Page:
    return Page.model_validate({"title": title, "text": text, "figure": figure})


def pages(content: Sequence[Page], button: str | None = None) -> Trial:
    """Pages to leaf through, with back and next."""
    return PagesShow(pages=list(content), button=button or _("Continue")).trial()


def pause(title: str, text: str, seconds: int = 0) -> Trial:
    """A rest that the space bar ends, once `seconds` have been counted down."""
    return PauseShow(title=title, text=text, seconds=seconds).trial()


def simulated_reading(kind: str, show: Json, random: Random) -> Json:
    least_s = 6 * len(show["pages"]) if kind == "pages" else show["seconds"] + 2
    return {"duration_ms": 1000 * least_s * random.uniform(1, 2)}
