"""The robot task as a part."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import ClassVar, Literal

from cuewave.parts import timed
from cuewave.parts.base import Answer, Award, Chart, Context, Outline, Part, Persona, Player
from cuewave.parts.columns import CHECKS, Column
from cuewave.parts.form import FormResponse, FormShow
from cuewave.parts.robot import scoring
from cuewave.parts.robot.briefing import QUIZ_KEY
from cuewave.parts.robot.learner import Learner
from cuewave.parts.robot.protocol import PRACTICE_RUNES, Protocol, still_needed
from cuewave.parts.robot.schedule import SYMBOL_SETS
from cuewave.parts.robot.scoring import ROBOT_TRIALS
from cuewave.parts.robot.settings import RobotSettings
from cuewave.parts.robot.shows import RobotShow, Timing
from cuewave.parts.screens import PagesShow, PauseShow
from cuewave.parts.timed import TIMING_MEASURES, TimedResponse, rows_in, timing_measures
from cuewave.parts.trials import Json, Trial, responses_to

_TRAINING_MEASURES = (
    Column("practice_trials", "Practice trials played"),
    Column("practice_passed", "0 if practice to criterion reached its cap first"),
    Column("quiz_attempts", "Tries at the quiz"),
    Column("quiz_passed", "1 if the last try had no wrong answer"),
)


class Robot(RobotSettings):
    """The robot factory, with its instructions, practice and quiz."""

    type: Literal["robot"]

    responses: ClassVar = responses_to(RobotShow, FormShow, PagesShow, PauseShow)
    tables: ClassVar = (ROBOT_TRIALS, CHECKS)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        return Protocol(self, context, answers).next_step()

    def score(self, trial: Trial, response: Json) -> list[Json]:
        if trial.kind == RobotShow.kind:
            row = scoring.task_row if trial.table == ROBOT_TRIALS.name else _practice_row
            return [row(trial, TimedResponse(**response))]
        return _quiz_rows(trial, FormResponse(**response)) if trial.kind == FormShow.kind else []

    def oddity(self, trial: Trial, response: Json) -> str | None:
        if trial.kind != RobotShow.kind:
            return None
        return timed.overrun(response["rt_ms"], RobotShow(**trial.show).timing.window)

    def measure_columns(self) -> Sequence[Column]:
        return (*scoring.CHOICE_MEASURES, *_TRAINING_MEASURES, *TIMING_MEASURES)

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        return (
            scoring.choice_measures(rows_in(ROBOT_TRIALS, answers, valid=1))
            | self._training_measures(answers)
            | timing_measures(ROBOT_TRIALS, answers, _needed_ms, lambda each: each.rows[0]["block"])
        )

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
        return [scoring.learning_curves(rows_in(ROBOT_TRIALS, answers))]

    def awards(self, context: Context, answers: Sequence[Answer]) -> list[Award]:
        right = len(rows_in(ROBOT_TRIALS, answers, accuracy=1, valid=1))
        return [Award("bonus", self.bonus * right / (self.blocks * self.block_length))]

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
        def alongside(other: Part) -> bool:
            levels = other.only_when.items()
            same_people = all(self.only_when.get(f, level) == level for f, level in levels)
            return isinstance(other, Robot) and other is not self and same_people

        waves = (wave for wave in outline.waves if outline.name in wave)
        if any(alongside(outline.parts[name]) for wave in waves for name in wave):
            return ["a session can hold one robot task, as exports number its trials from 1."]
        return []

    def blockers(self, outline: Outline) -> list[str]:
        waves = ([outline.parts[name] for name in wave] for wave in outline.waves)
        runs = sum(any(isinstance(part, Robot) for part in wave) for wave in waves)
        possible = len(SYMBOL_SETS) * (3 if self.variant == "standard" else 1)
        if runs <= possible:
            return []
        return [
            f"There are unseen symbols for {possible} runs of this task, and the study has "
            f"{runs}. Leave the task out of some waves."
        ]

    def player(self, persona: Persona, random: Random) -> Player:
        return Learner(persona, random)


def _needed_ms(answer: Answer) -> float:
    timing, rt_ms = Timing(**answer.trial.show["timing"]), answer.response["rt_ms"]
    return float(timing.total - (0 if rt_ms is None else max(0, timing.window - rt_ms)))


def _practice_row(trial: Trial, response: TimedResponse) -> Json:
    return {
        **trial.key["row"],
        "answer": response.action,
        "accuracy": int(response.pressed == trial.key["go"] and response.valid),
        "rt": timed.rt_seconds(response.rt_ms),
    }


def _quiz_rows(trial: Trial, response: FormResponse) -> list[Json]:
    rows = []
    for field in FormShow(**trial.show).fields:
        answer = response.answers.get(field.name)
        if not isinstance(answer, int) or answer not in range(len(field.options)):
            raise ValueError(f"the quiz question {field.name} needs one of its options")
        right = int(answer == QUIZ_KEY[field.name])
        given = {"item": field.name, "answer": field.options[answer], "accuracy": right}
        rows.append(trial.key["row"] | given | {"rt": round(response.duration_ms / 1000, 3)})
    return rows
