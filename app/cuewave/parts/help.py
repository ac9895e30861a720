"""Help, as the browser gets it."""

from cuewave.parts.settings import Section
from cuewave.parts.trials import Prose


class Help(Section):
    alert: str
    text: Prose


class HelpOnChoice(Help):
    """It is added to a page on its way out, and not stored with it."""

    question: int
    """Its place on the page, from 0."""
    options: list[int]
    """The indexes of those that call for it."""
