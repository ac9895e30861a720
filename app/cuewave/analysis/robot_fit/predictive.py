"""Simulated people, who play real schedules and learn from their own choices."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.analysis.robot_fit.hierarchy import Fit
from cuewave.analysis.robot_fit.interface import Model, Values
from cuewave.analysis.robot_fit.lanes import Lanes

REPLICATES = 400


def play(model: Model, lanes: Lanes, latent: Values, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Choices by trial and replicate, for people whose values are latent[unit, parameter, :]."""
    return np.concatenate([went.astype(np.uint8) for went in model.replayed(lanes, latent, rng)])


def simulate(model: Model, lanes: Lanes, latent: Values, rng: np.random.Generator) -> Lanes:
    """The same schedules, played once by people whose values are latent[unit, parameter]."""
    trials = lanes.trials
    choice = play(model, lanes, latent[..., None], rng)[:, 0]
    go_pays = trials["choice"] == trials["rewarded"]
    return Lanes.of(trials.assign(choice=choice, rewarded=(go_pays == choice).astype(int)))


def checks(fit: Fit, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Observed and predicted go rates: the group's learning curves, and each person's by robot."""
    choices = play(fit.model, fit.lanes, fit.people(REPLICATES), rng)
    trials = fit.lanes.trials[fit.lanes.counted]

    def go_rates(*by: str) -> pd.DataFrame:
        groups = trials.groupby(["session", *by])
        table = groups["choice"].agg(trials="size", observed="mean").reset_index()
        # The index holds each trial's row in `choices`.
        rates = np.array([choices[rows.index].mean(axis=0) for _, rows in groups["choice"]])
        lower, upper = np.quantile(rates, [0.025, 0.975], axis=1)
        return table.assign(predicted=rates.mean(axis=1), lower=lower, upper=upper)

    curves, people = go_rates("robot", "exposure"), go_rates("subject", "robot")
    return {"predicted-curves": curves, "predicted-subjects": people}
