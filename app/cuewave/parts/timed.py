"""What the frame-timed go/no-go tasks share: the response, its quality columns, and two
measures of whether the task was played in one go and at a possible speed."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise

from pydantic import Field

from cuewave.parts.base import Answer, Json, Response
from cuewave.parts.columns import Column


class TimedResponse(Response):
    rt_ms: float | None = Field(ge=0)
    """From the frame that opened the response window to the first fresh press within it."""
    phases_ms: dict[str, float] = Field(max_length=10)
    """How long each phase was on screen."""
    presses: int = Field(ge=0, le=10_000)
    """Every fresh press of the trial, the response included. Auto-repeats don't count."""
    early_presses: int = Field(ge=0, le=10_000)
    held: bool
    """The key was already down when the window opened."""
    focused: bool
    """The page was visible and had the keyboard for the whole window."""
    longest_frame_ms: float = Field(ge=0)


QUALITY_COLUMNS = (
    Column("longest_frame_ms", "The longest wait between two frames of the trial", "ms"),
    Column("early_presses", "Presses before the response window"),
    Column("held", "1 if the key was already down when the window opened"),
    Column("focused", "1 if the page had the keyboard for the whole window"),
    Column("valid", "0 if the page could not take a key press, so no response is not a choice"),
)

TIMING_MEASURES = (
    Column("longest_gap", "Longest time away while the same stimuli were being learned", "min"),
    Column("pace", "Time taken by the server's clock, over the time needed to show the trials"),
    Column(
        "invalid_share", "Share of trials on which the page could not take a key press", "share"
    ),
    Column("held_share", "Share of trials with the key held down from before the window", "share"),
    Column(
        "stutter_share", "Share of trials with a wait of over 50 ms between two frames", "share"
    ),
)


def quality(response: Json) -> Json:
    pressed = response["rt_ms"] is not None
    return {
        "longest_frame_ms": round(response["longest_frame_ms"], 1),
        "early_presses": response["early_presses"],
        "held": int(response["held"]),
        "focused": int(response["focused"]),
        "valid": int(pressed or (response["focused"] and not response["held"])),
    }


def rt_seconds(response: Json) -> float | None:
    return None if response["rt_ms"] is None else round(response["rt_ms"] / 1000, 4)


def overrun(response: Json, window_ms: float) -> str | None:
    """A window closes on a frame, so a press may fairly come a few frames after it was due to."""
    return "rt-past-window" if (response["rt_ms"] or 0) > window_ms + 100 else None


def timing_measures(
    answers: Sequence[Answer],
    needed_ms: Callable[[Answer], float],
    stimulus_group: Callable[[Answer], object],
) -> Json:
    """`answers` are the task's trials. A gap counts only between two of one stimulus group."""
    if not answers or answers[0].received_at is None:
        return {column.name: None for column in TIMING_MEASURES}
    gaps_s = [
        (after.answered_at - before.answered_at).total_seconds() - needed_ms(after) / 1000
        for before, after in pairwise(answers)
        if before.answered_at and after.answered_at
        if stimulus_group(before) == stimulus_group(after)
    ]
    taken_s = sum(_span_s(list(step)) for _, step in groupby(answers, lambda answer: answer.step))
    return {
        "longest_gap": round(max([0.0, *gaps_s]) / 60, 3),
        "pace": round(taken_s * 1000 / sum(map(needed_ms, answers)), 3),
        "invalid_share": sum(not answer.rows[0]["valid"] for answer in answers) / len(answers),
        "held_share": sum(answer.rows[0]["held"] for answer in answers) / len(answers),
        "stutter_share": sum(a.rows[0]["longest_frame_ms"] > 50 for a in answers) / len(answers),
    }


def _span_s(step: Sequence[Answer]) -> float:
    return max(
        (answer.received_at - answer.issued_at).total_seconds()
        for answer in step
        if answer.received_at and answer.issued_at
    )


def simulated_response(rt_ms: float | None, phases_ms: dict[str, float]) -> Json:
    return {
        "duration_ms": sum(phases_ms.values()),
        "rt_ms": rt_ms,
        "phases_ms": phases_ms,
        "presses": int(rt_ms is not None),
        "early_presses": 0,
        "held": False,
        "focused": True,
        "longest_frame_ms": 16.7,
    }
