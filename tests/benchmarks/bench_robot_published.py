"""Reruns every comparison with the published robot results, and times it.

The report, M1 to M7 with LOO on each of the three days, and the six reliability fits. Exits
non-zero if any check fails. `-o DIR` keeps the fit's tables and report.
"""

import argparse
import os
import resource
import sys
import tempfile
import time

import numpy as np
import pandas as pd

from cuewave.analysis.robot_fit import fit_robot
from cuewave.analysis.robot_report import robot_report
from tests.analysis.robot_fit.published import (
    DAYS,
    FOLDER,
    STAN_NAMES,
    beside_stan,
    published_trials,
    stan_fit,
)
from tests.analysis.robot_report.test_published import MEDIANS

CHI_SQUARED = {"gw": 1.163, "ngw": 13.343, "gal": 6.499, "ngal": 5.097}
# Recomputed from the authors' result files: the mean of three pairs, and M1 to M7 over all days.
RHO = [0.976, 0.951, 0.708, 0.693, 0.851, 0.727, 0.774]
ICC = [0.982, 0.951, 0.811, 0.811, 0.896, 0.829, 0.866]
IN_SAMPLE = [74915, 70068, 67705, 67133, 67077, 66886, 66362]


def show(title, table):
    print(f"\n{title}\n{table.round(4).to_string()}")


def conclude(checks):
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    sys.exit(not all(checks.values()))


def check_report(trials):
    tables = robot_report(trials).tables
    medians = 100 * tables["measures"].groupby("session")[list(MEDIANS)].median()
    chi = tables["band-tests"].set_index("robot")["chi_squared"][list(CHI_SQUARED)]
    show("Medians, percent", medians.round(1))
    show("Chi-squared", pd.DataFrame({"ours": chi, "paper": CHI_SQUARED}))
    return {
        "the 15 medians": np.allclose(medians, pd.DataFrame(MEDIANS), rtol=0, atol=0.051),
        "the four chi-squared values": np.allclose(chi, [*CHI_SQUARED.values()], rtol=0, atol=1e-3),
    }


def check_models(tables, stan_fits, in_sample):
    """`stan_fits` has the authors' summary of M7 for each session."""
    checks = {}
    for session, path in enumerate(stan_fits, 1):
        table = beside_stan(tables, session, path)
        show(f"M7, session {session}", table)
        checks[f"session {session}: group means within 0.25 SD"] = table["gap_in_sd"].max() <= 0.25
        checks[f"session {session}: people correlate at 0.99"] = table["people_r"].min() >= 0.99

    comparison = tables["comparison"].astype({"session": str})
    deviance = comparison.pivot(index="model", columns="session", values="loo_deviance")
    overall = comparison[comparison["session"] == "all"].set_index("model").sort_index()
    shown = ["difference", "difference_se", "high_k", "mean_chance", "in_sample_deviance"]
    show("LOO deviance by session", deviance.join(overall[shown]).assign(authors=in_sample))
    checks["LOO prefers M7 on each day and overall"] = (deviance.idxmin() == "M7").all()
    checks["in-sample deviances within 0.1%"] = np.allclose(
        overall["in_sample_deviance"], in_sample, rtol=1e-3
    )
    return checks


def check_fits(tables):
    checks = check_models(tables, map(stan_fit, DAYS), IN_SAMPLE)
    means = tables["reliability"].query("sessions == 'mean'").set_index(["kind", "parameter"])
    retest = means.loc["test-retest", ["rho", "icc", "correlation"]].loc[list(STAN_NAMES)]
    show("Test-retest, mean of three pairs", retest.assign(authors_rho=RHO, authors_icc=ICC))
    show("Split-half, mean of three days", means.loc["split-half", ["rho", "icc", "correlation"]])
    checks["test-retest rho within 0.05"] = (retest["rho"] - RHO).abs().max() <= 0.05
    checks["test-retest ICC within 0.05"] = (retest["icc"] - ICC).abs().max() <= 0.05

    show("Sampling", tables["diagnostics"])
    return checks | {"every fit converged": tables["diagnostics"]["converged"].all()}


def announce(stage, done, total, seen=set()):  # noqa: B006
    if stage not in seen:
        seen.add(stage)
        print(stage, file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output")
    output = parser.parse_args().output
    if not FOLDER.is_dir():
        print("Skipped: the published data are not in ../shared/data.")
        return
    trials = published_trials(*DAYS.values())
    checks = check_report(trials)

    wall, cpu = time.perf_counter(), time.process_time()
    fits = fit_robot(trials, models="all", reliability=True, progress=announce)
    with tempfile.TemporaryDirectory() as scratch:
        fits.save(output or scratch)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    checks |= check_fits(fits.tables)

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"\nAll fits: {wall:.0f} s, {cpu:.0f} s of CPU, {gigabytes:.2f} GB at most", end=" ")
    print(f"(load {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores)\n")
    conclude(checks)


if __name__ == "__main__":
    main()
