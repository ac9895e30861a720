"""The robot models written straight from their equations, in double precision and one trial at a
time, and small data sets for them. Nothing here uses the kernel."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, log_expit

from cuewave.analysis.trials import robot_trials
from cuewave.parts.robot.schedule import POINTS, ROBOTS

TYPICAL = {"beta": 7.0, "tau_win": 1.4, "tau_lose": 0.2, "eta": 0.35, "xi": 0.08}


def phi(x):
    return expit(0.07056 * x**3 + 1.5976 * x)


def natural_values(latent):
    scale = {"b": lambda x: 10 * x, "t": lambda x: 5 * x, "e": phi, "x": lambda x: phi(x - 2)}
    return {name: scale[name[0]](value) for name, value in latent.items()}


def serving(values, valence):
    kinds = ("beta", "tau", "eta", "xi")
    return [values.get(f"{kind}_{valence}", values.get(kind, 0.0)) for kind in kinds]


def log_chances(trials, values):
    """Of each choice of one person in one half, in the order given. Values may be arrays."""
    q = defaultdict(lambda: [0.5, 0.5])
    logs = []
    for trial in trials:
        beta, tau, eta, xi = serving(values, trial.valence)
        own = q[trial.stimulus]
        logit = (beta * (own[1] - own[0]) + tau) * (1 if trial.choice else -1)
        with np.errstate(divide="ignore"):
            logs.append(np.logaddexp(np.log(xi / 2), np.log1p(-xi) + log_expit(logit)))
        own[trial.choice] += eta * ((trial.outcome in (10, -1)) - own[trial.choice])
    return np.array(logs)


def log_posterior(frame, parameters, mu, sigma, people):
    """The authors' model, centred: mu[half, p], sigma[half, p] and latent people[half, p, person].

    With two halves, sigma[0] is for the common effects and sigma[1] for the differences.
    """
    total = stats.norm.logpdf(mu).sum() + stats.t.logpdf(sigma, 3).sum()
    u = people - mu[..., None]
    effects = u if len(u) == 1 else np.array([u[1] + u[0], u[1] - u[0]]) / 2
    sd = sigma * [0.5 if name == "xi" else 1 for name in parameters]
    total += stats.norm.logpdf(effects, scale=sd[..., None]).sum()
    subjects = sorted(set(frame["subject"]))
    sets = defaultdict(list)
    for trial in frame.itertuples():
        sets[getattr(trial, "occasion", 0), subjects.index(trial.subject)].append(trial)
    for (half, person), trials in sets.items():
        values = natural_values(dict(zip(parameters, people[half, :, person], strict=True)))
        total += log_chances(trials, values)[[trial.valid == 1 for trial in trials]].sum()
    return total


def played(people, exposures=8, sessions=(1,), blocks=2, seed=0, values=lambda person, session: {}):
    """A trial table as a lab would bring it. `values` overrides TYPICAL for a person."""
    rng = np.random.default_rng(seed)
    rows = []
    for person, session in ((p, s) for p in range(people) for s in sessions):
        own, trial = TYPICAL | values(person, session), 0
        for block in range(1, blocks + 1):
            q = {robot: [0.5, 0.5] for robot in ROBOTS}
            for robot in rng.permutation(list(ROBOTS) * exposures):
                valence, action = ROBOTS[robot]
                beta, tau, eta, xi = serving(own, valence)
                go = xi / 2 + (1 - xi) * expit(beta * (q[robot][1] - q[robot][0]) + tau)
                choice = int(rng.random() < go)
                better = (choice == (action == "go")) != (rng.random() < 0.2)
                q[robot][choice] += eta * (better - q[robot][choice])
                stimulus, trial = 4 * block + list(ROBOTS).index(robot), trial + 1
                outcome = POINTS[valence][not better]
                row = (session, block, trial, stimulus, valence, action, choice, outcome)
                rows.append((f"p{person:03}", *row, 0))
    columns = "subject session block trial stimulus valence action choice outcome excluded"
    return pd.DataFrame(rows, columns=columns.split())


def untidy_frame(people, sessions=(1,), exposures=3):
    """Unequal lengths, invalid trials, and a person who never met a lose trial."""
    table = played(people, exposures, sessions)
    rng = np.random.default_rng(1)
    table["valid"] = ((rng.random(len(table)) > 0.15) | (table["trial"] == 1)).astype(int)
    table = table[table["trial"] <= 8 * exposures - table["subject"].str[-1].astype(int)]
    table = table[(table["subject"] != "p001") | (table["valence"] == "win")]
    return robot_trials(table).frame
