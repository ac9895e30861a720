"""The gem models written plainly from the paper's equations, to check the fast ones against."""

import math

import numpy as np
import pandas as pd

CONDITIONS = [(action, reward) for action in ("go", "no-go") for reward in ("immediate", "delayed")]


def go_chance(q, immediate, own):
    weight = q[1] + own.get("b", 0) + own.get("pi", 0) * (1 if immediate else -1) - q[0]
    xi = own.get("xi", 0)
    return (1 - xi) / (1 + math.exp(-own["tau"] * weight)) + xi / 2


def learn(q, immediate, went, outcome, own):
    congruent = outcome and ((went and immediate) or (not went and not immediate))
    rate = own["alpha"] if "alpha" in own else own["alpha0" if congruent else "alpha1"]
    q[went] += rate * ((outcome or own.get("nothing", 0)) - q[went])


def log_likelihood(trials, own):
    """`trials` are (gem, immediate, went, outcome, valid)."""
    values, total = {}, 0.0
    for gem, immediate, went, outcome, valid in trials:
        q = values.setdefault(gem, [0.0, 0.0])
        chance = go_chance(q, immediate, own)
        total += valid * math.log(max(chance if went else 1 - chance, 1e-12))
        learn(q, immediate, went, outcome, own)
    return total


def log_posterior(trials, own):
    prior = 2 * math.log(own["tau"]) - 0.3 * own["tau"]
    return log_likelihood(trials, own) + prior - (own.get("b", 0) ** 2 + own.get("pi", 0) ** 2) / 2


def as_tuples(person):
    immediate = person["reward"] == "immediate"
    columns = person["stimulus"], immediate, person["choice"], person["outcome"], person["valid"]
    return list(zip(*columns, strict=True))


def varied_person(rng):
    """From near-perfect learners to people who press at random."""
    return {
        "alpha0": rng.beta(0.8, 2.5),
        "alpha1": rng.beta(0.7, 3),
        "tau": rng.gamma(5, 1.5),
        "xi": rng.beta(0.5, 2.4),
        "b": rng.normal(0.06, 0.3),
        "pi": rng.normal(0.03, 0.2),
    }


def played(people, seed=0, draw=varied_person, per_condition=50):
    """A gem-trials table."""
    rng = np.random.default_rng(seed)
    rows = []
    for person in range(people):
        own, values = draw(rng), np.zeros((4, 2)).tolist()
        for trial, gem in enumerate(rng.permutation(4 * per_condition) % 4):
            action, reward = CONDITIONS[gem]
            went = int(rng.random() < go_chance(values[gem], reward == "immediate", own))
            right, sham = int(went == (action == "go")), int(rng.random() < 0.2)
            learn(values[gem], reward == "immediate", went, right ^ sham, own)
            rt = round(rng.uniform(0.25, 0.6), 3) if went else None
            when = (f"p{person:03}", 1, trial // per_condition + 1, trial + 1, "abcd"[gem])
            rows.append((*when, action, reward, went, rt, right, sham, right ^ sham))
    names = "subject session block trial stimulus action reward choice rt accuracy sham outcome"
    return pd.DataFrame(rows, columns=names.split()).assign(excluded=0, complete=1, valid=1)


def from_mixed_model(people, effects, sds, correlation, seed=0, shifts=0):
    """Gem trials that follow the mixed logistic model, with shifts[person, term]."""
    rng = np.random.default_rng(seed)
    trials = played(people, seed).drop(columns=["rt", "accuracy", "sham"])
    own = rng.multivariate_normal(effects, np.outer(sds, sds) * correlation, people) + shifts
    log_odds = _linear(trials, own)
    return trials.assign(choice=(rng.logistic(size=len(trials)) < log_odds).astype(int))


def with_times(trials, seed=0):
    """Presses take as long as the mixed model of response times says, at TIME_EFFECTS."""
    rng = np.random.default_rng(seed)
    own = rng.normal(TIME_EFFECTS, [35, 10, 8, 6, 5, 4, 4, 3], (trials["subject"].nunique(), 8))
    ms = _linear(trials, own) + rng.normal(0, 50, len(trials))
    return trials.assign(rt=np.where(trials["choice"], ms.round() / 1000, np.nan))


def _linear(trials, own):
    a = np.where(trials["action"] == "go", 1, -1)
    r = np.where(trials["reward"] == "immediate", 1, -1)
    b = trials["block"].to_numpy() - 2.5
    terms = np.column_stack([a * a, a, r, b, a * r, a * b, r * b, a * r * b])
    return (terms * own[pd.factorize(trials["subject"])[0]]).sum(axis=1)


TIME_EFFECTS = np.array([420, -8, 0, -10, -8, 0, 0, 0])
# The paper's fixed effects. It gives no SDs or correlations, so those are plausible ones of ours.
EFFECTS = np.array([0.24, 1.52, 0.17, -0.07, -0.04, 0.60, 0.04, -0.04])
SDS = np.array([0.8, 1.25, 0.85, 0.35, 0.45, 0.55, 0.3, 0.15])
CORRELATION = np.eye(8)
CORRELATION[[1, 5, 0, 3, 2, 6], [5, 1, 3, 0, 6, 2]] = [0.8, 0.8, 0.4, 0.4, 0.4, 0.4]
