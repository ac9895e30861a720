"""The robot task as a part."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from statistics import fmean
from typing import ClassVar, Literal

from cuewave.core.words import count_of
from cuewave.parts import timed
from cuewave.parts.base import (
    Answer,
    Award,
    Chart,
    Context,
    Outline,
    Part,
    Persona,
    Player,
    Procedure,
)
from cuewave.parts.columns import CHECKS, Column
from cuewave.parts.form import FormResponse, FormShow
from cuewave.parts.robot import scoring
from cuewave.parts.robot.briefing import QUIZ_KEY
from cuewave.parts.robot.learner import Learner
from cuewave.parts.robot.procedure import procedure
from cuewave.parts.robot.protocol import PRACTICE_RUNES, Protocol, still_needed
from cuewave.parts.robot.schedule import supply
from cuewave.parts.robot.scoring import ROBOT_TRIALS
from cuewave.parts.robot.settings import RobotSettings
from cuewave.parts.robot.shows import RobotShow
from cuewave.parts.screens import PagesShow, PauseShow
from cuewave.parts.timed import TIMING_MEASURES, TimedResponse, mean_of, rows_in, timing_measures
from cuewave.parts.trials import Json, Trial, responses_to

_MEASURES = (
    Column("accuracy", "Share of valid trials with the right action", "share"),
    Column("gw_accuracy", "The same on go-to-win trials", "share"),
    Column("go_rate_win", "Share of valid win trials with a press", "share"),
    Column("go_rate_lose", "Share of valid lose trials with a press", "share"),
    Column(
        "same_response", "Share of valid trials with the commoner of the two responses", "share"
    ),
    Column("practice_trials", "Practice trials played"),
    Column("practice_passed", "0 if practice to criterion reached its cap first"),
    Column("quiz_attempts", "Tries at the quiz"),
    Column("quiz_passed", "1 if the last try had no wrong answer"),
    Column("symbols_repeated", "1 if repeated sessions had used up the person's unseen symbols"),
    *TIMING_MEASURES,
)
_SERIES_NAMES = {
    "gw": "Go to win",
    "ngw": "No-go to win",
    "gal": "Go to avoid losing",
    "ngal": "No-go to avoid losing",
}


class Robot(RobotSettings):
    """The robot factory, with its instructions, practice and quiz."""

    type: Literal["robot"]

    responses: ClassVar = responses_to(RobotShow, FormShow, PagesShow, PauseShow)
    tables: ClassVar = (ROBOT_TRIALS, CHECKS)
    starts_with: ClassVar = {"symbols": "abstract"}

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        return Protocol(self, context, answers).next_step()

    def score(self, trial: Trial, response: Json) -> list[Json]:
        if trial.kind == RobotShow.kind:
            row = scoring.task_row if trial.table == ROBOT_TRIALS.name else scoring.practice_row
            return [row(trial, TimedResponse.model_validate(response))]
        is_quiz = trial.kind == FormShow.kind
        return scoring.quiz_rows(trial, FormResponse(**response)) if is_quiz else []

    def oddity(self, trial: Trial, response: Json) -> str | None:
        if trial.kind != RobotShow.kind:
            return None
        return timed.overrun(response["rt_ms"], trial.show["timing"]["window"])

    def measure_columns(self) -> Sequence[Column]:
        return _MEASURES

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        valid = rows_in(ROBOT_TRIALS, answers, valid=1)
        is_imported = not any(answer.trial.show for answer in answers)
        repeated = context.earlier_runs >= supply(self, context.parts).runs
        presses = sum(row["choice"] for row in valid)
        return {
            "accuracy": mean_of("accuracy", valid),
            "gw_accuracy": mean_of("accuracy", valid, robot="gw"),
            "go_rate_win": mean_of("choice", valid, valence="win"),
            "go_rate_lose": mean_of("choice", valid, valence="lose"),
            "same_response": max(presses, len(valid) - presses) / len(valid) if valid else None,
            **self._training_measures(answers),
            "symbols_repeated": None if is_imported else int(repeated),
            **timing_measures(ROBOT_TRIALS, answers, _needed_ms, lambda a: a.rows[0]["block"]),
        }

    def _training_measures(self, answers: Sequence[Answer]) -> Json:
        practice = rows_in(CHECKS, answers, check="practice")
        quiz = rows_in(CHECKS, answers, check="quiz")
        short_of_criterion = self.variant == "modified" and any(
            still_needed([row["accuracy"] for row in practice if row["item"] == robot])
            for robot in PRACTICE_RUNES
        )
        last_quiz = quiz[-len(QUIZ_KEY) :]
        return {
            "practice_trials": len(practice) or None,
            "practice_passed": int(not short_of_criterion) if practice else None,
            "quiz_attempts": quiz[-1]["attempt"] if quiz else None,
            "quiz_passed": int(all(row["accuracy"] for row in last_quiz)) if quiz else None,
        }

    def charts(self, answers: Sequence[Answer]) -> list[Chart]:
        choices = defaultdict(list)
        for row in rows_in(ROBOT_TRIALS, answers, valid=1):
            choices[row["robot"], row["exposure"]].append(row["choice"])
        shares = {cell: round(fmean(made), 3) for cell, made in choices.items()}
        most = max((row["exposure"] for row in rows_in(ROBOT_TRIALS, answers)), default=0)
        series = {
            name: [shares.get((robot, exposure)) for exposure in range(1, most + 1)]
            for robot, name in _SERIES_NAMES.items()
        }
        title = "Robot learning curves"
        return [Chart(title, "Showing of the robot", "Share of go responses", series)]

    def awards(self, context: Context, answers: Sequence[Answer]) -> list[Award]:
        right = len(rows_in(ROBOT_TRIALS, answers, accuracy=1, valid=1))
        return [Award("bonus", self.bonus * right / self.trials)]

    def largest_awards(self, parts: Mapping[str, Part]) -> list[Award]:
        return [Award("bonus", self.bonus)]

    def minutes(self) -> float:
        # About half of the trials end early, at a press.
        trial_s = (self.timing.total - 0.3 * self.timing.window) / 1000
        reading_minutes = 0.6 + 0.5 * bool(self.quiz_attempts)
        return self.typical_trials() * trial_s / 60 + reading_minutes

    def typical_trials(self) -> int:
        practice = (24 if self.variant == "modified" else 12) * self.practice
        return self.blocks * (self.block_length + 1) + practice + 1

    def faults(self, outline: Outline) -> list[str]:
        if outline.shares_a_session_with(Robot):
            return ["a session can hold one robot task, as exports number its trials from 1."]
        return []

    def blockers(self, outline: Outline) -> list[str]:
        waves = ([outline.parts[name] for name in wave] for wave in outline.waves)
        worn = ({part.symbols for part in wave if isinstance(part, Robot)} for wave in waves)
        # A run with the other symbols takes its turn too.
        turns = enumerate(filter(None, worn), 1)
        runs = max((turn for turn, symbols in turns if self.symbols in symbols), default=0)
        available = supply(self, outline.parts)
        if runs <= available.runs:
            return []
        more = ' Or set `symbols = "abstract"`, of which there are more.'
        return [
            f"There are unseen symbols for {count_of(available.runs, 'run', 'runs')} of this task, "
            f"at {available.per_run} a run, and the study has {runs}. Leave the task out of some "
            "waves, or have fewer robots." + more * (self.symbols == "pictures")
        ]

    def procedure(self, outline: Outline) -> Procedure:
        return procedure(self, outline)

    def player(self, persona: Persona, random: Random) -> Player:
        return Learner(persona, random)


def _needed_ms(answer: Answer) -> float:
    timing, rt_ms = answer.trial.show["timing"], answer.response["rt_ms"]
    return float(sum(timing.values()) - (0 if rt_ms is None else max(0, timing["window"] - rt_ms)))
