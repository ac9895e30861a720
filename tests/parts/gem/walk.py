"""Plays parts without a server, as the session code does."""

from random import Random

from cuewave.parts.base import Answer, Context, Persona
from cuewave.parts.gem.part import GemTask
from cuewave.parts.timed import simulated_response
from cuewave.parts.titration.part import Titration


def walk(part, context, player=None, *, until=lambda trial: False):
    """The answers to a whole run, or to the trials before the first that `until` accepts."""
    player = player or part.player(Persona(context.seed), Random(context.seed))
    answers = []
    while step := part.next_step(context, answers):
        for trial in step:
            if until(trial):
                return answers
            given = player(trial.kind, trial.show)
            response = part.responses[trial.kind].model_validate(given).model_dump()
            answers.append(Answer(trial, response, part.score(trial, response)))
    return answers


def rows_of(answers, table, **wanted):
    rows = (row for answer in answers if answer.trial.table == table for row in answer.rows)
    return [row for row in rows if wanted.items() <= row.items()]


def gem_task(**settings):
    return GemTask(type="gem", **settings)


def gem_context(seed="seed", *, amount=13, edge="orange", **changes):
    return Context(
        **{
            "name": "gem",
            "seed": str(seed),
            "cell": {"immediate_edge": edge},
            "currency": "GBP",
            "parts": {"titration": Titration(type="titration")},
            "earlier": {"titration": {"amount": amount}},
            **changes,
        }
    )


def press(rt_ms=300.0, **changes):
    """A response to a timed trial. None is no press."""
    phases_ms = {"fixation": 700.0, "cue": 600.0, "feedback": 1700.0}
    return simulated_response(rt_ms, phases_ms) | changes


def scripted(**by_kind):
    """Answers these kinds (with _ for -) from their parameters, and simulates the rest."""
    usual = gem_task().player(Persona("scripted"), Random(0))

    def play(kind, show):
        answer = by_kind.get(kind.replace("-", "_"))
        return answer(show) if answer else usual(kind, show)

    return play


def winning(show, rt_ms=300.0):
    return press(rt_ms if show["rewarded"] == "go" else None)


def losing(show):
    return press(None if show["rewarded"] == "go" else 300.0)
