"""A simulated person who learns the gems by the paper's model M3."""

from collections import defaultdict
from math import tanh
from random import Random
from typing import Literal

from cuewave.parts import attractiveness, screens, timed
from cuewave.parts.base import Json, Persona
from cuewave.parts.gem.scoring import PHASES

Outcomes = Literal["binary", "signed"]
NO_REWARD: dict[Outcomes, int] = {"binary": 0, "signed": -1}
"""What winning nothing is worth to a learning model, where a reward is 1. The paper doesn't say."""


class Learner:
    def __init__(self, persona: Persona, random: Random, outcomes: Outcomes = "binary") -> None:
        self._random = random
        self._no_reward = NO_REWARD[outcomes]
        self._careless = persona.careless
        # These have the means of the paper's Table 1, and the spreads that its intervals imply.
        self._alpha = persona.trait("gem_alpha", lambda r: r.betavariate(0.54, 2.3))
        self._tau = persona.trait("gem_tau", lambda r: r.gammavariate(7.37, 0.995))
        self._xi = persona.trait("gem_xi", lambda r: r.betavariate(0.43, 2.1))
        self._go_bias = persona.trait("gem_b", lambda r: r.gauss(0.06, 0.3))
        self._pi = persona.trait("gem_pi", lambda r: r.gauss(0.03, 0.2))
        self._values: defaultdict[tuple[str, bool], float] = defaultdict(float)
        self._practice_press = random.random() < 0.5

    def __call__(self, kind: str, show: Json) -> Json:
        match kind:
            case "gem":
                went = self._practise(show) if show.get("practice") else self._play(show)
                rt_ms = show["cue_ms"] * self._random.betavariate(9, 4) if went else None
                return timed.simulated_response(rt_ms, {p: show[f"{p}_ms"] for p in PHASES})
            case "gem-target":
                rt_ms = show["window_ms"] * self._random.betavariate(4, 10)
                phases_ms = {"target": show["target_ms"], "window": show["window_ms"]}
                return timed.simulated_response(None if self._lapses() else rt_ms, phases_ms)
            case "gem-query":
                rt_ms = self._random.lognormvariate(7.6, 0.3)
                choice = show["answer"] ^ self._lapses()
                return {"choice": choice, "rt_ms": rt_ms, "duration_ms": rt_ms + 1500}
            case attractiveness.RatingShow.kind:
                return attractiveness.simulated_rating(self._random.uniform(35, 80), self._random)
        return screens.simulated_reading(kind, show, self._random)

    def _lapses(self) -> bool:
        return self._random.random() < (0.3 if self._careless else 0.02)

    def _practise(self, show: Json) -> bool:
        """One gem with truthful feedback needs no slow learning: repeat what won, or switch."""
        went = self._practice_press ^ self._lapses()
        self._practice_press = show["rewarded"] == "go"
        return went

    def _play(self, show: Json) -> bool:
        gem, values = show["gem"], self._values
        pavlovian = self._pi if show["reward"] == "immediate" else -self._pi
        advantage = values[gem, True] + self._go_bias + pavlovian - values[gem, False]
        lean = 0.0 if self._careless else (1 - self._xi) * tanh(self._tau * advantage / 2)
        went = self._random.random() < (1 + lean) / 2
        outcome = 1 if went == (show["rewarded"] == "go") else self._no_reward
        values[gem, went] += self._alpha * (outcome - values[gem, went])
        return went
