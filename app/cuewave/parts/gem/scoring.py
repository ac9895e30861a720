"""From what was pressed to the rows of the exports."""

from collections.abc import Sequence
from statistics import fmean

from cuewave.parts import attractiveness, timed
from cuewave.parts.base import Answer, Json, Trial
from cuewave.parts.columns import CHECKS, RATINGS, Column, Table
from cuewave.parts.gem.design import CHESTS, Design
from cuewave.parts.gem.shows import QueryShow
from cuewave.parts.money_choice import ChoiceResponse
from cuewave.parts.timed import TimedResponse, rows_in

PHASES = ("fixation", "cue", "feedback")

GEM_TRIALS = Table(
    "gem-trials",
    "One row for each answered trial of the gem task, without the practice.",
    (
        Column("block", "The block, from 1"),
        Column("trial", "The trial, from 1 and across blocks"),
        Column("stimulus", "The gem, by the name that it has in the ratings", holds="label"),
        Column("action", "The right response: go or no-go", holds="label"),
        Column("reward", "What the gem can pay: immediate or delayed", holds="label"),
        Column("choice", "1 for go, 0 for no-go"),
        Column("rt", "From the gem's first frame to the press", "s"),
        Column("accuracy", "1 if the response was right, whatever the feedback"),
        Column("sham", "1 if the feedback contradicted the accuracy"),
        Column("outcome", "1 if a reward was shown"),
        Column("edge", "The colour of the gem's edge: orange or blue", holds="label"),
        Column("amount", "The reward in play, in the titration's currency"),
        Column("delay_days", "The wait for that reward", "days"),
        Column("fixation_planned_ms", "How long the cross was meant to be shown", "ms"),
        Column("fixation_ms", "How long the cross was on screen", "ms"),
        Column("cue_ms", "How long the gem was on screen", "ms"),
        Column("feedback_ms", "How long the chests were on screen", "ms"),
        Column("late_presses", "Presses after the response, or after the gem had gone"),
        *timed.QUALITY_COLUMNS,
    ),
)


def rows(trial: Trial, response: Json) -> list[Json]:
    match trial.table:
        case GEM_TRIALS.name:
            return [_task_row(trial, TimedResponse(**response))]
        case RATINGS.name:
            return [attractiveness.rating_row(trial, response)]
        case CHECKS.name:
            answer, right = _judge_check(trial, response)
            asked = {name: trial.key[name] for name in ("instrument", "check", "attempt", "item")}
            rt = timed.rt_seconds(response["rt_ms"])
            return [asked | {"answer": answer, "accuracy": int(right), "rt": rt}]
    return []


def _task_row(trial: Trial, response: TimedResponse) -> Json:
    key, show, action = trial.key, trial.show, response.action
    return {
        **{name: key[name] for name in ("block", "trial", "action", "sham")},
        **{name: key[name] for name in ("amount", "delay_days")},
        "stimulus": show["gem"],
        "reward": show["reward"],
        "edge": show["edge"],
        "accuracy": int(action == key["action"]),
        "outcome": int(action == show["rewarded"]),
        "fixation_planned_ms": show["fixation_ms"],
        "late_presses": max(0, response.presses - response.early_presses - response.pressed),
        **timed.response_columns(response, PHASES),
    }


def _judge_check(trial: Trial, response: Json) -> tuple[str, bool]:
    if trial.key["check"] == "query":
        choice = ChoiceResponse(**response).choice
        return CHESTS[choice], choice == QueryShow(**trial.show).answer
    given = TimedResponse(**response)
    if trial.key["check"] == "practice":
        return given.action, given.action == trial.key["action"]
    # Holding or hammering the key must not pass for attention.
    if given.early_presses or given.held:
        return "early", False
    return ("in-time", True) if given.pressed else ("missed", False)


def practice_so_far(design: Design, answers: Sequence[Answer]) -> tuple[int, bool]:
    """How many loops have been played, and whether the practice has been passed."""
    practice = rows_in(CHECKS, answers, check="practice")
    if not practice:
        return 0, design.practice_trials == 0
    loops = practice[-1]["attempt"]
    accuracy = fmean(row["accuracy"] for row in practice if row["attempt"] == loops)
    return loops, accuracy >= design.practice_accuracy
