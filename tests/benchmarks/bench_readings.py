"""How often the reports' readings claim an effect, in simulated people without and with one.
Arguments, if any, choose among: behaviour, learning, mixed, accuracy, directions and robot."""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd

from cuewave.analysis import readings
from cuewave.analysis.gem_fit import bias_direction, individual_bias, learning_bias, summaries
from cuewave.analysis.gem_fit.estimate import estimate
from cuewave.analysis.gem_fit.kernel import CHOICE, Runs
from cuewave.analysis.gem_fit.mixed import count, sample_mixed
from cuewave.analysis.gem_fit.models import MODELS, models_named
from cuewave.analysis.nuts import Budget, Target, sample
from cuewave.analysis.posterior import summarise
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.results import no_progress
from cuewave.analysis.robot_fit import fit_robot
from cuewave.analysis.robot_report import measures
from cuewave.analysis.robot_report.comparison import compare_studies
from cuewave.analysis.trials import Trials, gem_trials, robot_trials
from tests.analysis import gem_players
from tests.analysis.robot_fit import plain_model
from tests.analysis.robot_players import study_of

# The mean and SD of pi, and alpha0 less alpha1.
LEARNERS = {
    "no bias": (0, 0, 0),
    "pi as published": (0.03, 0.2, 0),
    "pi of 0.25": (0.25, 0.12, 0),
    "alpha0 higher by 0.2": (0, 0, 0.2),
}


def gem_samples(people, samples, pi, pi_sd, gap):
    """Their other parameters have the means and spreads of the paper's Table 1."""
    schedules = Runs.of(gem_trials(gem_players.played(people)).frame)
    for seed in range(samples):
        rng = np.random.default_rng([seed, people])
        alpha, tau = rng.beta(0.54, 2.3, people), rng.gamma(7.37, 0.995, people)
        xi, b = rng.beta(0.43, 2.1, people), rng.normal(0.06, 0.3, people)
        own = [np.minimum(alpha + gap, 1), alpha, tau, xi, b, rng.normal(pi, pi_sd, people)]
        runs = schedules.played_by(np.column_stack(own), rng)
        yield runs, runs.frame.assign(choice=runs.codes[:, CHOICE]), Resampler(rng, 1000)


def show(label, claims):
    shares = (f"{name} {np.count_nonzero(each)}/{len(each)}" for name, each in claims.items())
    print(f"{label}: {', '.join(shares)}", flush=True)


def behaviour():
    for name in list(LEARNERS)[:3]:
        for people in (12, 46, 184):
            claims = defaultdict(list)
            for _, frame, resampler in gem_samples(people, 200, *LEARNERS[name]):
                effects = individual_bias.reward_effects(count(frame))
                mean = resampler.mean_test(effects.mean(axis=1).to_numpy())
                link = individual_bias.agreement(effects, resampler)
                claims["reward effect"].append(readings.side(mean))
                claims["individual biases"].append(readings.side(link) > 0)
            show(f"Gem, {name}, {people} people", claims)


def learning():
    for name in ("no bias", "pi of 0.25", "alpha0 higher by 0.2"):
        claims = defaultdict(list)
        for seed, (runs, _, _) in enumerate(gem_samples(184, 10, *LEARNERS[name])):
            fits = estimate(runs, models_named(["M3", "M4", "M5"]), seed)
            gaps = learning_bias.contrasts(
                fits, learning_bias.null_fits(runs, fits, seed, no_progress)
            )
            pi = summaries.mean_with_interval(fits.query("model == 'M3'")["pi"])
            claims["learning bias"].append(learning_bias.direction(gaps))
            claims["M4's gap, uncorrected"].append(readings.side(gaps.iloc[0]))
            claims["M3's pi"].append(readings.side(pi))
        show(f"Gem, {name}, 184 people", claims)


def mixed():
    for name in ("no bias", "pi of 0.25"):
        claims = defaultdict(list)
        for seed, (_, frame, _) in enumerate(gem_samples(46, 20, *LEARNERS[name])):
            group = sample_mixed(count(frame), seed=seed).group().set_index("parameter")
            claims["reward effect"].append(readings.side(group.loc["reward"]))
        show(f"Mixed model, {name}, 46 people", claims)


def accuracy():
    """Short chains, which are enough for one interval."""
    budget = Budget(chains=2, warmup=150, draws=250, max_draws=250, target_accept=0.8)
    for name in ("no bias", "pi of 0.25"):
        claims = defaultdict(list)
        for seed, (_, frame, resampler) in enumerate(gem_samples(46, 60, *LEARNERS[name])):
            right = (frame["choice"] == frame["correct"]).groupby(frame["subject"]).mean()
            counts = count(frame, Coding.of(right.to_frame("accuracy")))
            bias = individual_bias.reward_effects(counts).mean(axis=1)
            link = resampler.correlation(right.to_numpy(), bias.to_numpy())
            density = counts.density
            # After 44 group parameters come the shifts, of which the reward's is the third.
            target = Target(density.dimension, density, density.start, lambda x: x[..., [46]])
            slope = summarise(sample(target, budget, seed=seed).draws, narrowest=True).iloc[0]
            claims["by rho"].append(readings.side(link))
            claims["in the mixed model"].append(readings.side(slope))
        show(f"Accuracy goes with the bias, {name}, 46 people", claims)


def directions():
    claims = defaultdict(list)
    for seed, (runs, frame, _) in enumerate(gem_samples(184, 10, *LEARNERS["no bias"])):
        trials = Trials(frame)
        tables = bias_direction.tables(trials, estimate(runs, MODELS.values(), seed))
        claims["people who lean"] += list(tables["bias-directions"]["direction"] != "neither")
        gaps = tables["best-by-bias-tests"].to_dict("records")
        claims["M3 to M5 win more among them"].append(any(readings.side(g) > 0 for g in gaps))
    show("Gem, no bias, 184 people", claims)


def robot():
    claims = defaultdict(list)
    for seed in range(100):
        resampler = Resampler(np.random.default_rng(seed), 1000)
        ours, other = (
            robot_trials(study_of(30, (1, 2), 15, 2 * seed + n, skill=0.5)) for n in range(2)
        )
        values, others = map(measures.robot_measures, (ours, other))
        tests = {
            "measures": measures.within_sessions(values.query("session == 1"), resampler),
            "bands": measures.band_tests(measures.bands(ours.scored)),
            "studies": compare_studies(values, others, resampler),
            "studies' medians": compare_studies(values, others, resampler, medians=True),
        }
        for name, table in tests.items():
            claims[name].append(readings.clear_of_chance(pd.Series(table["p"])).any())
    show("Robot report, 30 people at chance", claims)
    for gap in (0, 1.2):
        claims = defaultdict(list)
        for seed in range(20):
            rng = np.random.default_rng(seed)

            def taus(*_, rng=rng, gap=gap):
                return {"tau_win": rng.normal(0.5 + gap, 0.8), "tau_lose": rng.normal(0.5, 0.8)}

            table = plain_model.played(30, values=taus, seed=seed)
            bias = fit_robot(table, models=["M3"], seed=seed).tables["contrasts"].iloc[0]
            claims["Pavlovian bias"].append(readings.side(bias))
        show(f"Robot M3, a bias of {gap}, 30 people", claims)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (behaviour, learning, mixed, accuracy, directions, robot)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
