"""`cuewave power gem`: studies of people who learn as the paper's did, and their mixed models."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.gem_fit.kernel import CHOICE, Runs
from cuewave.analysis.gem_fit.mixed import Counts, count, sample_mixed
from cuewave.analysis.gem_fit.models import FULL, MIXED, MODELS, outcomes_in_words
from cuewave.analysis.gem_fit.recovery import outcomes_of, read_fit, typical_people
from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import number
from cuewave.analysis.power.analysis import estimate_power
from cuewave.analysis.power.chain import Chain
from cuewave.analysis.power.plan import Plan
from cuewave.analysis.power.simulator import About, ShortRun, Simulator, Study, schedules_of
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.resampling import Values
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.trials import Trials, copied
from cuewave.errors import Refusal

# A learner's parameter, the mixed model's term that shows it, and its names.
_BIASES = {
    "pi": ("reward", "the Pavlovian bias", "π"),
    "b": ("intercept", "the go bias", "b"),
}
_OTHER_NAMES = {"pavlovian_bias": "pi", "reward": "pi", "intercept": "b"}
_TYPICAL_PEOPLE = 2000
_WARM_UP = (20, 20, 30, 20)


def power_gem(
    design: Trials,
    plan: Plan | None = None,
    *,
    truth: Path | pd.DataFrame | None = None,
    outcomes: str | None = None,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Results:
    """On the schedules of the design's first session. The options are those of `recover_gem`."""
    plan = plan or Plan()
    return estimate_power(
        Learners(design, plan.parameter, truth, outcomes, budget), plan, seed, progress
    )


def tested(parameter: str | None) -> str:
    asked = (parameter or "pi").lower()
    if (name := _OTHER_NAMES.get(asked, asked)) not in _BIASES:
        raise Refusal(
            f"The gem task's power is for pi (the Pavlovian bias) or b (the go bias), not {asked}."
        )
    return name


class Learners(Simulator):
    """The mixed model has no learning, so can't tell what a design does to people's choices."""

    def __init__(
        self,
        design: Trials,
        parameter: str | None = None,
        truth: Path | pd.DataFrame | None = None,
        outcomes: str | None = None,
        budget: Budget | None = None,
    ) -> None:
        name, self.budget = tested(parameter), budget or Budget()
        self.schedules = schedules_of(design)
        fitted = None if truth is None else _learning_fit(truth, design)
        self.outcomes = outcomes_of(outcomes, fitted)
        if fitted is None:
            model, people = MODELS["M3"], typical_people(_TYPICAL_PEOPLE, 0)
            origin = "with the means and spreads of the paper’s Table 1"
        else:
            model = MODELS[fitted["model"].min()]
            people, origin = (
                fitted[fitted["model"] == model.name],
                "from the people of the fit given",
            )
        self.people, sd = model.full(people), people[name].std(ddof=0)
        if not sd > 0:
            raise Refusal(f"The people of that fit don't differ in {name}.")
        self.step = sd * (np.array(FULL) == name)
        self.settings = repr((self.outcomes, self.budget, self.people.tolist()))
        term, words, symbol = _BIASES[name]
        self.about = About(
            task="Gem task",
            model=MIXED,
            parameter=term,
            name=f"{words} ({symbol})",
            people=(
                f"They followed {model.name}, with parameters drawn {origin}. The mean of "
                f"{symbol} is {number(people[name].mean())} and its SD {number(sd)}. "
                f"In the mixed model, {symbol} shows as the {term} term. "
                + outcomes_in_words(self.outcomes).partition(". ")[0]
                + "."
            ),
            exclusion=0.11,
            exclusion_source="as in the gem paper (22 of 206 people)",
            warnings=[
                f"The SD of {symbol} here is that of people’s estimates, which overstates how much "
                "they truly differ. So an effect of this size is easier to find here than in a "
                "real study. Plan for a smaller one than you expect."
            ],
            libraries=["numba", "nutpie"],
        )
        self._runs: dict[int, Runs] = {}

    def study(self, coding: Coding, shifts: Values, rng: np.random.Generator) -> "_Study":
        if (people := len(shifts)) not in self._runs:
            schedules = copied(self.schedules, range(people), coding.subjects)
            self._runs[people] = Runs.of(schedules, self.outcomes)
        parameters = rng.choice(self.people, people) + np.outer(shifts, self.step)
        played = self._runs[people].played_by(parameters, rng)
        trials = played.frame.assign(choice=played.codes[:, CHOICE])
        return _Study(count(trials[trials["valid"] == 1], coding), self.budget)


def _learning_fit(truth: Path | pd.DataFrame, design: Trials) -> pd.DataFrame:
    advice = "Power needs a fit of M3 or M5, whose people have a Pavlovian bias."
    try:
        fitted = read_fit(truth, design)
    except Refusal as refusal:
        raise Refusal(f"{refusal} {advice}") from None
    if (biased := fitted[fitted["model"].isin(["M3", "M5"])]).empty:
        raise Refusal(advice)
    return biased


@dataclass(frozen=True)
class _Study(Study):
    counts: Counts
    budget: Budget

    def fitted(self, seed: int) -> tuple[pd.DataFrame, bool]:
        fit = sample_mixed(self.counts, self.budget, seed)
        return fit.effects(), fit.posterior.sampling.converged

    def short_run(self, rng: np.random.Generator) -> ShortRun:
        density, terms = self.counts.density, list(self.counts.design.columns)
        chain = Chain(density, density.near_posterior(rng), rng)
        chain.warm_up(*_WARM_UP)

        def draw(draws: int) -> Values:
            shifts = chain.draws(draws, lambda position: position[density.shifts])
            return shifts.reshape(draws, -1, len(terms)).swapaxes(1, 2)

        return ShortRun(terms, draw)
