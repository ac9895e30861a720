"""One simulated study, from its place in the run to its verdict."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuewave.analysis.power.plan import GROUP, SCORE, Plan, shared_out
from cuewave.analysis.power.simulator import Simulator, Study
from cuewave.analysis.power.verdicts import Judge, Verdict
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.resampling import Values
from cuewave.errors import Refusal


class Place(NamedTuple):
    people: int
    size: float
    """Of the effect, or 0."""
    repeat: int


@dataclass(frozen=True)
class Studies:
    """Each depends on its place alone, so neither the order nor the number of workers matters."""

    simulator: Simulator
    plan: Plan
    seed: int

    @property
    def places(self) -> list[Place]:
        plan = self.plan
        return [
            Place(people, size, repeat)
            for repeat in range(1, plan.repeats + 1)
            for people in reversed(plan.sizes)
            for size in (plan.size, 0.0)
        ]

    @property
    def judge(self) -> Judge:
        return Judge(self.simulator.about.parameter, self.plan.other_effects)

    @property
    def settings(self) -> str:
        """All of the plan that decides a verdict, but for its place."""
        plan = self.plan
        groups = list(plan.compared.items()) if plan.predictor == GROUP else None
        return repr((self.seed, groups, plan.full, self.judge, self.simulator.settings))

    def verdict(self, place: Place) -> Verdict:
        study, rng = self.simulated(place)
        seed = int(rng.integers(2**31))
        run = None if self.plan.full else study.short_run(rng)
        return (run and self.judge.in_short(run)) or self.judge.in_full(study, seed)

    def simulated(self, place: Place) -> tuple[Study, np.random.Generator]:
        rng = np.random.default_rng([self.seed, place.people, place.size != 0, place.repeat])
        return self.simulator.study(*self.sample(place, rng), rng), rng

    def sample(self, place: Place, rng: np.random.Generator) -> tuple[Coding, Values]:
        """People's predictor, and how far it raises each one's true value, in SDs."""
        subjects = [f"sim{person + 1:04}" for person in range(place.people)]
        if self.plan.predictor == SCORE:
            scores = rng.standard_normal(place.people)
            # A person's value is this plus a standard normal, which makes the correlation `size`.
            shifts = scores * place.size / math.sqrt(1 - place.size**2)
            return Coding.of(pd.DataFrame({SCORE: scores}, subjects)), shifts
        sizes = shared_out(place.people, self.plan.compared)
        if (least := min(sizes.values())) < 2:
            raise Refusal(
                f"Of {place.people} people, the group {min(sizes, key=sizes.__getitem__)} would "
                f"have {least}. Give larger numbers of --participants."
            )
        # Shuffled, so that no group has schedules of its own.
        groups = rng.permutation(np.repeat(list(sizes), list(sizes.values())))
        coding = Coding.of(pd.DataFrame({GROUP: groups}, subjects))
        return coding, place.size * coding.matrix[:, 0]
