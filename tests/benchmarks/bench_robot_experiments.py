"""The robot paper's first experiment and its comparisons with the second, by cuewave's commands.

Figures written out here are the paper's or, where it gives none, those of the authors' notebooks.
The rest are read from the authors' result files. Exits non-zero if any check fails.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from tests.analysis.robot_fit.published import STAN_NAMES
from tests.benchmarks.bench_robot_published import check_models, conclude, show

MEDIANS = {
    "accuracy": [85.0, 92.9, 94.6, 94.6],
    "go_bias": [11.7, 5.0, 4.2, 3.3],
    "valence_bias": [0.8, 0.8, 0.0, 0.0],
    "pavlovian_bias": [9.2, 1.7, 1.7, 0.8],
    "feedback_sensitivity": [9.4, 4.5, 3.0, 2.8],
}
CHI_SQUARED = [8.149, 55.458, 42.191, 39.287]
# For each pair of the four days, in order.
FAMILY_WISE_P = {
    "accuracy": [0, 0, 0, 0.312, 0.659, 0.986],
    "go_bias": [0, 0, 0, 0.310, 0, 0.515],
    "valence_bias": [0.992, 1, 0.851, 0.807, 0.851, 1],
    "pavlovian_bias": [0, 0, 0, 0.808, 0.270, 0.998],
    "feedback_sensitivity": [0, 0, 0, 0.841, 0.180, 0.630],
}
# Of the effect, and then of the practice effect.
F = {
    "accuracy": [518.618, 8.373],
    "go_bias": [88.026, 0.760],
    "valence_bias": [0.177, 11.100],
    "pavlovian_bias": [59.284, 4.173],
    "feedback_sensitivity": [643.245, 8.591],
}
TABLE_1_LOO = [-151457.9, -154011.9, -155817.8, -156261.6, -156265.9, -156401.8, -157060.5]
ACCURACY = [87.5, 89.0, 89.8, 89.8, 89.9, 89.9, 90.1]
# The second experiment less the first, with its interval: the effect, and then the practice effect.
CONTRASTS = {
    "beta_win": [(-15.895, -19.832, -11.934), (-17.106, -23.753, -11.385)],
    "beta_lose": [(-14.771, -18.708, -10.531), (-11.700, -18.486, -4.777)],
    "eta_win": [(0.133, 0.094, 0.170), (0.015, -0.068, 0.098)],
    "eta_lose": [(0.170, 0.122, 0.218), (-0.186, -0.301, -0.079)],
    "tau_win_relative": [(0.049, 0.027, 0.071), (0.015, -0.041, 0.070)],
    "tau_lose_relative": [(0.004, -0.006, 0.015), (-0.020, -0.045, 0.005)],
    "pavlovian_bias_relative": [(0.045, 0.022, 0.071), (0.036, -0.025, 0.100)],
}
RHO_GAINS = {"beta_win": 0.072, "tau_win": 0.305, "tau_lose": 0.222, "eta_win": 0.446}


class Commands:
    """Each writes a folder of `output`. With `reuse`, a fit that is already there is not redone."""

    def __init__(self, output, reuse):
        self.output, self.reuse = output, reuse
        output.mkdir(parents=True, exist_ok=True)

    def __call__(self, name, command, *arguments):
        folder = self.output / name
        if not (self.reuse and command == "fit" and (folder / "report.html").is_file()):
            (folder / "report.html").unlink(missing_ok=True)
            before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            line = [sys.executable, "-m", "cuewave", command, "robot", *arguments, "-o", folder]
            subprocess.run(line, stdout=subprocess.DEVNULL, check=False)
            spent = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
            print(f"{name}: {spent:.0f} s of CPU", file=sys.stderr)
        # A fit that has not converged still writes its tables, and fails a check below.
        if not (folder / "report.html").is_file():
            sys.exit(f"cuewave {command} wrote no report in {folder}.")
        labels = {"sessions": str, "subject": str}
        return {path.stem: pd.read_csv(path, dtype=labels) for path in folder.glob("*.csv")}


def days(study, *sessions):
    return [study / "data" / f"s{session}" / "pgng.csv" for session in sessions]


def rejects(study):
    return study / "data" / "s1" / "reject.csv"


def check_reports(run, first, second):
    # One person appears on day 28 alone. The authors keep only those whom they screened.
    files, unscreened = days(first, 1, 2, 3, 4), run.output / "unscreened.txt"
    last, screened = (set(pd.read_csv(path)["subject"]) for path in (files[-1], rejects(first)))
    unscreened.write_text("\n".join(last - screened))
    excluded = ["--exclude", rejects(first), "--exclude", unscreened]
    tables = run("first-report", "report", *files, *excluded)
    medians = 100 * tables["measures"].groupby("session")[list(MEDIANS)].median()
    bands = tables["band-tests"].set_index("robot")[["chi_squared", "df"]]
    published = pd.Series(np.concatenate(list(FAMILY_WISE_P.values())))
    changes = tables["between-sessions"].query("measure != 'rt'").assign(published=published)
    noise = 0.001 + 3 * np.sqrt(2 * published * (1 - published) / 5000)
    show("Experiment 1: medians, percent", medians.round(1))
    show("Chi-squared", bands.assign(paper=CHI_SQUARED))
    show(
        "Family-wise p", changes[["measure", "first", "second", "p", "published", "p_without_ties"]]
    )
    checks = {
        "103, 94, 92 and 89 people": list(tables["measures"].groupby("session").size())
        == [103, 94, 92, 89],
        "the 20 medians": np.allclose(medians, pd.DataFrame(MEDIANS), rtol=0, atol=0.051),
        "the four chi-squared values": np.allclose(
            bands["chi_squared"], CHI_SQUARED, rtol=0, atol=1e-3
        ),
        "the 30 p-values lie between ours with and without ties": published.between(
            changes["p_without_ties"] - noise, changes["p"] + noise
        ).all(),
        "raw reliabilities equal those of pandas": check_raw_reliability(tables, first),
    }

    against = [option for day in files for option in ("--against", day)]
    against += ["--against-exclude", rejects(first)]
    both = run(
        "both-report", "report", *days(second, 1, 2, 3), "--exclude", rejects(second), *against
    )
    tests = both["study-median-comparison"].assign(paper_F=np.concatenate(list(F.values())))
    show("Experiment 2 against 1, by medians", tests)
    show("By means", both["study-comparison"])
    show("Raw reliability, experiment 2", raw_means(both["reliability"]))
    *gaps, last = (tests["F"] / tests["paper_F"] - 1).abs()
    return checks | {
        "nine F values within 0.2%, on 589 df": max(gaps) <= 0.002 and set(tests["df"]) == {589},
        # Its first session has two middle scores, 0.36 points apart. Any value between is a median.
        "the practice effect in feedback sensitivity: F within 10%": last <= 0.1,
    }


def raw_means(table):
    return table.query("second <= 3").pivot_table("rho", "measure", "kind", sort=False)


def check_raw_reliability(tables, study):
    """The paper gives none, so they are worked out again from the trials."""
    trials = pd.concat(map(pd.read_csv, days(study, 1, 2, 3, 4)))
    trials = trials[
        trials["subject"].isin(pd.read_csv(rejects(study)).query("reject == 0")["subject"])
    ]
    go, win = trials["action"] == "go", trials["valence"] == "win"
    misled = trials.groupby(["subject", "session", "stimulus"])["sham"].shift()
    sides = [go, win, go == win, (misled == 0).where(misled.notna())]

    def scores(*by):
        def mean(rows):
            return trials[rows].groupby(["subject", *by])["accuracy"].mean().unstack(list(by))

        biases = [mean(side == 1) - mean(side == 0) for side in sides]
        return [each.round(9) for each in (mean(go | ~go), *biases)]

    expected = []
    for halves, whole in zip(scores("session", "block"), scores("session"), strict=True):
        expected += [halves[day, 1].corr(halves[day, 2], "spearman") for day in whole]
        expected += [whole[a].corr(whole[b], "spearman") for a, b in combinations(whole, 2)]
    show("Raw reliability, experiment 1, days 0 to 14", raw_means(tables["reliability"]))
    return np.allclose(tables["reliability"]["rho"], expected, rtol=0, atol=1e-9)


def short_run(draws):
    """A fixed target for the step size rules out starting again."""
    return ["--max-draws", str(draws), "--target-accept", "0.8"]


def fit_as_the_authors_did(run, study, full):
    """They left the rejected people out of day 0's own fits, but kept those who came back in every
    other fit. `--exclude` leaves out whole people, so this takes three runs. The smallest has
    the default budget, to show what that does on these data."""
    marks = pd.read_csv(rejects(study), index_col="subject")["reject"]
    day_0, *later = days(study, 1, 2, 3, 4)
    marked, gone = run.output / "day0.csv", run.output / "never-returned.txt"
    trials = pd.read_csv(day_0, dtype=str)
    trials.assign(excluded=trials["subject"].map(marks)).to_csv(marked, index=False)
    returned = pd.concat(pd.read_csv(day)["subject"] for day in later[:2])
    gone.write_text("\n".join(marks.index[(marks > 0) & ~marks.index.isin(returned)]))
    models, pairs = ([], []) if full else (short_run(625), short_run(1250))
    paired = [day_0, *later[:2], "--exclude", gone, "--reliability"]
    return {
        "models": run("first-models", "fit", marked, *later, "--model", "all", *models),
        "pairs": run("first-pairs", "fit", *paired, *pairs),
        "day 0": run("first-day-0", "fit", day_0, "--exclude", rejects(study), "--reliability"),
    }


def check_ranking(tables, study):
    results = study / "stan_results"
    theirs = (
        pd.concat(pd.read_csv(path) for path in results.glob(f"s?/pgng_m{model}_ppc.csv"))
        for model in range(1, 8)
    )
    in_sample = [-2 * np.log(trials["Y_pred"]).sum() for trials in theirs]
    checks = check_models(tables, sorted(results.glob("s?/pgng_m7_summary.tsv")), in_sample)
    overall = tables["comparison"].query("session == 'all'").set_index("model").sort_index()
    accuracy = 100 * overall["accuracy"]
    show("Accuracy, percent", accuracy.to_frame().assign(paper=ACCURACY))
    # The authors gave PSIS probabilities in place of their logs, so it came to about their sum.
    summed = -2 * overall["trials"] * overall["mean_chance"]
    show("On the paper's scale", summed.to_frame("ours").assign(paper=TABLE_1_LOO))
    last = list(overall["loo_deviance"].nlargest(3).index)
    return checks | {
        "M1, M2 and M3 come last, in that order": last == ["M1", "M2", "M3"],
        "Table 1's LOO within 0.2% of -2 times our summed chances": np.allclose(
            summed, TABLE_1_LOO, rtol=0.002
        ),
        "Table 1's accuracies within 0.1 points": np.allclose(accuracy, ACCURACY, rtol=0, atol=0.1),
    }


def authors_reliability(study, kind):
    """The paper's two measures, as the mean over their three fits of that kind."""
    name = "s{}/pgng_m7_sh_summary.tsv" if kind == "split-half" else "pgng_m7_trt{}_summary.tsv"
    rows = []
    for pair in (1, 2, 3):
        means = pd.read_csv(study / "stan_results" / name.format(pair), sep="\t", index_col=0)[
            "Mean"
        ]
        for place, (ours, theirs) in enumerate(STAN_NAMES.items(), 1):
            a, b = (
                means.filter(like=f"{theirs}[{half},").reset_index(drop=True) for half in (1, 2)
            )
            common, difference = (means[f"sigma[{place},{part}]"] ** 2 for part in (1, 2))
            rows.append((ours, a.corr(b, "spearman"), common / (common + difference)))
    return pd.DataFrame(rows, columns=["parameter", "rho", "icc"]).groupby("parameter").mean()


