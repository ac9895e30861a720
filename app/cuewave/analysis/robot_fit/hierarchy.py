"""The hierarchical posterior, in coordinates that NUTS moves through quickly.

An effect is something that is normal across people: a parameter or, in a joint fit of several
occasions, one component of it (see `mixing`). A position holds each effect's mean, each effect's
log sigma, z[effect, person], and then the predictors' slopes[effect, term].

z is a person's distance from where they would be expected, given the group and a rough Gaussian
stand-in for their own data, in units of the uncertainty that would remain. For someone whose data
say little, that is the non-centred form; for someone whose data say much, the centred form. The
stand-in comes from a short pilot run. It is only a change of variables: a poor one costs time, and
leaves the posterior as it is.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from cuewave.analysis import nuts
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.results import Progress
from cuewave.analysis.robot_fit.compiling import Doubles
from cuewave.analysis.robot_fit.hierarchy_kernel import Layout
from cuewave.analysis.robot_fit.interface import Model, Values
from cuewave.analysis.robot_fit.lanes import Lanes

_PILOT = nuts.Budget(chains=2, warmup=100, draws=100, max_draws=100, target_accept=0.8)
# Bolder than the usual 0.8, for more effective draws from each gradient. Divergences raise it.
_TARGET_ACCEPT = 0.7
# Once tuned, most paths are this deep or less.
_WARMUP_DEPTH = 5
# With this many degrees of freedom, a t is a normal to every digit that matters.
_NORMAL_FREEDOM = 1e12


def mixing(occasions: int) -> Doubles:
    """[occasion, component]: the average, then each occasion against the later ones.

    Two occasions are c - d and c + d. The columns are orthogonal and equally long, so independent
    priors on the components' means are the same as independent priors on the occasions'.
    """
    columns = np.ones((occasions, occasions))
    for component in range(1, occasions):
        columns[: component - 1, component] = 0
        columns[component - 1, component] = component - occasions
    return np.asarray(columns * np.sqrt(occasions / (columns**2).sum(axis=0)))


@dataclass(frozen=True)
class Effects:
    """Latent values, behind any leading axes of chain and draw."""

    mean: Values
    """[..., effect]"""
    sigma: Values
    people: Values
    """[..., effect, person]"""
    slopes: Values
    """[..., effect, term]"""


class Hierarchy:
    def __init__(
        self,
        model: Model,
        lanes: Lanes,
        centring: Values | None = None,
        coding: Coding | None = None,
    ) -> None:
        """`centring` is the stand-in: [0] its precision, [1] that times its mean."""
        self.model, self.lanes = model, lanes
        self.coding = coding or Coding.empty(lanes.subjects)
        if self.coding.subjects != lanes.subjects:
            raise ValueError("The predictors must be those of the lanes' people, in their order.")
        self._predictors = np.ascontiguousarray(self.coding.matrix.T)
        self._scales = np.tile(model.effect_scales, lanes.occasions)
        self._shape = (len(self._scales), len(lanes.subjects))
        self._centring = np.zeros((2, *self._shape)) if centring is None else centring.astype(float)

    def target(self) -> nuts.Target:
        mix = mixing(self.lanes.occasions)
        layout = Layout(self._priors(), self._centring, mix, self._predictors)
        density = self.model.posterior(self.lanes, layout)
        effects, people = self._shape
        size = effects * (2 + people + len(self._predictors))
        return nuts.Target(
            size, density, self._start, self.quantities, _TARGET_ACCEPT, _WARMUP_DEPTH
        )

    def quantities(self, positions: Values) -> Values:
        """Positions with each z turned into the person's latent value, and log sigma into sigma."""
        at = self.unpack(positions)
        sigma = np.exp(at.sigma)
        mean, sd = self._expected(at), (self._scales.astype(sigma.dtype) * sigma)[..., None]
        precision, pull = self._centring.astype(sigma.dtype)
        remaining = sd / np.sqrt(1 + precision * sd**2)
        people = mean + remaining * (remaining * (pull - precision * mean) + at.people)
        flat = [each.reshape(*positions.shape[:-1], -1) for each in (people, at.slopes)]
        return np.concatenate([at.mean, sigma, *flat], axis=-1)

    def unpack(self, draws: Values) -> Effects:
        count, people = self._shape
        mean, sigma, own, slopes = np.split(draws, count * np.array([1, 2, 2 + people]), axis=-1)
        rows = (*draws.shape[:-1], count)
        terms = len(self._predictors)
        return Effects(mean, sigma, own.reshape(*rows, people), slopes.reshape(*rows, terms))

    def recentred(self, pilot: Values) -> "Hierarchy":
        """With the stand-in that would give these draws: what they know beyond the group."""
        at = self.unpack(pilot.reshape(-1, pilot.shape[-1]).astype(np.float64))
        prior = 1 / np.mean((self._scales * at.sigma) ** 2, axis=0)[:, None]
        mean = self._expected(at).mean(axis=0)
        variance = np.maximum(at.people.var(axis=0), 1e-6)
        precision = np.maximum(1 / variance - prior, 0)
        pull = (precision + prior) * at.people.mean(axis=0) - prior * mean
        return Hierarchy(self.model, self.lanes, np.array([precision, pull]), self.coding)

    def _expected(self, at: Effects) -> Values:
        """[..., effect, person], or one column for all if there are no predictors."""
        if not len(self._predictors):
            return at.mean[..., None]
        # A matrix product would start BLAS's threads, which spin beside the chains.
        predictors = self._predictors.astype(at.mean.dtype)
        return np.asarray(at.mean[..., None] + np.einsum("...k,kp->...p", at.slopes, predictors))

    def _priors(self) -> Doubles:
        occasions, rows = self.lanes.occasions, []
        for component, each in product(range(occasions), self.model.declared):
            (location, scale), (freedom, width) = each.mean, each.sigma
            freedom = min(freedom, _NORMAL_FREEDOM)
            mean = (0 if component else location, -0.5 * occasions / scale**2)
            rows.append((each.sd_per_sigma, *mean, -(freedom + 1) / 2, freedom * width**2))
        return np.array(rows, dtype=np.float64)

    def _start(self, rng: np.random.Generator) -> nuts.Vector:
        """Scattered widely around typical values."""
        count, people = self._shape
        typical = [
            each.mean[0] if each.start is None else each.start for each in self.model.declared
        ]
        mean = np.pad(typical, (0, count - len(typical)))
        return np.concatenate(
            [
                mean + rng.uniform(-0.4, 0.4, count),
                rng.uniform(-2, -0.5, count),
                rng.uniform(-1, 1, count * people),
                rng.uniform(-0.1, 0.1, count * len(self._predictors)),
            ]
        )


