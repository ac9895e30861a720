"""Rating each of the two matched rewards on its own."""

from collections.abc import Sequence
from decimal import Decimal
from random import Random
from typing import ClassVar, Literal

from cuewave.core.language import N_, _
from cuewave.parts import attractiveness
from cuewave.parts.attractiveness import RatingShow
from cuewave.parts.base import Answer, Context, Outline, Part, Persona, Player
from cuewave.parts.columns import RATINGS, Column
from cuewave.parts.money_choice import Reward
from cuewave.parts.settings import Name, Wording
from cuewave.parts.titration.chooser import present_value
from cuewave.parts.titration.part import titration_faults, titration_named
from cuewave.parts.trials import Json, Trial, responses_to


class RewardRatings(Part):
    """How attractive the person finds each of the two rewards that a titration matched. The ends
    of the scale show a reward a little worse, and one a little better, than either."""

    type: Literal["reward-ratings"]
    titration: Name = "titration"
    """The part that matched the rewards."""
    prompt: Wording = N_("How attractive is this reward?")
    """The question above each reward."""

    responses: ClassVar = responses_to(RatingShow)
    tables: ClassVar = (RATINGS,)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        if answers:
            return None
        source = titration_named(context.parts, self.titration)
        today, later = source.matched_pair(context.earlier[self.titration])
        anchors = [
            source.option(Decimal(str(today.amount)) - source.half_step, source.delay_days + 1),
            source.option(source.delayed_amount + source.half_step, 0),
        ]
        items = {
            item: RatingShow(prompt=_(self.prompt), reward=reward, anchors=anchors)
            for item, reward in (("immediate", today), ("delayed", later))
        }
        return attractiveness.rating_trials(context.name, items, context.random("order"))

    def score(self, trial: Trial, response: Json) -> list[Json]:
        return [attractiveness.rating_row(trial, response)]

    def measure_columns(self) -> Sequence[Column]:
        return (
            Column("immediate", "The rating of the reward today, from 0 to 100"),
            Column("delayed", "The rating of the later reward, from 0 to 100"),
        )

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        return {row["item"]: row["value"] for answer in answers for row in answer.rows}

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        return 0.4

    def typical_trials(self) -> int:
        return 2

    def player(self, persona: Persona, random: Random) -> Player:
        def play(kind: str, show: Json) -> Json:
            rewards = (Reward(**reward) for reward in (show["reward"], *show["anchors"]))
            worth, worst, best = (present_value(persona, reward) for reward in rewards)
            return attractiveness.simulated_rating(100 * (worth - worst) / (best - worst), random)

        return play

    def prerequisites(self) -> Sequence[str]:
        return (self.titration,)

    def faults(self, outline: Outline) -> list[str]:
        return titration_faults(outline, "titration", self.titration)
