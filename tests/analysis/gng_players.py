"""The classic task's m4, written out trial by trial, and people who follow it."""

import math

import numpy as np
import pandas as pd

NAMES = ("xi", "ep", "b", "pi", "rhoRew", "rhoPun")
MEAN = np.array([-1.6, -0.9, 0.4, 0.3, 1.7, 1.5])
SD = np.array([0.25, 0.25, 0.6, 0.3, 0.25, 0.25])
# The right choice and the two outcomes of each cue, the better first.
CUES = {1: (1, 1, 0), 2: (0, 1, 0), 3: (1, 0, -1), 4: (0, 0, -1)}


class Player:
    def __init__(self, xi, ep, b=0.0, pi=0.0, rho=None, rhoRew=None, rhoPun=None):  # noqa: N803
        self.xi, self.ep, self.b, self.pi = xi, ep, b, pi
        self.worth = {1: rho or rhoRew, 0: 0, -1: -(rho or rhoPun)}
        self.q, self.v = {(cue, go): 0.0 for cue in CUES for go in (0, 1)}, dict.fromkeys(CUES, 0.0)

    @classmethod
    def of(cls, names, latent):
        def natural(name, x):
            if name in ("xi", "ep"):
                return 1 / (1 + math.exp(-0.07056 * x**3 - 1.5976 * x))
            return math.exp(x) if name.startswith("rho") else x

        return cls(**{name: natural(name, x) for name, x in zip(names, latent, strict=True)})

    def chance(self, cue):
        pull = self.q[cue, 1] + self.b + self.pi * self.v[cue] - self.q[cue, 0]
        return self.xi / 2 + (1 - self.xi) / (1 + math.exp(-pull))

    def learn(self, cue, go, outcome):
        self.q[cue, go] += self.ep * (self.worth[outcome] - self.q[cue, go])
        self.v[cue] += self.ep * (self.worth[outcome] - self.v[cue])


def gng_table(people, showings=60, seed=0):
    """In hBayesDM's layout, with feedback that is true on 80% of trials."""
    rng, rows = np.random.default_rng(seed), []
    for subject in range(1, people + 1):
        player = Player.of(NAMES, rng.normal(MEAN, SD))
        for number, cue in enumerate(rng.permutation([*CUES] * showings), 1):
            right, better, worse = CUES[cue]
            go = int(rng.random() < player.chance(cue))
            outcome = better if (go == right) == (rng.random() < 0.8) else worse
            player.learn(cue, go, outcome)
            rows.append((number, cue, go, int(go == right), outcome, subject))
    columns = ["trialNum", "cue", "keyPressed", "success", "outcome", "subjID"]
    return pd.DataFrame(rows, columns=columns)