@dataclass(frozen=True)
class Fit:
    model: Model
    lanes: Lanes
    effects: Effects
    posterior: nuts.Posterior
    coding: Coding

    def natural(self, name: str, latent: Values, occasion: int = 0) -> Values:
        """A parameter or contrast, from latent[chain, draw, effect, ...]."""
        return self.model.value(name, lambda index: self.on(occasion, index, latent))

    def on(self, occasion: int, index: int, latent: Values) -> Values:
        """One parameter's latent values on an occasion, from latent[chain, draw, effect, ...]."""
        components = np.moveaxis(latent[:, :, index :: len(self.model.declared)], 2, 0)
        weights = mixing(self.lanes.occasions)[occasion, 1:].tolist()
        changes = (w * each for w, each in zip(weights, components[1:], strict=True))
        return np.asarray(sum(changes, components[0]))

    def people(self, most: int) -> Values:
        """Up to `most` evenly spaced draws of people's latent values: [unit, parameter, draw]."""
        pooled = self.effects.people.reshape(-1, *self.effects.people.shape[2:])
        picks = pooled[np.linspace(0, len(pooled) - 1, min(most, len(pooled))).astype(int)]
        occasions = self.lanes.occasions
        if occasions == 1:
            return np.transpose(picks, (2, 1, 0))
        components = picks.reshape(len(picks), occasions, -1, picks.shape[2])
        mixed = np.einsum("oc,dcpi->oipd", mixing(occasions).astype(picks.dtype), components)
        return np.asarray(mixed.reshape(self.lanes.units, -1, len(picks)))


def fit_model(
    model: Model,
    lanes: Lanes,
    budget: nuts.Budget,
    seed: int,
    progress: Progress,
    stage: str,
    coding: Coding | None = None,
) -> Fit:
    sample = partial(nuts.sample, seed=seed, progress=progress, stage=stage)
    plain = Hierarchy(model, lanes, coding=coding)
    hierarchy = plain.recentred(sample(plain.target(), _PILOT, pilot=True).draws)
    posterior = sample(hierarchy.target(), budget)
    return Fit(model, lanes, hierarchy.unpack(posterior.draws), posterior, hierarchy.coding)
