"""Titrates simulated people whose true indifference amount is known."""

from math import exp

from cuewave.parts.base import Context, Persona
from cuewave.parts.titration.part import Titration
from tests.parts.gem.walk import walk


def titrate(people):
    """Each person's true amount, and their measures."""
    part = Titration(type="titration")
    for number in range(people):
        context, persona = Context("titration", f"recovery {number}"), Persona(f"person {number}")
        answers = walk(part, context, part.player(persona, context.random("choices")))
        yield 28 / (1 + 120 * exp(persona.traits["log_k"])), part.measure(context, answers)
