"""A simulated person who discounts hyperbolically and chooses with noise."""

from math import exp, tanh
from random import Random

from cuewave.parts.base import Json, Persona
from cuewave.parts.money_choice import ChoiceShow, Reward

# The choice rule is Veillard & Vincent's, and ln k is spread as in their sample of 385.
_LOG_K = (-5.18, 1.63)
_SHARPNESS = 1.7
_LAPSE = 0.01
_CARELESS_LAPSE = 0.2


def present_value(persona: Persona, reward: Reward) -> float:
    log_k = persona.trait("log_k", lambda random: random.gauss(*_LOG_K))
    return reward.amount / (1 + exp(log_k) * reward.delay_days)


def choose(persona: Persona, random: Random, show: ChoiceShow, scale: float) -> Json:
    """`scale` is how much of the currency shown stands for one euro."""
    today, later = (present_value(persona, option) for option in show.options)
    sharpness = persona.trait("choice_sharpness", lambda r: _SHARPNESS * r.lognormvariate(0, 0.3))
    lean = tanh(sharpness * (later - today) / scale / 2)
    lapse = _CARELESS_LAPSE if persona.careless else _LAPSE
    waited = random.random() < 0.5 + (0.5 - lapse) * lean
    rt_ms = random.lognormvariate(6.4 if persona.careless else 7.8, 0.4)
    return {"choice": int(waited), "rt_ms": rt_ms, "duration_ms": rt_ms + 250}
