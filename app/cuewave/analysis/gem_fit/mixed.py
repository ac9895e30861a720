"""The gem paper's mixed model: action * reward * block, all varying by person.

It is logistic for choices, and normal for response times. Predictors may shift every term.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import median_abs_deviation

from cuewave.analysis import nuts
from cuewave.analysis.convergence import diagnose
from cuewave.analysis.gem_fit.mixed_density import MixedDensity
from cuewave.analysis.posterior import summarise
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.predictors.effects import effect_rows
from cuewave.analysis.results import Progress, no_progress
from cuewave.errors import Refusal
from cuewave.parts.gem.trial_file import GEM_CONDITIONS

TERMS = (
    *("intercept", "action", "reward", "block"),
    *("action:reward", "action:block", "reward:block", "action:reward:block"),
)
_FEWEST_PEOPLE = 3
_PRIOR_SCALE = 2.5


@dataclass(frozen=True)
class TimeScale:
    """brms scales a normal model's priors by the responses' median and MAD. Times are counted
    from `origin` in steps of `unit`, both in ms, which gives them the logistic model's priors."""

    origin: float
    unit: float
    squares: float


@dataclass(frozen=True)
class Counts:
    """One session's responses by condition, block and person, which is all that the model needs."""

    sums: pd.DataFrame
    trials: pd.DataFrame
    design: pd.DataFrame
    coding: Coding
    times: TimeScale | None = None
    """Unless the responses are choices."""

    @property
    def density(self) -> MixedDensity:
        design, sums, trials = (t.to_numpy(float) for t in (self.design, self.sums, self.trials))
        squares = self.times.squares if self.times else None
        return MixedDensity(design, sums, trials, self.coding.matrix, squares)


def check_enough(scored: pd.DataFrame, session: int, who: str = "people") -> None:
    if scored["subject"].nunique() < _FEWEST_PEOPLE:
        raise Refusal(f"The mixed model needs {_FEWEST_PEOPLE} {who}. Session {session} has fewer.")


def count(scored: pd.DataFrame, coding: Coding | None = None, *, timed: bool = False) -> Counts:
    """Of the people in `coding`. If `timed`, every trial given must have a response time."""
    session = scored["session"].iloc[0]
    coding = coding or Coding.empty(sorted(set(scored["subject"])))
    scored = scored[scored["subject"].isin(coding.subjects)]
    check_enough(scored, session)
    needed = "response times from " if timed else ""
    if absent := set(GEM_CONDITIONS) - set(scored["condition"]):
        raise Refusal(
            f"The mixed model needs {needed}all four conditions, but none is “{min(absent)}”."
        )
    response, times = scored["choice"], None
    if timed:
        ms = 1000 * scored["rt"]
        unit = max(1, float(median_abs_deviation(ms, scale="normal")) / _PRIOR_SCALE)
        response = (ms - ms.median()) / unit
        times = TimeScale(ms.median(), unit, (response**2).sum())
    keys = [scored[key] for key in ("action", "reward", "block", "subject")]
    cells = response.groupby(keys).agg(["sum", "size"])
    sums, trials = (cells[part].unstack(fill_value=0)[coding.subjects] for part in ("sum", "size"))
    levels = sums.index.to_frame()
    codes = {
        "intercept": np.ones(len(levels)),
        "action": np.where(levels["action"] == "go", 1, -1),
        "reward": np.where(levels["reward"] == "immediate", 1, -1),
        "block": levels["block"].to_numpy() - scored["block"].mean(),
    }
    terms = [term for term in TERMS if "block" not in term or scored["block"].nunique() > 1]
    columns = {term: np.prod([codes[f] for f in term.split(":")], axis=0) for term in terms}
    design = pd.DataFrame(columns, sums.index, dtype=float)
    if np.linalg.matrix_rank(design) < len(terms):
        raise Refusal(f"The mixed model needs {needed}each condition in at least two blocks.")
    return Counts(sums, trials, design, coding, times)


