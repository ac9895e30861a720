"""A page that is only read."""

from collections.abc import Sequence
from random import Random
from typing import ClassVar, Literal

from cuewave.core.language import _
from cuewave.parts.base import Answer, Context, Outline, Part, Persona, Player
from cuewave.parts.screens import PagesShow, page, pages, simulated_reading
from cuewave.parts.settings import Wording
from cuewave.parts.trials import Trial, responses_to


class Text(Part):
    """A page of information, help or debriefing."""

    type: Literal["text"]
    title: Wording = ""
    """The heading that participants see."""
    text: Wording = ""
    """What the page says. Needed before launch."""

    responses: ClassVar = responses_to(PagesShow)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        text = _(self.text).strip() or _("[This text has not been supplied yet.]")
        return None if answers else [pages([page(_(self.title), text)])]

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        """At 250 words a minute."""
        return len(self.text.split()) / 250

    def blockers(self, outline: Outline) -> list[str]:
        return [] if self.text.strip() else ["Write the page's `text`."]

    def player(self, persona: Persona, random: Random) -> Player:
        return lambda kind, show: simulated_reading(kind, show, random)
