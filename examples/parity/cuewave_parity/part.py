"""The parity task: is the digit odd or even?"""

from collections.abc import Sequence
from random import Random
from typing import ClassVar, Literal

from pydantic import Field

from cuewave.parts.base import (
    Answer,
    Context,
    Json,
    Part,
    Persona,
    Player,
    Response,
    Show,
    Trial,
    responses_to,
)
from cuewave.parts.columns import Column, Table

PARITY_TRIALS = Table(
    "parity-trials",
    "One row for each digit judged.",
    (
        Column("digit", "The digit shown"),
        Column("accuracy", "1 if the answer was right"),
        Column("rt", "Response time", "s"),
    ),
)


class ParityResponse(Response):
    said_odd: bool


class ParityShow(Show):
    kind = "parity"
    response = ParityResponse

    digit: int


class Parity(Part):
    """Judging digits as odd or even."""

    type: Literal["parity"]
    trials: int = Field(20, ge=1, le=500)
    """How many digits to show."""

    responses: ClassVar = responses_to(ParityShow)
    tables: ClassVar = (PARITY_TRIALS,)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        if answers:
            return None
        random = context.random("digits")
        digits = [random.randint(1, 9)]
        while len(digits) < self.trials:
            # The same digit twice running would look like a press that was missed.
            digits.append(random.choice([n for n in range(1, 10) if n != digits[-1]]))
        return [ParityShow(digit=digit).trial(table=PARITY_TRIALS.name) for digit in digits]

    def score(self, trial: Trial, response: Json) -> list[Json]:
        digit = ParityShow.model_validate(trial.show).digit
        right = response["said_odd"] == (digit % 2 == 1)
        rt = round(response["duration_ms"] / 1000, 4)
        return [{"digit": digit, "accuracy": int(right), "rt": rt}]

    def measure_columns(self) -> Sequence[Column]:
        return (Column("accuracy", "The share of right answers"),)

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        return {"accuracy": sum(answer.rows[0]["accuracy"] for answer in answers) / len(answers)}

    def minutes(self) -> float:
        return self.trials / 60

    def typical_trials(self) -> int:
        return self.trials

    def player(self, persona: Persona, random: Random) -> Player:
        lapse = 0.5 if persona.careless else 0.0
        return lambda kind, show: {
            "duration_ms": random.uniform(400, 1200),
            "said_odd": (show["digit"] % 2 == 1) != (random.random() < lapse),
        }
