"""Rating one thing at a time on a slider from very unattractive (0) to very attractive (100)."""

from collections.abc import Mapping, Sequence
from random import Random

from pydantic import Field

from cuewave.parts.base import Json, Response, Trial
from cuewave.parts.columns import RATINGS

KIND = "attractiveness"


class RatingResponse(Response):
    value: int = Field(ge=0, le=100)


def rating_trials(
    instrument: str,
    prompt: str,
    things: Mapping[str, Json],
    random: Random,
    anchors: Sequence[Json] = (),
) -> list[Trial]:
    """One trial a thing, shuffled. A thing has a `figure` or a `reward`; `anchors` are rewards
    to show at the two ends of the scale."""
    return [
        Trial(
            KIND,
            {"prompt": prompt, **things[item], "anchors": list(anchors)},
            {"instrument": instrument, "item": item, "position": position},
            RATINGS.name,
        )
        for position, item in enumerate(random.sample(sorted(things), len(things)), 1)
    ]


def rating_row(trial: Trial, response: Json) -> Json:
    return {**trial.key, "value": response["value"], "rt": round(response["duration_ms"] / 1000, 4)}


def simulated_rating(liking: float, random: Random) -> Json:
    value = min(100, max(0, round(random.gauss(liking, 10))))
    return {"value": value, "duration_ms": random.lognormvariate(8.2, 0.3)}
