"""M5's likelihood, its gradient and its simulation, compiled."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import NDArray

from cuewave.analysis.resampling import Values
from cuewave.analysis.trials import SESSION
from cuewave.parts.gem.learner import NO_REWARD, Outcomes

Codes = NDArray[np.int64]
NEW_GEM, IMMEDIATE, PAYS_FOR_GO, CHOICE, VALID = range(5)
# Where go brings an immediate reward or no-go a delayed one, by immediate, went and rewarded.
_CONGRUENT = np.array([[[0, 1], [0, 0]], [[0, 0], [0, 1]]])
_SMALLEST_CHANCE = 1e-12


@dataclass(frozen=True)
class Runs:
    """People's sessions, each a run of rows of `codes`.

    What is learned about one gem never touches another, so a run takes its gems in turn.
    """

    frame: pd.DataFrame
    """The trials, in the order of `codes`."""
    codes: Codes
    starts: Codes
    """Where each run begins, and where the last ends."""
    outcomes: Values
    """r[immediate, rewarded]."""
    congruent: Codes
    """Whether alpha0 applies, by immediate, went and rewarded."""

    @classmethod
    def of(cls, trials: pd.DataFrame, outcomes: Outcomes = "binary") -> Self:
        frame = trials.sort_values([*SESSION, "stimulus", "trial"], ignore_index=True)
        columns = (
            ~frame.duplicated([*SESSION, "stimulus"]),
            frame["reward"] == "immediate",
            frame["correct"] != frame["sham"],
            frame["choice"],
            frame["valid"],
        )
        codes = np.ascontiguousarray(np.column_stack(columns), dtype=np.int64)
        starts = np.append(np.flatnonzero(~frame.duplicated(SESSION)), len(frame))
        return cls(frame, codes, starts, np.array([[NO_REWARD[outcomes], 1.0]] * 2), _CONGRUENT)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def people(self) -> pd.DataFrame:
        return self.frame[SESSION].iloc[self.starts[:-1]].reset_index(drop=True)

    def rows(self, run: int) -> slice:
        return slice(self.starts[run], self.starts[run + 1])

    def log_likelihood(self, runs: Codes, parameters: Values) -> tuple[Values, Values]:
        """For each run named, at its row of M5's parameters: the value, and the gradient."""
        values, gradients = np.empty(len(runs)), np.empty((len(runs), 6))
        parameters = np.ascontiguousarray(parameters)
        rules = self.outcomes, self.congruent
        _log_likelihood(self.codes, self.starts, rules, runs, parameters, values, gradients)
        return values, gradients

    def simulate(
        self, run: int, parameters: Values, count: int, rng: np.random.Generator
    ) -> NDArray[np.float32]:
        """Choices[replay, trial] on the run's own schedule. Invalid trials stay as they were."""
        codes = self.codes[self.rows(run)]
        draws = rng.random((len(codes), count), dtype=np.float32)
        _simulate(codes, (self.outcomes, self.congruent), np.ascontiguousarray(parameters), draws)
        return draws.T

    def played_by(self, parameters: Values, rng: np.random.Generator) -> Self:
        """The same schedules, each played once with its row of M5's parameters. For fitting only:
        `frame` keeps the choices that it had."""
        codes = self.codes.copy()
        for run, own in enumerate(parameters):
            codes[self.rows(run), CHOICE] = self.simulate(run, own, 1, rng)[0]
        return replace(self, codes=codes)


@njit(inline="always")
def _logistic(x: float) -> float:
    # The bounds on the parameters keep x above -400, so this can't overflow.
    return 1 / (1 + math.exp(-x))


@njit(cache=True, nogil=True, error_model="numpy")
def _log_likelihood(
    codes: Codes,
    starts: Codes,
    rules: tuple[Values, Codes],
    runs: Codes,
    parameters: Values,
    values: Values,
    gradients: Values,
) -> None:
    outcomes, is_congruent = rules
    # For each action: its value Q, and Q's derivatives by alpha0 and alpha1.
    q = np.empty((2, 3))
    for row in range(len(runs)):
        own = parameters[row]
        alpha0, alpha1, tau, xi, b, pi = own[0], own[1], own[2], own[3], own[4], own[5]
        by_alpha0 = by_alpha1 = by_tau = by_xi = by_b = by_pi = total = 0.0
        product = 1.0
        for trial in range(starts[runs[row]], starts[runs[row] + 1]):
            if codes[trial, NEW_GEM]:
                q[:] = 0.0
            went, immediate = codes[trial, CHOICE], codes[trial, IMMEDIATE]
            if codes[trial, VALID]:
                sign, cue = 2.0 * went - 1, 2.0 * immediate - 1
                weight = q[1, 0] - q[0, 0] + b + pi * cue
                softmax = _logistic(sign * tau * weight)
                chance = max((1 - xi) * softmax + xi / 2, _SMALLEST_CHANCE)
                inverse = (chance > _SMALLEST_CHANCE) / chance
                slope = sign * (1 - xi) * softmax * (1 - softmax) * inverse
                by_alpha0 += slope * (q[1, 1] - q[0, 1])
                by_alpha1 += slope * (q[1, 2] - q[0, 2])
                by_tau += slope * weight
                by_xi += (0.5 - softmax) * inverse
                by_b += slope
                by_pi += slope * cue
                product *= chance
                if product < 1e-280:
                    total, product = total + math.log(product), 1.0
            rewarded = int(went == codes[trial, PAYS_FOR_GO])
            congruent = is_congruent[immediate, went, rewarded]
            rate = alpha0 if congruent else alpha1
            error = outcomes[immediate, rewarded] - q[went, 0]
            q[went, 0] += rate * error
            q[went, 1] = (1 - rate) * q[went, 1] + congruent * error
            q[went, 2] = (1 - rate) * q[went, 2] + (1 - congruent) * error
        values[row] = total + math.log(product)
        slopes = (tau * by_alpha0, tau * by_alpha1, by_tau, by_xi, tau * by_b, tau * by_pi)
        for parameter in range(6):
            gradients[row, parameter] = slopes[parameter]


@njit(cache=True, nogil=True, error_model="numpy")
def _simulate(
    codes: Codes, rules: tuple[Values, Codes], own: Values, draws: NDArray[np.float32]
) -> None:
    """Turns uniform draws[trial, replay] into choices."""
    outcomes, is_congruent = rules
    alpha0, alpha1, tau, xi, b, pi = own[0], own[1], own[2], own[3], own[4], own[5]
    q = np.empty((2, draws.shape[1]))
    for trial in range(len(codes)):
        if codes[trial, NEW_GEM]:
            q[:] = 0.0
        immediate = codes[trial, IMMEDIATE]
        for replay in range(draws.shape[1]):
            weight = q[1, replay] - q[0, replay] + b + pi * (2 * immediate - 1)
            chance = (1 - xi) * _logistic(tau * weight) + xi / 2
            went = (
                int(draws[trial, replay] < chance) if codes[trial, VALID] else codes[trial, CHOICE]
            )
            rewarded = int(went == codes[trial, PAYS_FOR_GO])
            rate = alpha0 if is_congruent[immediate, went, rewarded] else alpha1
            q[went, replay] += rate * (outcomes[immediate, rewarded] - q[went, replay])
            draws[trial, replay] = went
