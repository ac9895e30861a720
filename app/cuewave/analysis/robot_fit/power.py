"""`cuewave power robot`: studies of people who follow a learning model, and their fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import number
from cuewave.analysis.power.analysis import estimate_power
from cuewave.analysis.power.chain import Chain
from cuewave.analysis.power.plan import Plan
from cuewave.analysis.power.simulator import About, ShortRun, Simulator, Study, schedules_of
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.resampling import Values
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.robot_fit import labels
from cuewave.analysis.robot_fit.choosing import Named, models_named
from cuewave.analysis.robot_fit.estimates import effect_table
from cuewave.analysis.robot_fit.hierarchy import Hierarchy, fit_model
from cuewave.analysis.robot_fit.interface import PAVLOVIAN_BIAS, Model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.population import PUBLISHED, read_population
from cuewave.analysis.robot_fit.predictive import simulate
from cuewave.analysis.robot_fit.win_and_lose import correlation_in
from cuewave.analysis.trials import Trials, copied, robot_trials
from cuewave.errors import Refusal

_EXCLUDED = 0.3, "as in the robot paper (45 of 148 people, and 46 of 156)"
_PILOT, _WARM_UP = (10, 30), (20, 20)
_LEAST_SIGMA = 1e-6


def power_robot(
    design: Trials | pd.DataFrame,
    plan: Plan | None = None,
    *,
    model: Named = "M7",
    truth: Path | str | None = None,
    session: int | None = None,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Results:
    """On the schedules of one session of `design`, which may also be of the classic task.

    People are drawn from the fit saved in the folder `truth`, or else from the published one.
    `budget` is that of full fits.
    """
    plan = plan or Plan()
    design = design if isinstance(design, Trials) else robot_trials(design)
    simulator = Learners(design, one_model([model]), plan.parameter, truth, session, budget)
    return estimate_power(simulator, plan, seed, progress)


def one_model(names: Sequence[Named]) -> Model:
    model, *others = models_named(names)
    if others:
        raise Refusal("Power is for one model at a time. Name the one that you will fit.")
    return model


def tested(model: Model, parameter: str | None) -> str:
    """The one named, in any letter case, or else the Pavlovian bias."""
    names = model.reported
    biases = (name for name in names if model.meaning(name) == "Pavlovian bias")
    known = {PAVLOVIAN_BIAS: next(biases, "")}
    known |= {name.lower(): name for name in names} | {name: name for name in names}
    asked = parameter or PAVLOVIAN_BIAS
    if found := known.get(asked) or known.get(asked.lower()):
        return found
    raise Refusal(
        f"{model.name} has no {parameter or 'Pavlovian bias'}. Choose a --parameter from "
        f"{', '.join(names)}."
    )


class Learners(Simulator):
    def __init__(
        self,
        design: Trials,
        model: Model,
        parameter: str | None = None,
        truth: Path | str | None = None,
        session: int | None = None,
        budget: Budget | None = None,
    ) -> None:
        self.model, self.budget = model, budget or Budget()
        self.schedules = schedules_of(design, session)
        fit = None if truth is None else Path(truth)
        population = PUBLISHED if fit is None else read_population(fit, session)
        self.mean, sigma = (np.asarray(each, float) for each in population.latent(model))
        self.sigma = np.maximum(sigma, _LEAST_SIGMA)
        name = tested(model, parameter)
        parts = [model.parameters.index(each) for each in model.contrasts.get(name, (name,))]
        if not sigma[parts].any():
            raise Refusal(f"People don't differ in {name} in {population.origin}.")
        correlations, weights = np.eye(len(sigma)), np.zeros(len(sigma))
        weights[parts] = [1, -1][: len(parts)]
        self.correlation = correlation_in(model, name, fit, session) if len(parts) > 1 else 0
        """Between the win and lose values, if their difference is tested."""
        correlations[parts[1:], parts[0]] = correlations[parts[0], parts[1:]] = self.correlation
        sds = self.sigma * model.effect_scales
        self.factor = sds[:, None] * np.linalg.cholesky(correlations)
        self.step = weights * np.linalg.norm(weights @ self.factor) / len(parts)
        """What raises the tested value by one SD. Win and lose each do half of a contrast's."""
        people = (self.mean.tolist(), self.factor.tolist())
        self.settings = repr((model.name, model.files, self.budget, people))
        self.about = self._about(design, name, population.origin_of([model]), truth is None)
        self._lanes: dict[int, Lanes] = {}

    def _about(self, design: Trials, name: str, origin: str, by_default: bool) -> About:
        model = self.model
        low, middle, high = (
            float(model.value(name, (self.mean + way * self.step).__getitem__))
            for way in (-1, 0, 1)
        )
        people = (
            f"They followed {model.name}, with parameters drawn from {origin}. "
            f"The median person’s {name} is {number(middle, '.3g')}, and one SD either side of it "
            f"runs from {number(low, '.3g')} to {number(high, '.3g')}."
        )
        if not np.isclose(high - middle, middle - low):
            people += " SDs and effect sizes are on the latent scale, where people are normal."
        if name in model.contrasts:
            win, lose = model.contrasts[name]
            people += (
                f" People’s true {win} and {lose} correlate at {number(self.correlation)}, and "
                f"their other parameters are independent. Half of the effect is in {win}, and half "
                f"the other way in {lose}."
            )
        guessed = (
            f"Nothing says how much people differ in {model.name}, so that is a guess from its "
            "priors, and the power is a guess too. Fit a pilot or an earlier study, and give its "
            "folder with --fit."
        )
        cautious = (
            "The fit takes a person’s win and lose values for independent. They go together here, "
            "so its interval for their difference is wider than it need be."
        )
        biased = model.meaning(name) == "Pavlovian bias"
        exclusion, source = (0, "for lack of a published rate") if design.task else _EXCLUDED
        return About(
            task=design.task or "Robot task",
            model=model.name,
            parameter=name,
            name="the Pavlovian bias" if biased else f"“{model.label(name)}”",
            people=people,
            why_cautious=cautious * (self.correlation > 0),
            exclusion=exclusion,
            exclusion_source=source,
            warnings=[guessed] * (by_default and bool(model.files)),
            libraries=[*labels.LIBRARIES, *["jax"] * bool(model.files)],
            files=model.files,
        )

    def study(self, coding: Coding, shifts: Values, rng: np.random.Generator) -> "_Study":
        if (people := len(shifts)) not in self._lanes:
            self._lanes[people] = Lanes.of(copied(self.schedules, range(people), coding.subjects))
        own = np.einsum("ik,pk->ip", rng.standard_normal((people, len(self.mean))), self.factor)
        latent = self.mean + np.outer(shifts, self.step) + own
        return _Study(self, simulate(self.model, self._lanes[people], latent, rng), coding, latent)


