"""M7 on day 0 of the modified task: effective draws a second, beside CmdStan.

Both run 2 chains of 1,000 + 1,000 draws at once. The measure is the smallest bulk ESS of the seven
group means and seven sigmas. Our time includes the pilot run and the diagnostics; neither side's
includes compilation. CmdStan takes about six minutes. It is used if CMDSTAN names its folder, as it
does under `micromamba run -p ENV` after `micromamba create -p ENV -c conda-forge cmdstan`.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.convergence import diagnose
from cuewave.analysis.nuts import Budget
from cuewave.analysis.results import no_progress
from cuewave.analysis.robot_fit.hierarchy import fit_model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS
from tests.analysis.robot_fit.published import FOLDER, published_trials

CHAINS, SEEDS = 2, 5
STAN_BUILD = [
    "STANCFLAGS=--O1",
    "STAN_NO_RANGE_CHECKS=true",
    "PRECOMPILED_HEADERS=false",
    "CXXFLAGS_OPTIM=-march=native",
]


def measure(run):
    """`run` gives the group's draws and the number of gradients."""

    def cpu_seconds():
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(each.ru_utime + each.ru_stime for each in used)

    wall, cpu = time.perf_counter(), cpu_seconds()
    draws, gradients = run()
    wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
    ess = diagnose(draws)["ess"].min()
    figures = {"wall s": wall, "CPU s": cpu, "µs a gradient": 1e6 * cpu / gradients, "ESS": ess}
    rates = {"ESS a second": ess / wall, "ESS a CPU second": ess / cpu}
    return figures | rates | {"load": os.getloadavg()[0]}, draws


def ours(frame, budget, seed):
    posterior = fit_model(MODELS["M7"], Lanes.of(frame), budget, seed, no_progress, "").posterior
    return posterior.draws[..., :14], posterior.sampling.gradients


def build_stan(frame, cmdstan, folder, predictors=None):
    shutil.copy(Path(__file__).with_name("robot_m7.stan"), folder)
    build = ["make", "-C", cmdstan, *STAN_BUILD, folder / "robot_m7"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    person = frame.groupby("subject").ngroup() + 1
    robot = frame.groupby(["subject", "stimulus"]).ngroup() + 1
    columns = {"person": person, "robot": robot, "lose": frame["valence"] == "lose"}
    columns |= {"go": frame["choice"], "reward": frame["rewarded"]}
    data = {name: values.astype(int).tolist() for name, values in columns.items()}
    data |= {"trials": len(frame), "people": int(person.max()), "robots": int(robot.max())}
    x = np.zeros((data["people"], 0)) if predictors is None else predictors
    data |= {"terms": x.shape[1], "x": x.tolist()}
    (folder / "data.json").write_text(json.dumps(data))


def stan(folder, draws):
    shared = f"random seed=1 data file=data.json sample num_warmup={draws} num_samples={draws}"
    chains = [
        subprocess.Popen(
            f"./robot_m7 id={n} output file={n}.csv {shared} save_warmup=true".split(),
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for n in range(1, CHAINS + 1)
    ]
    if any([chain.wait() for chain in chains]):  # noqa: C419 (waits for them all)
        raise SystemExit("CmdStan failed.")
    tables = [pd.read_csv(folder / f"{n}.csv", comment="#") for n in range(1, CHAINS + 1)]
    group = np.stack([table.filter(regex=r"^(mu|sigma|slope)\.")[draws:] for table in tables])
    return group, sum(table["n_leapfrog__"].sum() for table in tables)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    draws = parser.parse_args().draws
    if not FOLDER.is_dir():
        print("Skipped: the published data are not in ../shared/data.")
        return
    frame = published_trials(0).frame
    budget = Budget(CHAINS, draws, draws, draws)
    runs = [measure(lambda seed=seed: ours(frame, budget, seed)) for seed in range(SEEDS)]
    seeds = pd.DataFrame([figures for figures, _ in runs])
    rows = {
        f"cuewave, median of {SEEDS} seeds": seeds.median(),
        "cuewave, worst seed": seeds.loc[seeds["ESS a CPU second"].idxmin()],
        "cuewave, its defaults": measure(lambda: ours(frame, Budget(), 0))[0],
    }
    if cmdstan := os.environ.get("CMDSTAN"):
        with tempfile.TemporaryDirectory() as name:
            build_stan(frame, cmdstan, Path(name))
            rows["CmdStan"], theirs = measure(lambda: stan(Path(name), draws))
    table = pd.DataFrame({name: dict(row) for name, row in rows.items()}).T
    print(table.round(2).to_string())
    if not cmdstan:
        print("CMDSTAN is not set, so there is no baseline.")
        return
    ratio = table.iloc[0] / table.loc["CmdStan"]
    print(f"{ratio['ESS a second']:.0f} times CmdStan's ESS a second,", end=" ")
    print(f"and {ratio['ESS a CPU second']:.0f} times by CPU time.")
    gap = np.mean([group for _, group in runs], axis=(0, 1, 2)) - theirs.mean(axis=(0, 1))
    print(
        f"Means differ by at most {np.abs(gap / theirs.std(axis=(0, 1))).max():.2f} posterior SD."
    )


if __name__ == "__main__":
    main()
