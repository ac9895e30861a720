"""The consent form."""

import json
from collections.abc import Sequence
from hashlib import sha256
from random import Random
from typing import ClassVar, Literal

from pydantic import Field

from cuewave.core.language import N_, _
from cuewave.parts.base import Answer, Context, Outline, Part, Persona, Player, Stop
from cuewave.parts.columns import Column
from cuewave.parts.settings import Correctable, Wording
from cuewave.parts.trials import Inline, Json, Prose, Response, Show, Trial, responses_to

ADULTS_ONLY = N_("You are 18 or over.")


class ConsentResponse(Response):
    agreed: bool


class ConsentShow(Show):
    kind = "consent"
    response = ConsentResponse
    title: str
    text: Prose
    who_may_take_part: Inline[list[str]]


class Consent(Part):
    """Shows the consent form. Declining ends the session."""

    type: Literal["consent"]
    title: Wording = N_("Your consent")
    """The heading above the consent form."""
    text: Wording = ""
    """The form that your ethics board approved. Needed before launch."""
    who_may_take_part: Correctable[list[str]] = Field(default_factory=list)
    """What people confirm about themselves, besides being 18 or over, which is always stated."""

    responses: ClassVar = responses_to(ConsentShow)
    gives_consent: ClassVar = True

    def form(self) -> ConsentShow:
        text = _(self.text).strip() or _("[The consent form has not been supplied yet.]")
        conditions = [_(line) for line in (ADULTS_ONLY, *self.who_may_take_part)]
        return ConsentShow(title=_(self.title), text=text, who_may_take_part=conditions)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | Stop | None:
        if not answers:
            return [self.form().trial()]
        return None if ConsentResponse(**answers[0].response).agreed else Stop("declined")

    def measure_columns(self) -> Sequence[Column]:
        return (Column("version", "A fingerprint of the consent text agreed to", holds="label"),)

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        shown = json.dumps(answers[0].trial.show, sort_keys=True)
        return {"version": f"v{sha256(shown.encode()).hexdigest()[:10]}"}

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        """At 250 words a minute, and for a form of usual length until it has been pasted in."""
        return len(self.text.split()) / 250 or 1

    def blockers(self, outline: Outline) -> list[str]:
        return [] if self.text.strip() else ["Paste your consent form into `text`."]

    def player(self, persona: Persona, random: Random) -> Player:
        return lambda kind, show: {"duration_ms": random.uniform(15_000, 70_000), "agreed": True}
