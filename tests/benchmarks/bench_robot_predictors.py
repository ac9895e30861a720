"""M7 with two predictors on day 0 of the modified task: its speed and posterior, beside CmdStan's.

The predictors are the GAD-7 total and whether mood is above the median. Sampling is timed as in
`bench_robot_fit`, which also says how to get CmdStan. The measure is the smallest bulk ESS of the
means, sigmas and slopes. Stan's predictors and effects are worked out here, without the package.
It fails if a posterior mean is over 0.15 of Stan's posterior SD away. With -o, runs that have
finished are kept there, and a second call goes on from them.
"""

import argparse
import os
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.nuts import Budget
from cuewave.analysis.predictors.reading import read_predictors
from cuewave.analysis.results import no_progress
from cuewave.analysis.robot_fit.estimates import effect_table
from cuewave.analysis.robot_fit.hierarchy import fit_model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS
from tests.analysis.robot_fit.plain_model import natural_values
from tests.analysis.robot_fit.published import FOLDER, published_trials
from tests.benchmarks.bench_robot_fit import CHAINS, SEEDS, build_stan, measure, stan

M7, SURVEYS, TOLERANCE = MODELS["M7"], FOLDER / "day0" / "surveys.csv", 0.15


def ours(frame, coding, budget, seed):
    fits = []

    def run():
        fits.append(fit_model(M7, Lanes.of(frame), budget, seed, no_progress, "", coding))
        draws = fits[0].posterior.draws
        return np.dstack([draws[..., :14], draws[..., -14:]]), fits[0].posterior.sampling.gradients

    return *measure(run), effect_table(fits[0]).set_index(["parameter", "predictor"])


def stan_effects(draws, share):
    """Draws of each effect, where `share` of people are in the second group."""
    pooled = draws.reshape(-1, 28)
    mu, (gad, mood) = pooled[:, :7], pooled[:, 14:].reshape(-1, 7, 2).transpose(2, 0, 1)

    def values(latent):
        found = pd.DataFrame(natural_values(dict(zip(M7.parameters, latent.T, strict=True))))
        return found.assign(**{n: found[a] - found[b] for n, (a, b) in M7.contrasts.items()})

    steps = {
        "gad7_total": values(mu + gad) - values(mu),
        "spirits": values(mu + (1 - share) * mood) - values(mu - share * mood),
    }
    return pd.concat(steps, axis=1, names=["predictor", "parameter"]).swaplevel(axis=1)


def kept(path, run):
    if not path.exists():
        path.write_bytes(pickle.dumps(run()))
    return pickle.loads(path.read_bytes())


def compare(folder, people, draws):
    trials = published_trials(0)
    subjects = sorted(trials.frame["subject"].unique())[:people]
    frame = trials.frame[trials.frame["subject"].isin(subjects)]
    answers = pd.read_csv(SURVEYS, index_col="subject").loc[subjects]
    gad, high = (
        answers.filter(regex="gad7_q0[1-7]").sum(axis=1),
        answers["mood"].rank(pct=True) > 0.5,
    )
    spirits = high.map({True: "high", False: "low"}).rename("spirits").reset_index()
    tables = {"people": spirits, "surveys": SURVEYS}
    coding = read_predictors(["gad7_total", "spirits=low"], trials, tables).coding(subjects, 1)

    budget, name = Budget(CHAINS, draws, draws, draws), f"{len(subjects)}-{draws}"
    runs = [
        kept(folder / f"ours-{name}-{seed}", lambda seed=seed: ours(frame, coding, budget, seed))
        for seed in range(SEEDS)
    ]
    seeds = pd.DataFrame([figures for figures, *_ in runs])
    rows = {
        f"cuewave, median of {SEEDS} seeds": seeds.median(),
        "cuewave, worst seed": seeds.loc[seeds["ESS a CPU second"].idxmin()],
    }
    if not (cmdstan := os.environ.get("CMDSTAN")):
        print(pd.DataFrame(rows).T.round(2).to_string())
        print("CMDSTAN is not set, so there is no baseline.")
        return

    def baseline():
        x = np.column_stack([(gad - gad.mean()) / gad.std(), high - high.mean()])
        build_stan(frame, cmdstan, folder, x)
        return measure(lambda: stan(folder, draws))

    rows["CmdStan"], theirs = kept(folder / f"stan-{name}", baseline)
    table = pd.DataFrame({name: dict(row) for name, row in rows.items()}).T
    print(table.round(2).to_string())
    ratio = (table.iloc[0] / table.loc["CmdStan"])["ESS a CPU second"]
    print(f"{ratio:.0f} times CmdStan's ESS a CPU second, with {len(subjects)} people.")

    latent = np.mean([group for _, group, _ in runs], axis=(0, 1, 2))
    effects = sum(table[["mean", "sd"]] for *_, table in runs) / SEEDS
    expected = stan_effects(theirs, high.mean())
    gaps = {
        "means, sigmas and slopes": (latent - theirs.mean(axis=(0, 1))) / theirs.std(axis=(0, 1)),
        "effects": (effects["mean"] - expected.mean()) / expected.std(),
    }
    for what, gap in gaps.items():
        print(f"The {what} differ by at most {np.abs(gap).max():.2f} posterior SD.")
    widths = effects["sd"] / expected.std()
    print(f"The effects' SDs are {widths.min():.2f} to {widths.max():.2f} times Stan's.")
    if not all((np.abs(gap) <= TOLERANCE).all() for gap in gaps.values()):
        raise SystemExit(f"That is over {TOLERANCE}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--people", type=int, help="Only the first so many.")
    parser.add_argument("-o", "--output", type=Path)
    options = parser.parse_args()
    if not FOLDER.is_dir():
        print("Skipped: the published data are not in ../shared/data.")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = (options.output or Path(name)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        compare(folder, options.people, options.draws)


if __name__ == "__main__":
    main()
