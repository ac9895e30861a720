"""Whether a question may be skipped, and what a score is when some were."""

from collections.abc import Sequence
from random import Random
from typing import Annotated, Any, Literal

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from cuewave.parts.base import Persona
from cuewave.parts.trials import Response

ASK_AGAIN = "ask-again"
_SIMULATED_SKIPS = {False: 0.05, ASK_AGAIN: 0.02, True: 0}


def _in_plain_words(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(f'this must be true, false or "{ASK_AGAIN}"') from None


Required = Annotated[bool | Literal["ask-again"], WrapValidator(_in_plain_words)]


class PageResponse(Response):
    asked_again: bool = False
    """The page pointed out the unanswered questions, and the person went on."""

    def may_skip(self, required: Required) -> bool:
        return self.asked_again if required == ASK_AGAIN else not required


def in_words(required: Required) -> str:
    """Empty for a question that must be answered."""
    return {False: "optional", ASK_AGAIN: "may be skipped after one reminder", True: ""}[required]


def scale_score(scores: Sequence[float | None], max_missing: int) -> float | None:
    """The sum, with the mean of the answered items standing in for each of the others. It is
    unknown if more are missing than the scale bears."""
    given = [score for score in scores if score is not None]
    if len(given) == len(scores):
        return sum(given)
    if not given or len(scores) - len(given) > max_missing:
        return None
    return round(sum(given) * len(scores) / len(given), 6)


def simulated_skip(persona: Persona, question: str, required: Required) -> bool:
    """Someone who won't answer a question won't at their next visit either."""
    return Random(f"{persona.seed}/skips/{question}").random() < _SIMULATED_SKIPS[required]
