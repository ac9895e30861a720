"""Which reading of the gem paper's equations makes its Table 1 behave as its own people did.

Each reading plays the same studies of 184 people, on seeds fixed beforehand. Its distance is the
sum, over the seven published fixed effects, of (ours - theirs)² / their posterior variance.
`refit` sets the closest readings against what the paper says of its fits, and `alpha0` tries
readings of M4's condition, with two sources of true values.

    python -m tests.benchmarks.bench_gem_equations learning|refit|alpha0 RESULTS.csv [STUDIES]

Rows already in the file are not computed again.
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from cuewave.analysis import nuts
from cuewave.analysis.gem_fit.estimate import estimate
from cuewave.analysis.gem_fit.kernel import Runs
from cuewave.analysis.gem_fit.mixed import TERMS, count
from cuewave.analysis.gem_fit.models import MODELS
from cuewave.analysis.gem_fit.recovery import typical_people
from cuewave.analysis.trials import gem_trials
from tests.analysis.gem_players import CONDITIONS, played

PEOPLE = 184
PUBLISHED = pd.DataFrame(
    {
        "action": (1.52, 1.33, 1.72),
        "reward": (0.17, 0.03, 0.31),
        "block": (-0.07, -0.15, 0.01),  # From the slopes within go and no-go trials.
        "action:reward": (-0.04, -0.12, 0.04),
        "action:block": (0.60, 0.50, 0.69),
        "reward:block": (0.04, -0.02, 0.10),
        "action:reward:block": (-0.04, -0.09, 0.003),
    },
    ["mean", "lower", "upper"],
).T
# An immediate reward, a delayed one, and none. The immediate sum is a typical one.
OUTCOMES = {"0/1": (1, 1, 0), "-1/1": (1, 1, -1), "share of 28": (0.6, 1, 0), "euros": (17, 28, 0)}
STARTS = {"0": (0, 0), "0.5": (0.5, 0.5), "1": (1, 1), "V/2": (0.5, -0.5)}
SCALED, UPDATED = ("all", "Q"), ("taken", "both")
# The last two factors depart from the printed equations, so they are tried one at a time.
READINGS = [
    *product(["0/1", "-1/1"], STARTS, ["all"], ["taken"]),
    *product(["share of 28", "euros"], ["0"], ["all"], ["taken"]),
    *product(["0/1", "-1/1"], ["0"], ["Q"], ["taken"]),
    *product(["0/1", "-1/1"], ["0"], ["all"], ["both"]),
]

CLOSEST = [("0/1", "all"), ("-1/1", "all"), ("euros", "all"), ("0/1", "Q")]
# When alpha0 applies.
CONDITIONS_OF_M4 = {
    "reward won": lambda immediate, went, won: won & (went == immediate),
    "reward at stake": lambda immediate, went, won: went == immediate,
    "go won at once": lambda immediate, went, won: won & went & immediate,
    "never": lambda immediate, went, won: 0 * won,
}
M3, M4 = MODELS["M3"], MODELS["M4"]


class BiasesOutsideTau(Runs):
    """The same model, with b and pi divided by tau."""

    def log_likelihood(self, runs, parameters):
        inside, tau = parameters.copy(), parameters[:, [2]]
        inside[:, 4:] /= tau
        values, gradients = super().log_likelihood(runs, inside)
        gradients[:, 4:] /= tau
        gradients[:, 2] -= (gradients[:, 4:] * inside[:, 4:]).sum(axis=1)
        return values, gradients

    def simulate(self, run, parameters, count, rng):
        inside = np.append(parameters[:4], parameters[4:] / parameters[2])
        return super().simulate(run, inside, count, rng)


def play(outcomes, start, scaled, updated, seed):
    """M3's choices, with everyone side by side."""
    rng, own = np.random.default_rng(seed), typical_people(PEOPLE, seed)
    alpha, tau, xi, b, pi = own[["alpha", "tau", "xi", "b", "pi"]].to_numpy().T
    gems = rng.permuted(np.tile(np.arange(200) % 4, (PEOPLE, 1)), axis=1).T
    *paid, nothing = OUTCOMES[outcomes]
    q, who = np.zeros((PEOPLE, 4, 2)), np.arange(PEOPLE)
    q += np.tile(STARTS[start], 2)[:, None]
    choices = []
    for gem in gems:
        bias = (b + pi * (1 - 2 * (gem % 2))) * (tau if scaled == "all" else 1)
        lean = expit(tau * (q[who, gem, 1] - q[who, gem, 0]) + bias)
        went = (rng.random(PEOPLE) < (1 - xi) * lean + xi / 2).astype(int)
        won = (went == (gem < 2)) != (rng.random(PEOPLE) < 0.2)
        for action, pays in [(went, won), (1 - went, ~won)][: 1 + (updated == "both")]:
            outcome = np.where(pays, np.take(paid, gem % 2), nothing)
            q[who, gem, action] += alpha * (outcome - q[who, gem, action])
        choices.append(went)
    trials = pd.DataFrame(np.array(CONDITIONS)[gems.ravel()], columns=["action", "reward"])
    return trials.assign(
        condition=trials["action"] + ", " + trials["reward"],
        subject=np.tile(who, 200),
        session=1,
        block=np.arange(200).repeat(PEOPLE) // 50 + 1,
        choice=np.ravel(choices),
    )


