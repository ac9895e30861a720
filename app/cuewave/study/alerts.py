"""An alert tells the researchers of an answer, and shows the person help."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cuewave.parts.base import Part
from cuewave.parts.conditions import Condition, Facts
from cuewave.parts.settings import Correctable, Name, Section, shaped
from cuewave.parts.text import Text

Recipient = Annotated[
    str,
    Field(max_length=254),
    shaped(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", "one e-mail address alone, such as lab@example.org"),
]


class Alert(Section):
    """Shows help, and stays at the top of the overview until someone records what they did."""

    name: Name
    """What the dashboard and exports call it."""
    when: Condition
    """It is raised, once in a session, when something in that session makes this hold."""
    show: Correctable[Annotated[str, Field(max_length=50_000)] | Literal[False]] = ""
    """The help that the person sees, or the name of a text part that has it. Unless set, the
    study's `help`. `false` shows nothing."""
    email: Correctable[list[Recipient]] = Field(default_factory=list, max_length=10)
    """Who is told that there is an alert. The message holds no answer and no ID."""

    @model_validator(mode="after")
    def _reads_a_part(self) -> Self:
        if not any(test.part for _, test in self.when.tests()):
            raise ValueError("an alert's `when` must test an answer or a measure")
        return self

    def help(self, parts: Mapping[str, Part], otherwise: str) -> str:
        if self.show is False:
            return ""
        named = parts.get(self.show)
        return (named.text if isinstance(named, Text) else self.show or otherwise).strip()

    def misnames_a_part(self, parts: Mapping[str, Part]) -> bool:
        """One plain word is no help to anyone, so it was meant for a part's name."""
        is_name = bool(self.show and re.fullmatch(r"[a-z][a-z0-9_-]*", self.show))
        return is_name and not isinstance(parts.get(str(self.show)), Text)

    def reads(self, part: str, facts: Facts) -> bool:
        """Which the study file alone can say."""
        return any(test.sources([part], facts) for _, test in self.when.tests())

    def is_raised(self, facts: Facts) -> bool:
        """An answer of an earlier visit raised its alert then, and is not enough for another."""
        todays = (t for _, t in self.when.tests() if t.part and t.day_read(facts) == facts.day)
        return any(test.holds(facts) for test in todays) and bool(self.when.holds(facts))

    def options_that_raise(self, name: str, part: Part, facts: Facts) -> Iterator[tuple[str, int]]:
        """Of a page that is yet to be answered: each question, and the index of each option of it,
        that would raise this whatever else is answered there."""
        tested = {test.name for _, test in self.when.tests() if test.answer and test.part == name}
        if self.is_raised(facts):
            return
        for question, item in part.askable().items():
            for index, number in enumerate(item.options if question in tested else ()):
                answer = frozenset([number]) if item.several else number
                if self.is_raised(facts.including(name, answers={question: answer})):
                    yield question, index
