"""A simulated player who learns by the paper's model M7."""

from collections import defaultdict
from functools import partial
from math import tanh
from random import Random
from statistics import NormalDist

from cuewave.parts.base import Json, Persona
from cuewave.parts.robot.briefing import QUIZ_KEY
from cuewave.parts.screens import simulated_reading
from cuewave.parts.timed import simulated_response

PUBLISHED_M7 = {
    "beta_win": (7.582, 0.424),
    "beta_lose": (6.626, 0.369),
    "tau_win": (1.448, 0.195),
    "tau_lose": (0.182, 0.123),
    "eta_win": (0.316, 0.551),
    "eta_lose": (0.408, 0.867),
    "xi": (0.083, 1.57),
}
"""The authors' estimates for day 0 of the modified task: each group value, and its sigma."""
SCALES = {"beta": 10.0, "tau": 5.0, "eta": 1.0, "xi": 0.5}
"""What sigma is multiplied by to give the SD between people: for the rates, their SD before Phi."""
# Phi(x), the normal distribution function, is taken as logistic(PHI_CUBIC x^3 + PHI_LINEAR x).
PHI_CUBIC, PHI_LINEAR = 0.07056, 1.5976
# Of those whom the authors excluded, about half played at chance.
_CARELESS_WHO_GUESS = 0.5


def _logistic(x: float) -> float:
    return 0.5 + 0.5 * tanh(x / 2)


def draw_parameter(name: str, random: Random) -> float:
    """What is derived from the estimates is kept to their three decimals."""
    (value, sigma), kind = PUBLISHED_M7[name], name.partition("_")[0]
    sd = round(sigma * SCALES[kind], 3)
    if kind in ("beta", "tau"):
        return random.gauss(value, sd)
    x = random.gauss(round(NormalDist().inv_cdf(value), 3), sd)
    return _logistic(PHI_CUBIC * x**3 + PHI_LINEAR * x)


class Learner:
    def __init__(self, persona: Persona, random: Random) -> None:
        if persona.careless and Random(f"{persona.seed}/guesses").random() < _CARELESS_WHO_GUESS:
            persona.traits["xi"] = 1.0
        own = {name: persona.trait(name, partial(draw_parameter, name)) for name in PUBLISHED_M7}
        self._lapse = own["xi"]
        self._by_valence = {
            valence: [own[f"{name}_{valence}"] for name in ("beta", "tau", "eta")]
            for valence in ("win", "lose")
        }
        self._random = random
        self._careless = persona.careless
        self._values: dict[str, list[float]] = defaultdict(lambda: [0.5, 0.5])

    def __call__(self, kind: str, show: Json) -> Json:
        if kind == "robot":
            return self._play(show)
        if kind == "form":
            slip = self._random.random() < (0.4 if self._careless else 0.1)
            answers = QUIZ_KEY | {"lose": 0} if slip else QUIZ_KEY
            return {"duration_ms": self._random.uniform(15_000, 30_000), "answers": answers}
        return simulated_reading(kind, show, self._random)

    def _play(self, show: Json) -> Json:
        (beta, tau, eta), lapse = self._by_valence[show["domain"] or "win"], self._lapse
        values = self._values[show["symbol"]]
        chance = lapse / 2 + (1 - lapse) * _logistic(beta * (values[1] - values[0]) + tau)
        went = self._random.random() < chance
        got_better = went == (show["go_points"] > show["nogo_points"])
        values[went] += eta * (got_better - values[went])

        phases = {name: float(ms) for name, ms in show["timing"].items()}
        if not went:
            return simulated_response(None, phases)
        rt_ms = min(phases["window"] - 1, round(self._random.lognormvariate(6.3, 0.3), 1))
        phases["window"] = rt_ms
        return simulated_response(rt_ms, phases)
