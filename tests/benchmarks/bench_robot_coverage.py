"""How often 95% intervals of effects hold the truth, beside the two-step method on the same data.

People are drawn around the published day-0 estimates of M7, and play 240 trials by the tests' plain
equations. Each has a score and one of two groups. In half the studies neither matters. In the rest,
each latent parameter moves, up or down at random, by 0.3 of its SD between people for one SD of the
score, and by 0.5 between the groups. The two-step method fits without predictors, and regresses
people's posterior means on them. Study n has the seed n. With -o, finished studies are kept there,
and a second call goes on from them.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from cuewave.analysis.nuts import Budget
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.predictors.effects import with_verdicts
from cuewave.analysis.readings import clear_of_chance
from cuewave.analysis.results import no_progress
from cuewave.analysis.robot_fit.estimates import effect_table
from cuewave.analysis.robot_fit.hierarchy import fit_model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.population import PUBLISHED
from cuewave.analysis.trials import robot_trials
from tests.analysis.robot_fit.plain_model import natural_values, played

M7 = MODELS["M7"]
SIZES = {"score": 0.3, "group": 0.5}
# Enough for the effects, whose ESS is far above that of the slowest person's parameter.
BUDGET = Budget(chains=2, warmup=300, draws=600, max_draws=600)
ENOUGH_STUDIES = 100


def values_at(latent):
    found = natural_values(dict(zip(M7.parameters, latent, strict=True)))
    return pd.Series(found | {name: found[a] - found[b] for name, (a, b) in M7.contrasts.items()})


def two_step(fit, x):
    design = np.column_stack([np.ones(len(x)), x])
    freedom, rows = len(x) - 3, []
    for name in M7.reported:
        means = fit.natural(name, fit.effects.people).mean(axis=(0, 1))
        slopes, (squares,), *_ = np.linalg.lstsq(design, means, rcond=None)
        errors = np.sqrt(squares / freedom * np.diag(np.linalg.inv(design.T @ design)))
        for predictor, slope, error in zip(SIZES, slopes[1:], errors[1:], strict=True):
            bounds = stats.t.interval(0.95, freedom, slope, error)
            rows.append(
                (name, predictor, slope, *bounds, 2 * stats.t.sf(abs(slope / error), freedom))
            )
    table = pd.DataFrame(rows, columns=["parameter", "predictor", "mean", "lower", "upper", "p"])
    return table.assign(clear=clear_of_chance(table["p"]).astype(int))


def study(seed, real, people):
    rng = np.random.default_rng([seed, real])
    mean, sigma = PUBLISHED.latent(M7)
    sd = sigma * M7.effect_scales
    score, group = stats.zscore(rng.normal(size=people), ddof=1), np.arange(people) % 2
    x = np.column_stack([score, group - group.mean()])
    slopes = real * np.outer(list(SIZES.values()), sd) * rng.choice([-1, 1], (2, len(sd)))
    latent = rng.normal(mean + x @ slopes, sd)
    table = played(people, 10, blocks=6, seed=rng, values=lambda p, _: dict(values_at(latent[p])))
    lanes = Lanes.of(robot_trials(table).frame)
    first = mean - group.mean() * slopes[1]
    truth = {
        "score": values_at(mean + slopes[0]) - values_at(mean),
        "group": values_at(first + slopes[1]) - values_at(first),
    }
    own = pd.DataFrame({"score": score, "group": np.array(["a", "b"])[group]}, lanes.subjects)
    inside = fit_model(M7, lanes, BUDGET, seed, no_progress, "", Coding.of(own))
    methods = {
        "hierarchy": with_verdicts(effect_table(inside)),
        "two-step": two_step(fit_model(M7, lanes, BUDGET, seed, no_progress, ""), x),
    }
    found = pd.concat(rows.assign(method=method) for method, rows in methods.items())
    true = [truth[k][name] for name, k in zip(found["parameter"], found["predictor"], strict=True)]
    columns = ["method", "parameter", "predictor", "mean", "lower", "upper", "clear"]
    return found[columns].assign(true=true, real=real, study=seed)


def summary(rows):
    by_study = rows.groupby("study")
    held, biases = by_study["held"].mean(), rows[rows["parameter"] == "pavlovian_bias"]
    real = rows[rows["true"].abs() > 1e-9]
    return {
        "studies": len(held),
        "coverage %": 100 * held.mean(),
        "its SE": 100 * held.sem(),
        "of the bias %": 100 * biases["held"].mean(),
        "estimate / truth": (real["mean"] / real["true"]).median(),
        "any clear %": 100 * by_study["clear"].max().mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=ENOUGH_STUDIES, help="Of each kind.")
    parser.add_argument("--people", type=int, default=100)
    parser.add_argument("-o", "--output", type=Path)
    options = parser.parse_args()
    parts = []
    with tempfile.TemporaryDirectory() as name:
        folder = options.output or Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        for seed, real in product(range(options.studies), (0, 1)):
            path = folder / f"{options.people}-{real}-{seed}.csv"
            if not path.exists():
                study(seed, real, options.people).to_csv(path.with_suffix(".part"), index=False)
                path.with_suffix(".part").replace(path)
            parts.append(pd.read_csv(path))
    rows = pd.concat(parts)
    rows["held"] = rows["true"].between(rows["lower"], rows["upper"])
    rows["effects"] = rows["real"].map({0: "none", 1: "real"})
    table = pd.DataFrame({key: summary(one) for key, one in rows.groupby(["method", "effects"])}).T
    print(table.round(2).to_string())
    by_parameter = rows.pivot_table("held", "parameter", ["method", "effects"], sort=False)
    print((100 * by_parameter).round().to_string())
    within = table.loc["hierarchy", "coverage %"].between(92, 98).all()
    if options.studies >= ENOUGH_STUDIES and not within:
        raise SystemExit("Coverage is outside 92 to 98%.")


if __name__ == "__main__":
    main()
