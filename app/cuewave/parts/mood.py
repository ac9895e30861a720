"""The mood slider."""

from collections.abc import Sequence
from random import Random
from typing import ClassVar, Literal

from pydantic import Field

from cuewave.core.language import N_, _
from cuewave.parts.base import Answer, Context, Part, Persona, Player
from cuewave.parts.columns import SURVEYS, Column, blank_row
from cuewave.parts.settings import Wording
from cuewave.parts.trials import Json, Response, Show, Trial, responses_to


class MoodResponse(Response):
    value: float = Field(ge=0, le=1)


class MoodShow(Show):
    kind = "mood"
    response = MoodResponse
    prompt: str


class Mood(Part):
    """One click on a track that runs from a sad face to a happy one."""

    type: Literal["mood"]
    prompt: Wording = N_("How do you feel right now?")
    """The question above the slider."""

    responses: ClassVar = responses_to(MoodShow)
    tables: ClassVar = (SURVEYS,)
    is_one_page: ClassVar = True

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        return None if answers else [self.trial(context.name)]

    def trial(self, name: str) -> Trial:
        return MoodShow(prompt=_(self.prompt)).trial({"instrument": name}, SURVEYS.name)

    def score(self, trial: Trial, response: Json) -> list[Json]:
        given = MoodResponse(**response)
        return [self.row(trial, round(given.value, 3), given.duration_ms / 1000)]

    def row(self, trial: Trial, value: float, seconds: float | None) -> Json:
        rt = None if seconds is None else round(seconds, 3)
        answer = {"item": "mood", "position": 1, "value": value, "rt": rt}
        return blank_row(SURVEYS) | trial.key | answer

    def measure_columns(self) -> Sequence[Column]:
        return (Column("value", "Mood, from 0 (sad) to 1 (happy)"),)

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        return {"value": answers[0].rows[0]["value"]}

    def range_of_measure(self, measure: str) -> tuple[float, float]:
        return 0, 1

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        return 0.2

    def player(self, persona: Persona, random: Random) -> Player:
        usual = persona.trait("mood", lambda draw: draw.betavariate(5, 3))
        return lambda kind, show: {
            "duration_ms": random.uniform(3000, 9000),
            "value": min(1.0, max(0.0, random.gauss(usual, 0.1))),
        }