def fixed_effects(trials):
    """Short chains, whose error is well below the spread between studies."""
    density = count(trials).density
    target = nuts.Target(density.dimension, density, density.start, lambda x: x[..., : len(TERMS)])
    budget = nuts.Budget(chains=2, warmup=100, draws=100, max_draws=100, target_accept=0.8)
    return dict(zip(TERMS, nuts.sample(target, budget).draws.mean(axis=(0, 1)), strict=True))


def schedules(outcomes, scaled, seed):
    runs = (Runs if scaled == "all" else BiasesOutsideTau).of(
        gem_trials(played(PEOPLE, seed)).frame
    )
    now, later, nothing = OUTCOMES[outcomes]
    return replace(runs, outcomes=np.array([[nothing, later], [nothing, now]], dtype=float))


def refitted(outcomes, scaled, seed):
    true, runs = typical_people(PEOPLE, seed), schedules(outcomes, scaled, seed)
    fits = estimate(runs.played_by(M3.full(true), np.random.default_rng(seed)), [M3])
    found = {"median AIC": fits["aic"].median()}
    for name in M3.parameters:
        found |= {f"{name} mean": fits[name].mean(), f"{name} SD": fits[name].std()}
        found[f"{name} r"] = fits[name].corr(true[name])
    return found


def recovered(outcomes, scaled, condition, seed):
    """`drawn` truths are two draws of alpha. `fitted` ones are M4's fits to M3's players."""
    congruent = np.fromfunction(CONDITIONS_OF_M4[condition], (2, 2, 2), dtype=int).astype(int)
    runs = replace(schedules(outcomes, scaled, seed), congruent=congruent)
    drawn, rng = typical_people(PEOPLE, seed), np.random.default_rng(seed)
    fits = estimate(runs.played_by(M3.full(drawn), rng), [M3, M4])
    three, fitted = (fits[fits["model"] == name].reset_index() for name in ("M3", "M4"))
    found = {"median AIC, M4 less M3": fitted["aic"].median() - three["aic"].median()}
    for source, true in {"drawn": drawn, "fitted": fitted}.items():
        again = estimate(runs.played_by(M4.full(true), rng), [M4])
        found |= {f"{name} r, {source}": again[name].corr(true[name]) for name in M4.parameters[:2]}
    return found


def gathered(path, names, cases, measure):
    table = pd.read_csv(path, dtype=dict.fromkeys(names, str)) if path.exists() else pd.DataFrame()
    done = set(table.reindex(columns=names).itertuples(index=False, name=None))
    for case in cases:
        if (key := tuple(map(str, case))) not in done:
            row = dict(zip(names, key, strict=True)) | measure(*case)
            table = pd.concat([table, pd.DataFrame([row])])
            table.to_csv(path, index=False)
    return table.drop(columns="seed").groupby(names[:-1], sort=False)


def learning(path, studies):
    cases = [(*reading, seed) for seed in range(1, studies + 1) for reading in READINGS]
    names = ["outcomes", "start", "scaled", "updated", "seed"]
    found = gathered(path, names, cases, lambda *case: fixed_effects(play(*case)))
    means, sds = found.mean(), (PUBLISHED["upper"] - PUBLISHED["lower"]) / 3.92
    means["distance"] = (((means[PUBLISHED.index] - PUBLISHED["mean"]) / sds) ** 2).sum(axis=1)
    print("The paper:", PUBLISHED.T.to_string(), sep="\n")
    print(means.sort_values("distance").round(2).to_string())
    print("Largest standard errors:", found.sem().max().round(2).to_dict())


def refit(path, studies):
    cases = [(*reading, seed) for seed in range(1, studies + 1) for reading in CLOSEST]
    print(gathered(path, ["outcomes", "scaled", "seed"], cases, refitted).mean().T.round(2))


def alpha0(path, studies):
    seeds = range(1, studies + 1)
    cases = [(*reading, "reward won", seed) for seed in seeds for reading in CLOSEST]
    cases += product(["0/1", "-1/1"], ["all"], list(CONDITIONS_OF_M4)[1:], seeds)
    found = gathered(path, ["outcomes", "scaled", "condition", "seed"], cases, recovered)
    print(found.mean().round(2).to_string())


if __name__ == "__main__":
    {"learning": learning, "refit": refit, "alpha0": alpha0}[sys.argv[1]](
        Path(sys.argv[2]), int([*sys.argv, 5][3])
    )