def mean_reliability(rows):
    means = rows.query("sessions != 'mean'").groupby(["kind", "parameter"], sort=False)
    return means[["rho", "icc", "correlation"]].mean()


def check_reliability(title, rows, study):
    checks, ours = {}, mean_reliability(rows)
    for kind in ("test-retest", "split-half"):
        theirs = authors_reliability(study, kind)
        show(f"{title}: {kind}", ours.loc[kind].join(theirs.add_prefix("authors_")))
        gaps = (ours.loc[kind] - theirs).abs().max()
        checks[f"{title}: {kind} rho and ICC within 0.05"] = gaps[["rho", "icc"]].max() <= 0.05
    return checks


def check_comparisons(run, second_fit):
    tables = run("both-parameters", "compare", second_fit, run.output / "first-models")
    ours = tables["parameter-comparison"].set_index("parameter").loc[list(CONTRASTS)]
    paper = np.concatenate(list(CONTRASTS.values()))
    shown = ours[["contrast", "difference", "lower", "upper", "clear"]]
    theirs = ours[["difference", "lower_independent", "upper_independent"]]
    shown = shown.assign(**dict(zip(["low_ind", "up_ind"], theirs.to_numpy().T[1:], strict=True)))
    show("Parameters, experiment 2 less 1", shown.assign(paper=[*map(tuple, paper.tolist())]))
    sd = (paper[:, 2:] - paper[:, 1:2]) / 3.92
    gaps = (np.abs(theirs.to_numpy() - paper) - 0.0005) / sd

    tables = run("both-reliability", "compare", second_fit, run.output / "first-pairs")
    retest = tables["reliability-comparison"].query("kind == 'test-retest' and sessions == 'mean'")
    retest = retest.set_index("parameter").drop(columns=["kind", "sessions", "model"])
    show("Test-retest, experiment 2 less 1", retest.assign(paper=pd.Series(RHO_GAINS)))
    gains = retest.query("measure == 'rho'").loc[list(RHO_GAINS)]
    return {
        "the 14 contrasts within 0.25 SD": gaps[:, 0].max() <= 0.25,
        "their intervals, with sessions taken as independent, within 0.5 SD": gaps.max() <= 0.5,
        "the four gains in rho within 0.05, and above 0": (gains["lower"] > 0).all()
        and np.allclose(gains["difference"], list(RHO_GAINS.values()), rtol=0, atol=0.05),
    }


