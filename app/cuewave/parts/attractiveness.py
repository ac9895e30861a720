"""Rating one thing at a time on a slider from very unattractive (0) to very attractive (100)."""

from collections.abc import Mapping
from random import Random

from pydantic import Field, SerializeAsAny

from cuewave.parts.columns import RATINGS
from cuewave.parts.money_choice import Reward
from cuewave.parts.screens import Figure
from cuewave.parts.trials import Json, Response, Show, Trial


class RatingResponse(Response):
    value: int = Field(ge=0, le=100)


class RatingShow(Show):
    kind = "attractiveness"
    response = RatingResponse
    prompt: str
    figure: SerializeAsAny[Figure] | None = None
    reward: Reward | None = None
    """The thing to rate is a figure or a reward."""
    anchors: list[Reward] = Field(default=[])
    """Rewards to show at the two ends of the scale, if any."""


def rating_trials(instrument: str, items: Mapping[str, RatingShow], random: Random) -> list[Trial]:
    """One trial an item, shuffled."""
    return [
        items[item].trial({"instrument": instrument, "item": item, "position": place}, RATINGS.name)
        for place, item in enumerate(random.sample(sorted(items), len(items)), 1)
    ]


def rating_row(trial: Trial, response: Json) -> Json:
    given = RatingResponse(**response)
    return {**trial.key, "value": given.value, "rt": round(given.duration_ms / 1000, 4)}


def simulated_rating(liking: float, random: Random) -> Json:
    value = min(100, max(0, round(random.gauss(liking, 10))))
    return {"value": value, "duration_ms": random.lognormvariate(8.2, 0.3)}
