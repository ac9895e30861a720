"""From what was pressed to the rows of the exports, and from those to a run's measures."""

from collections.abc import Sequence
from statistics import fmean

from cuewave.parts import attractiveness, timed
from cuewave.parts.base import Answer, Chart, Json, Trial
from cuewave.parts.columns import CHECKS, RATINGS
from cuewave.parts.gem.columns import GEM_TRIALS
from cuewave.parts.gem.design import CHESTS, CONDITIONS, Design
from cuewave.parts.gem.shows import GemShow, QueryShow
from cuewave.parts.money_choice import ChoiceResponse
from cuewave.parts.timed import TimedResponse, mean_of, rows_in

PHASES = ("fixation", "cue", "feedback")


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
    key, show, action = trial.key, GemShow(**trial.show), response.action
    return {
        **{name: key[name] for name in ("block", "trial", "action", "sham")},
        **{name: key[name] for name in ("amount", "delay_days")},
        "stimulus": show.gem,
        "reward": show.reward,
        "edge": show.edge,
        "accuracy": int(action == key["action"]),
        "outcome": int(action == show.rewarded),
        "fixation_planned_ms": show.fixation_ms,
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


def measures(design: Design, answers: Sequence[Answer]) -> Json:
    valid = rows_in(GEM_TRIALS, answers, valid=1)
    today, later = (mean_of("choice", valid, reward=reward) for reward in CHESTS)
    loops, passed = practice_so_far(design, answers)
    return {
        "accuracy": mean_of("accuracy", valid),
        "go_share": mean_of("choice", valid),
        "immediacy_bias": None if today is None or later is None else today - later,
        "practice_loops": loops,
        "practice_failed": int(not passed),
        "query_accuracy": mean_of("accuracy", rows_in(CHECKS, answers, check="query")),
        "attention_failures": len(rows_in(CHECKS, answers, check="attention", accuracy=0)),
        **timed.timing_measures(
            GEM_TRIALS,
            answers,
            needed_ms=lambda answer: sum(answer.trial.show[f"{phase}_ms"] for phase in PHASES),
            stimulus_group=lambda answer: "the same four gems throughout",
        ),
    }


def learning_curves(answers: Sequence[Answer]) -> Chart:
    series = {
        f"{action.capitalize()}, {reward}": [
            row["choice"] if row["valid"] else None
            for row in rows_in(GEM_TRIALS, answers, action=action, reward=reward)
        ]
        for action, reward in CONDITIONS
    }
    return Chart("Gem game: learning", "Times the gem was seen", "Share of go responses", series)
