"""M0 to M5 for 184 simulated people, beside SciPy's differential evolution on plain NumPy.

SciPy takes seconds for each fit, so it is run on a sample of people (8, or the number given) and
its time is scaled up.
"""

import sys
import time

import numpy as np
from scipy.optimize import differential_evolution

from cuewave.analysis.gem_fit.estimate import estimate
from cuewave.analysis.gem_fit.kernel import Runs
from cuewave.analysis.gem_fit.models import BOUNDS, MODELS
from cuewave.analysis.trials import gem_trials
from tests.analysis.gem_players import played

PEOPLE = 184


def negative_log_posterior(population, names, gems, cues, choices, outcomes):
    """Takes the whole population at once, which is the quickest way to use SciPy here."""
    own = dict(zip(names, population.reshape(len(names), -1), strict=True))
    alpha0, alpha1 = (own.get(name, own.get("alpha")) for name in ("alpha0", "alpha1"))
    tau, xi, b, pi = (own.get(name, 0) for name in ("tau", "xi", "b", "pi"))
    q = np.zeros((4, 2, len(tau)))
    gaps = np.empty((len(gems), len(tau)))
    trials = zip(gems, cues.tolist(), choices.tolist(), outcomes, strict=True)
    for trial, (gem, cue, went, outcome) in enumerate(trials):
        gaps[trial] = q[gem, 1] - q[gem, 0]
        rate = alpha0 if outcome and went == (cue > 0) else alpha1
        q[gem, went] += rate * (outcome - q[gem, went])
    go = (1 - xi) / (1 + np.exp(-tau * (gaps + b + pi * cues[:, None]))) + xi / 2
    likelihood = np.log(np.maximum(np.where(choices[:, None], go, 1 - go), 1e-12)).sum(axis=0)
    total = likelihood + 2 * np.log(tau) - 0.3 * tau - (b**2 + pi**2) / 2
    return -total if population.ndim == 2 else -total[0]


def by_scipy(person, model):
    data = (
        person["stimulus"].factorize()[0].tolist(),
        np.where(person["reward"] == "immediate", 1, -1),
        person["choice"].to_numpy(),
        person["outcome"].tolist(),
    )
    bounds = [BOUNDS[name] for name in model.parameters]
    options = {"seed": 0, "vectorized": True, "updating": "deferred"}
    return -differential_evolution(
        negative_log_posterior, bounds, (model.parameters, *data), **options
    ).fun


def main():
    sample = int(sys.argv[1]) if sys.argv[1:] else 8
    trials = gem_trials(played(PEOPLE, seed=2024)).frame
    estimate(Runs.of(trials.head(200)), [MODELS["M0"]])
    wall, cpu = time.perf_counter(), time.process_time()
    fits = estimate(Runs.of(trials), list(MODELS.values()))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"cuewave, {PEOPLE} people: {wall:.1f} s ({cpu:.1f} s of CPU)")

    ours = fits.set_index(["subject", "model"])["log_posterior"]
    theirs = time.process_time()
    gains = np.array(
        [
            ours[subject, name] - by_scipy(person, model)
            for subject, person in list(trials.groupby("subject"))[:sample]
            for name, model in MODELS.items()
        ]
    )
    theirs = (time.process_time() - theirs) * PEOPLE / sample
    print(f"SciPy, scaled from {sample} people: {theirs:.0f} s of CPU ({theirs / cpu:.0f} times)")
    print(
        f"Of {len(gains)} modes, ours is higher by over 0.001 in {(gains > 1e-3).sum()} "
        f"(by up to {gains.max():.2f}) and lower in {(gains < -1e-3).sum()} "
        f"(by up to {max(0, -gains.min()):.3f})."
    )


if __name__ == "__main__":
    main()
