"""The robot task's exported rows."""

from cuewave.parts.base import Json, Trial
from cuewave.parts.columns import Column, Table
from cuewave.parts.form import FormResponse, FormShow
from cuewave.parts.robot.briefing import QUIZ_KEY
from cuewave.parts.timed import QUALITY_COLUMNS, TimedResponse, response_columns, rt_seconds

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
        Column(
            "runsheet",
            "The block's run sheet: 1a to 3b are the authors', and own1a to own3b are for other "
            "numbers of robots; empty in the standard task",
            holds="label",
        ),
        Column("trial", "The trial's number, running across blocks"),
        Column("exposure", "Which showing of this robot it is, from 1"),
        Column("stimulus", "The robot's number within the session"),
        Column("valence", "win or lose", holds="label"),
        Column("action", "The right action: go or no-go", holds="label"),
        Column("robot", "The trial type: gw, ngw, gal or ngal", holds="label"),
        Column("rune", "The chest symbol, within its set", holds="label"),
        Column(
            "rune_set",
            "The symbol's set: abstract01 to abstract24 are abstract symbols, and set1 to set4 "
            "are pictures",
            holds="label",
        ),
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


def task_row(trial: Trial, response: TimedResponse) -> Json:
    show, pressed = trial.show, response.pressed
    return {
        **trial.key["row"],
        "accuracy": int(pressed == trial.key["row"]["correct"]),
        "outcome": show["go_points" if pressed else "nogo_points"],
        "total_keys": response.presses,
        "color": show["light"],
        **response_columns(response, PHASES),
    }


def practice_row(trial: Trial, response: TimedResponse) -> Json:
    return {
        **trial.key["row"],
        "answer": response.action,
        "accuracy": int(response.pressed == trial.key["go"] and response.valid),
        "rt": rt_seconds(response.rt_ms),
    }


def quiz_rows(trial: Trial, response: FormResponse) -> list[Json]:
    rows = []
    for field in FormShow(**trial.show).fields:
        answer = response.answers.get(field.name)
        if not isinstance(answer, int) or answer not in range(len(field.options)):
            raise ValueError(f"the quiz question {field.name} needs one of its options")
        right = int(answer == QUIZ_KEY[field.name])
        # A quiz without them was issued by a release that spoke only English.
        in_english = trial.key.get("options", {}).get(field.name, field.options)
        given = {"item": field.name, "answer": in_english[answer], "accuracy": right}
        rows.append(trial.key["row"] | given | {"rt": round(response.duration_ms / 1000, 3)})
    return rows