@dataclass(frozen=True)
class MixedFit:
    counts: Counts
    posterior: nuts.Posterior

    @property
    def terms(self) -> list[str]:
        return list(self.counts.design.columns)

    @property
    def group_names(self) -> list[str]:
        terms = self.terms
        pairs = [f"cor_{a}__{b}" for k, b in enumerate(terms) for a in terms[:k]]
        return [*terms, *(f"sd_{term}" for term in terms), *pairs]

    @property
    def _first_person(self) -> int:
        return int(self.posterior.draws.shape[2]) - len(self.terms) * self.counts.sums.shape[1]

    @property
    def person_draws(self) -> nuts.Draws:
        """By chain, draw, term and person."""
        draws = self.posterior.draws
        return draws[..., self._first_person :].reshape(*draws.shape[:2], len(self.terms), -1)

    @property
    def shift_draws(self) -> nuts.Draws:
        """By chain, draw, the predictors' term and the model's."""
        draws, shape = self.posterior.draws, (len(self.counts.coding.terms), len(self.terms))
        shifts = draws[..., len(self.group_names) :][..., : shape[0] * shape[1]]
        return shifts.reshape(*draws.shape[:2], *shape)

    @property
    def sigma_draws(self) -> nuts.Draws:
        """The residual SD of response times, by chain and draw."""
        return self.posterior.draws[..., self._first_person - 1]

    def group(self) -> pd.DataFrame:
        names = self.group_names
        table = _summary(names, self.posterior.draws[..., : len(names)])
        if self.counts.times:
            return pd.concat(
                [table, _summary(["sigma"], self.sigma_draws[..., None])], ignore_index=True
            )
        return table

    def effects(self) -> pd.DataFrame:
        """How far each predictor shifts each term, for one SD or a level against its reference."""
        draws = self.shift_draws.reshape(*self.posterior.draws.shape[:2], -1)
        predictors = self.counts.coding.terms[["predictor", "level", "reference"]]
        labels = predictors.merge(pd.DataFrame({"parameter": self.terms}), how="cross")
        spreads = self.person_draws.std(axis=3, ddof=1).mean(axis=(0, 1))
        table = labels[["parameter", *predictors]].join([effect_rows(draws), diagnose(draws)])
        return table.assign(people_sd=np.tile(spreads, len(predictors)))

    def subjects(self) -> pd.DataFrame:
        """Each person's own coefficients: the fixed effects plus their departure from them."""
        diagnostics = self.posterior.diagnostics[self._first_person :].reset_index(drop=True)
        table = summarise(self.person_draws).join(diagnostics)
        names = [self.terms, list(self.counts.sums.columns)]
        table.index = pd.MultiIndex.from_product(names, names=["parameter", "subject"])
        return table.swaplevel().sort_index(level=0, sort_remaining=False).reset_index()

    def contrasts(self) -> pd.DataFrame:
        """The paper's simple effects, and its marginal means in ms or as chances."""
        b = dict(zip(self.terms, np.moveaxis(self.posterior.draws, 2, 0), strict=False))
        found = {}
        for term, levels in (("action", ("go", "no-go")), ("reward", ("immediate", "delayed"))):
            for level, sign in zip(levels, (1, -1), strict=True):
                mean = b["intercept"] + sign * b[term]
                if self.counts.times:
                    found[f"response time, {level} trials"] = mean
                else:
                    found[f"P(go), {level} trials"] = expit(mean)
        for term in ("reward", "block"):
            for level, sign in (("go", 1), ("no-go", -1)) if term in b else ():
                found[f"{term} within {level}"] = b[term] + sign * b[f"action:{term}"]
        return _summary(list(found), np.stack(list(found.values()), axis=2))

    def predictions(self, rng: np.random.Generator, replays: int = 1000) -> pd.DataFrame:
        """Mean responses by condition and block: observed, and simulated from the posterior."""
        draws = self.person_draws.reshape(-1, *self.person_draws.shape[2:])
        design, trials = self.counts.design.to_numpy(), self.counts.trials.to_numpy()
        picked, sizes = rng.integers(len(draws), size=replays), trials.sum(axis=1)
        observed = self.counts.sums.sum(axis=1) / sizes
        if times := self.counts.times:
            observed = times.origin + times.unit * observed
            expected = np.array([(trials * (design @ draws[d])).sum(axis=1) for d in picked])
            sums = rng.normal(expected, np.outer(self.sigma_draws.ravel()[picked], np.sqrt(sizes)))
        else:
            sums = np.array(
                [rng.binomial(trials, expit(design @ draws[d])).sum(axis=1) for d in picked]
            )
        rates = sums / sizes
        lower, upper = np.quantile(rates, [0.025, 0.975], axis=0)
        table = pd.DataFrame({"observed": observed})
        return table.assign(mean=rates.mean(axis=0), lower=lower, upper=upper).reset_index()


def sample_mixed(
    counts: Counts,
    budget: nuts.Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    stage: str = "Mixed model",
) -> MixedFit:
    density, terms = counts.density, counts.design.shape[1]

    def quantities(positions: nuts.Draws) -> nuts.Vector:
        found = np.apply_along_axis(density.quantities, -1, positions)
        if times := counts.times:
            first_shift, people = 2 * terms + math.comb(terms, 2), counts.sums.shape[1]
            found[..., : 2 * terms] *= times.unit
            found[..., first_shift:] *= times.unit
            found[..., 0] += times.origin
            found[..., -terms * people :][..., :people] += times.origin
        return found

    target = nuts.Target(density.dimension, density, density.start, quantities)
    return MixedFit(counts, nuts.sample(target, budget, seed=seed, progress=progress, stage=stage))


def _summary(names: list[str], draws: nuts.Draws) -> pd.DataFrame:
    labels = pd.DataFrame({"parameter": names})
    return labels.join([summarise(draws, narrowest=True), diagnose(draws)])
