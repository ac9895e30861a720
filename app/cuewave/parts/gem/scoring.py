"""From what was pressed to the rows of the exports, and from those to a run's measures."""

from collections.abc import Sequence
from statistics import fmean

from cuewave.parts import attractiveness, timed
from cuewave.parts.base import Answer, Chart, Json, Trial
from cuewave.parts.columns import CHECKS, RATINGS
from cuewave.parts.gem.columns import GEM_TRIALS
from cuewave.parts.gem.design import CHESTS, CONDITIONS, Design
from cuewave.parts.gem.shows import Action, GemShow, QueryShow
from cuewave.parts.money_choice import ChoiceResponse
from cuewave.parts.timed import TimedResponse, mean_of

PHASES = ("fixation", "cue", "feedback")


def rows(trial: Trial, response: Json) -> list[Json]:
    match trial.table:
        case GEM_TRIALS.name:
            return [_task_row(trial, TimedResponse(**response))]
        case RATINGS.name:
            return [attractiveness.rating_row(trial, attractiveness.RatingResponse(**response))]
        case CHECKS.name:
            answer, right = _judge_check(trial, response)
            asked = {name: trial.key[name] for name in ("instrument", "check", "attempt", "item")}
            rt = timed.rt_seconds(response["rt_ms"])
            return [asked | {"answer": answer, "accuracy": int(right), "rt": rt}]
    return []


def _action(response: TimedResponse) -> Action:
    return "go" if response.pressed else "no-go"


def _task_row(trial: Trial, response: TimedResponse) -> Json:
    key, show, action = trial.key, GemShow(**trial.show), _action(response)
    measured = {phase: response.phases_ms.get(phase) for phase in PHASES}
    return {
        **{name: key[name] for name in ("block", "trial", "action", "sham")},
        **{name: key[name] for name in ("amount", "delay_days")},
        "stimulus": show.gem,
        "reward": show.reward,
        "edge": show.edge,
        "choice": int(response.pressed),
        "rt": timed.rt_seconds(response.rt_ms),
        "accuracy": int(action == key["action"]),
        "outcome": int(action == show.rewarded),
        "fixation_planned_ms": show.fixation_ms,
        **{f"{phase}_ms": None if ms is None else round(ms, 1) for phase, ms in measured.items()},
        "late_presses": max(0, response.presses - response.early_presses - response.pressed),
        **timed.quality(response),
    }


def _judge_check(trial: Trial, response: Json) -> tuple[str, bool]:
    if trial.key["check"] == "query":
        choice = ChoiceResponse(**response).choice
        return CHESTS[choice], choice == QueryShow(**trial.show).answer
    given = TimedResponse(**response)
    if trial.key["check"] == "practice":
        return _action(given), _action(given) == trial.key["action"]
    # Holding or hammering the key must not pass for attention.
    if given.early_presses or given.held:
        return "early", False
    return ("in-time", True) if given.pressed else ("missed", False)


def task_answers(answers: Sequence[Answer]) -> list[Answer]:
    return [answer for answer in answers if answer.trial.table == GEM_TRIALS.name]


def _check_rows(answers: Sequence[Answer], check: str) -> list[Json]:
    return [answer.rows[0] for answer in answers if answer.trial.key.get("check") == check]


def practice_so_far(design: Design, answers: Sequence[Answer]) -> tuple[int, bool]:
    """How many loops have been played, and whether the practice has been passed."""
    practice = _check_rows(answers, "practice")
    if not practice:
        return 0, design.practice_trials == 0
    loops = practice[-1]["attempt"]
    accuracy = fmean(row["accuracy"] for row in practice if row["attempt"] == loops)
    return loops, accuracy >= design.practice_accuracy


def measures(design: Design, answers: Sequence[Answer]) -> Json:
    played = task_answers(answers)
    valid = [answer.rows[0] for answer in played if answer.rows[0]["valid"]]
    today, later = (
        mean_of("choice", (row for row in valid if row["reward"] == reward)) for reward in CHESTS
    )
    loops, passed = practice_so_far(design, answers)
    return {
        "accuracy": mean_of("accuracy", valid),
        "go_share": mean_of("choice", valid),
        "immediacy_bias": None if today is None or later is None else today - later,
        "practice_loops": loops,
        "practice_failed": int(not passed),
        "query_accuracy": mean_of("accuracy", _check_rows(answers, "query")),
        "attention_failures": sum(not row["accuracy"] for row in _check_rows(answers, "attention")),
        **timed.timing_measures(
            played,
            answers,
            needed_ms=lambda answer: sum(answer.trial.show[f"{phase}_ms"] for phase in PHASES),
            stimulus_group=lambda answer: "the same four gems throughout",
        ),
    }


def learning_curves(answers: Sequence[Answer]) -> Chart:
    played = [answer.rows[0] for answer in task_answers(answers)]
    series = {
        f"{action.capitalize()}, {reward}": [
            row["choice"] if row["valid"] else None
            for row in played
            if (row["action"], row["reward"]) == (action, reward)
        ]
        for action, reward in CONDITIONS
    }
    return Chart("Gem game: learning", "Times the gem was seen", "Share of go responses", series)
