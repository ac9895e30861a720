from random import Random

from cuewave.parts.base import Answer, Context, Persona
from cuewave.parts.robot.part import Robot
from tests.support.visitor import robot_response


def robot(**settings):
    return Robot(type="robot", **settings)


def context(seed=0, **more):
    return Context("robot", str(seed), **more)


def play(part, context, go=None, quiz=None, traits=None):
    """Gives the answers. `go` and `quiz` take over from a simulated learner."""
    learner, answers = (
        part.player(Persona(context.seed, traits=traits or {}), Random(context.seed)),
        [],
    )
    while step := part.next_step(context, answers):
        for trial in step:
            response = learner(trial.kind, trial.show)
            if trial.kind == "robot" and go:
                response = robot_response({"show": trial.show}, go(trial))
            if trial.kind == "form" and quiz:
                response["answers"] = quiz(trial)
            answers.append(Answer(trial, response, part.score(trial, response)))
    return answers


def rows_of(answers, table="robot-trials"):
    return [row for answer in answers if answer.trial.table == table for row in answer.rows]
