"""What the frame-timed go/no-go tasks share: the response, its quality columns and measures."""

from collections.abc import Callable, Iterable, Sequence

from pydantic import Field, field_validator

from cuewave.parts import clocks
from cuewave.parts.base import Answer, Json, Response
from cuewave.parts.columns import Column, Table

_LONGEST_PHASE_NAME = 100


class OutcomeResponse(Response):
    """To a trial that shows its outcome. The browser keeps the answer before that is drawn."""

    duration_ms: float | None = Field(ge=0)  # type: ignore[assignment]
    """None if the trial was then cut off, as by a reload."""


class TimedResponse(OutcomeResponse):
    rt_ms: float | None = Field(ge=0)
    """From the frame that opened the response window to the first fresh press within it."""
    phases_ms: dict[str, float] = Field(max_length=10)
    """How long each phase was on screen, leaving out any that was cut off."""
    presses: int = Field(ge=0, le=10_000)
    """Every fresh press of the trial, the response included. Auto-repeats don't count."""
    early_presses: int = Field(ge=0, le=10_000)
    held: bool
    """The key was already down when the window opened."""
    focused: bool
    """The page was visible and had the keyboard for the whole window."""
    longest_frame_ms: float = Field(ge=0)

    @field_validator("phases_ms")
    @classmethod
    def _only_names_of_phases(cls, phases: dict[str, float]) -> dict[str, float]:
        """Passed over as an unknown field is, so that they can't be used to store things."""
        if len("".join(phases)) <= _LONGEST_PHASE_NAME:
            return phases
        return {name: ms for name, ms in phases.items() if len(name) <= _LONGEST_PHASE_NAME}

    @property
    def pressed(self) -> bool:
        return self.rt_ms is not None

    @property
    def action(self) -> str:
        return "go" if self.pressed else "no-go"

    @property
    def valid(self) -> bool:
        """False if the page could not take a key press, so that no response was not a choice."""
        return self.pressed or (self.focused and not self.held)


QUALITY_COLUMNS = (
    Column("longest_frame_ms", "The longest wait between two frames of the trial", "ms"),
    Column("early_presses", "Presses before the response window"),
    Column("held", "1 if the key was already down when the window opened"),
    Column("focused", "1 if the page had the keyboard for the whole window"),
    Column("valid", "0 if the page could not take a key press, so no response is not a choice"),
)

TIMING_MEASURES = (
    Column(
        "longest_gap",
        "Longest time away while the same stimuli were being learned; empty if the clocks conflict",
        "min",
    ),
    Column(
        "pace",
        "Time taken by the server's clock, over the time needed to show the trials; empty if that "
        "clock may have been set back",
    ),
    Column(
        "invalid_share",
        "Share of trials on which the page could not take a key press",
        "share",
        timing="missed trials",
    ),
    Column(
        "held_share",
        "Share of trials with the key held down from before the window",
        "share",
        timing="key held",
    ),
    Column(
        "stutter_share",
        "Share of trials with a wait of over 50 ms between two frames",
        "share",
        timing="trials with a stutter",
    ),
)


def response_columns(response: TimedResponse, phases: Iterable[str]) -> Json:
    """The press, how long each phase was shown, and the QUALITY_COLUMNS."""
    shown_ms = response.phases_ms
    columns: Json = {"choice": int(response.pressed), "rt": rt_seconds(response.rt_ms)}
    for phase in phases:
        columns[f"{phase}_ms"] = round(shown_ms[phase], 1) if phase in shown_ms else None
    columns["longest_frame_ms"] = round(response.longest_frame_ms, 1)
    columns["early_presses"] = response.early_presses
    columns["held"] = int(response.held)
    columns["focused"] = int(response.focused)
    columns["valid"] = int(response.valid)
    return columns


def rt_seconds(rt_ms: float | None) -> float | None:
    return None if rt_ms is None else round(rt_ms / 1000, 4)


def overrun(rt_ms: float | None, window_ms: float) -> str | None:
    """A window closes on a frame, so a press may fairly come a few frames after it was due to."""
    return "rt-past-window" if (rt_ms or 0) > window_ms + 100 else None


def rows_in(table: Table, answers: Sequence[Answer], **wanted: object) -> list[Json]:
    """The table's rows among these answers, or only those with the `wanted` values."""
    name = table.name
    rows = [row for answer in answers if answer.trial.table == name for row in answer.rows]
    return _with(wanted, rows)


def _with(wanted: Json, rows: list[Json]) -> list[Json]:
    for column, value in wanted.items():
        rows = [row for row in rows if column in row and row[column] == value]
    return rows


def mean_of(column: str, rows: Iterable[Json], **wanted: object) -> float | None:
    """A ratio of whole numbers, so that 132 of 240 is exactly the threshold 0.55."""
    values = [row[column] for row in _with(wanted, list(rows))]
    return sum(values) / len(values) if values else None


def timing_measures(
    table: Table,
    answers: Sequence[Answer],
    needed_ms: clocks.NeededMs,
    stimulus_group: Callable[[Answer], object],
) -> Json:
    """Over the trials of `table`, among all of the part's `answers`."""
    played = [answer for answer in answers if answer.trial.table == table.name]
    if not played or played[0].received_at is None:
        return {column.name: None for column in TIMING_MEASURES}
    by_the_clocks = {
        "longest_gap": clocks.longest_gap(played, answers, needed_ms, stimulus_group),
        "pace": clocks.pace(played, needed_ms),
    }
    rows = [answer.rows[0] for answer in played]
    measures: Json = {
        **by_the_clocks,
        "invalid_share": sum(not row["valid"] for row in rows) / len(rows),
        "held_share": mean_of("held", rows),
        "stutter_share": sum(row["longest_frame_ms"] > 50 for row in rows) / len(rows),
    }
    if in_doubt := [name for name, value in by_the_clocks.items() if value is None]:
        measures["in_doubt"] = in_doubt
    return measures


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