@dataclass(frozen=True)
class _Study(Study):
    learners: Learners
    lanes: Lanes
    coding: Coding
    latent: Values
    """[person, parameter]"""

    def fitted(self, seed: int) -> tuple[pd.DataFrame, bool]:
        model, budget = self.learners.model, self.learners.budget
        fit = fit_model(model, self.lanes, budget, seed, no_progress, "", self.coding)
        return effect_table(fit), fit.posterior.sampling.converged

    def short_run(self, rng: np.random.Generator) -> ShortRun:
        """It starts at people's true values, which lie where the posterior does, with no effect.

        As in a full fit, a pilot finds how far to centre each person. It holds the group still.
        """
        model, (people, count) = self.learners.model, self.latent.shape
        own = slice(2 * count, (2 + people) * count)
        slopes = np.zeros(count * len(self.coding.terms))
        group = [self.learners.mean, np.log(self.learners.sigma)]

        def position_in(hierarchy: Hierarchy, latent: NDArray[np.floating]) -> Values:
            """People's values are linear in their coordinates."""
            ends = [np.concatenate([*group, np.full(len(latent), z), slopes]) for z in (0.0, 1.0)]
            at_0, at_1 = hierarchy.quantities(np.array(ends))[:, own]
            return np.concatenate([*group, (latent - at_0) / (at_1 - at_0), slopes])

        plain = Hierarchy(model, self.lanes, coding=self.coding)
        pilot = Chain(
            plain.target().log_density, position_in(plain, self.latent.T.ravel()), rng, own
        )
        found = plain.quantities(pilot.warm_up(*_PILOT))
        centred = plain.recentred(found)
        chain = Chain(centred.target().log_density, position_in(centred, found[-1, own]), rng)
        chain.warm_up(*_WARM_UP)
        wanted = np.r_[:count, own.stop : len(chain.position)]

        def draw(draws: int) -> Values:
            kept = chain.draws(draws, lambda position: position[wanted])
            return self.effects(kept[:, :count], kept[:, count:].reshape(draws, count, -1))

        return ShortRun(model.reported, draw)

    def effects(self, mean: Values, slopes: Values) -> Values:
        """On the median person, from mean[draw, parameter] and slopes[draw, parameter, term]."""
        model, starts = self.learners.model, self.coding.starts
        before = np.moveaxis(mean[..., None] + np.einsum("dpk,rk->dpr", slopes, starts), 1, 0)
        after = before + np.moveaxis(slopes, 1, 0)
        steps = [
            model.value(name, after.__getitem__) - model.value(name, before.__getitem__)
            for name in model.reported
        ]
        return np.stack(steps, axis=1)
