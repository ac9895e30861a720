"""The robot task's exported rows, and what a session of them adds up to."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from cuewave.parts.base import Chart, Json, Trial
from cuewave.parts.columns import Column, Table
from cuewave.parts.robot.shows import RobotShow
from cuewave.parts.timed import QUALITY_COLUMNS, TimedResponse, mean_of, response_columns

PHASES = {
    "belt": "the belt moved",
    "still": "the robot stood in the dark scanner",
    "fade": "the symbol and light took to appear",
    "window": "the response window was open",
    "feedback": "the points were shown",
}

ROBOT_TRIALS = Table(
    "robot-trials",
    "One row for each answered trial of the robot task, without practice.",
    (
        Column("block", "The block, in the order played"),
        Column("runsheet", "The block's run sheet; empty in the standard task", holds="label"),
        Column("trial", "The trial's number, running across blocks"),
        Column("exposure", "Which showing of this robot it is, from 1"),
        Column("stimulus", "The robot's number within the session"),
        Column("valence", "win or lose", holds="label"),
        Column("action", "The right action: go or no-go", holds="label"),
        Column("robot", "The trial type: gw, ngw, gal or ngal", holds="label"),
        Column("rune", "The chest symbol, within its set", holds="label"),
        Column("rune_set", "The session's set of symbols", holds="label"),
        Column("correct", "The right action as a number (1 is go), not whether it was taken"),
        Column("choice", "1 if the space bar was pressed in the window"),
        Column("rt", "Response time from the opening of the window; empty without a press", "s"),
        Column("accuracy", "1 if the choice was the right action"),
        Column("sham", "1 if the two outcomes were swapped"),
        Column("outcome", "The points shown: 10, 1, -1 or -10"),
        Column("total_keys", "Presses in the whole trial, early and late ones included"),
        Column("color", "The scanner's light", holds="label"),
        *(Column(f"{phase}_ms", f"How long {what}", "ms") for phase, what in PHASES.items()),
        *QUALITY_COLUMNS,
    ),
)

CHOICE_MEASURES = (
    Column("accuracy", "Share of valid trials with the right action", "share"),
    Column("gw_accuracy", "The same on go-to-win trials", "share"),
    Column("go_rate_win", "Share of valid win trials with a press", "share"),
    Column("go_rate_lose", "Share of valid lose trials with a press", "share"),
    Column(
        "same_response", "Share of valid trials with the commoner of the two responses", "share"
    ),
)


def task_row(trial: Trial, response: TimedResponse) -> Json:
    show = RobotShow(**trial.show)
    return {
        **trial.key["row"],
        "accuracy": int(response.pressed == trial.key["row"]["correct"]),
        "outcome": show.go_points if response.pressed else show.nogo_points,
        "total_keys": response.presses,
        "color": show.light,
        **response_columns(response, PHASES),
    }


def choice_measures(valid: Sequence[Json]) -> Json:
    presses = sum(row["choice"] for row in valid)
    return {
        "accuracy": mean_of("accuracy", valid),
        "gw_accuracy": mean_of("accuracy", valid, robot="gw"),
        "go_rate_win": mean_of("choice", valid, valence="win"),
        "go_rate_lose": mean_of("choice", valid, valence="lose"),
        "same_response": max(presses, len(valid) - presses) / len(valid) if valid else None,
    }


def learning_curves(rows: Sequence[Json]) -> Chart:
    choices = defaultdict(list)
    for row in rows:
        if row["valid"]:
            choices[row["robot"], row["exposure"]].append(row["choice"])
    exposures = range(1, max((row["exposure"] for row in rows), default=0) + 1)
    series = {
        name: [round(fmean(choices[robot, n]), 3) if choices[robot, n] else None for n in exposures]
        for robot, name in _SERIES_NAMES.items()
    }
    return Chart("Robot learning curves", "Showing of the robot", "Share of go responses", series)


_SERIES_NAMES = {
    "gw": "Go to win",
    "ngw": "No-go to win",
    "gal": "Go to avoid losing",
    "ngal": "No-go to avoid losing",
}