def check_fits(run, first, second, full):
    fits = fit_as_the_authors_did(run, first, full)
    checks = check_ranking(fits["models"], first)
    pairs, day_0 = (fits[name]["reliability"] for name in ("pairs", "day 0"))
    rows = pd.concat([day_0, pairs.query("sessions != '1'")])
    checks |= check_reliability("experiment 1", rows, first)

    files = [*days(second, 1, 2, 3), "--exclude", rejects(second)]
    fits["second"] = run("second", "fit", *files, "--reliability", "--seed", "17")
    checks |= check_reliability("experiment 2", fits["second"]["reliability"], second)
    checks |= check_comparisons(run, run.output / "second")

    sampling = pd.concat({name: tables["diagnostics"] for name, tables in fits.items()})
    show("Sampling", sampling)
    return checks | {"every fit converged": sampling["converged"].all()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("authors", nargs="?", type=Path, help="a clone of their analysis branch")
    parser.add_argument("-o", "--output", type=Path, help="keeps each command's folder")
    parser.add_argument("--reuse", action="store_true", help="take the fits that are there already")
    parser.add_argument("--no-fits", action="store_true", help="check the descriptive results only")
    parser.add_argument("--full", action="store_true", help="give every fit the default budget")
    options = parser.parse_args()
    if options.authors is None:
        print("Skipped: name a clone of the analysis branch of nivlab/RobotFactory.")
        return
    studies = options.authors / "study01", options.authors / "study02"
    if not all(rejects(study).is_file() for study in studies):
        parser.error(f"{options.authors} does not hold the data of study01 and study02.")
    with tempfile.TemporaryDirectory() as scratch:
        run = Commands(options.output or Path(scratch), options.reuse)
        checks = check_reports(run, *studies)
        if not options.no_fits:
            checks |= check_fits(run, *studies, options.full)
        conclude(checks)


if __name__ == "__main__":
    main()
