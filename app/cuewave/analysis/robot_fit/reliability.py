"""Split-half and test-retest reliability, from one joint fit to each pair of halves."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.posterior import summarise
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.robot_fit.hierarchy import Fit
from cuewave.analysis.robot_fit.interface import Values
from cuewave.analysis.trials import Trials, in_second_half

SPLIT_HALF, TEST_RETEST = "split-half", "test-retest"
MEAN = "mean"
MIN_PEOPLE = 5
_CORRELATIONS = np.linspace(-0.975, 0.975, 40)
_DRAWS_REWEIGHTED = 1000


@dataclass(frozen=True)
class Pair:
    kind: str
    sessions: tuple[int, ...]
    trials: pd.DataFrame
    """Of people with counted trials in both halves, with `occasion` 0 or 1."""

    @property
    def label(self) -> str:
        return " and ".join(map(str, self.sessions))


def pairs_in(trials: Trials) -> tuple[list[Pair], list[str]]:
    """The pairs that can be fitted, and a sentence on each that can't."""
    frames = {each: trials.frame[trials.frame["session"] == each] for each in trials.sessions}
    pairs = [Pair(SPLIT_HALF, (each,), _in_both(_halved(frame))) for each, frame in frames.items()]
    for first, second in combinations(frames, 2):
        both = pd.concat([frames[first].assign(occasion=0), frames[second].assign(occasion=1)])
        pairs.append(Pair(TEST_RETEST, (first, second), _in_both(both)))
    enough, problems = [], []
    for pair in pairs:
        if (people := pair.trials["subject"].nunique()) >= MIN_PEOPLE:
            enough.append(pair)
            continue
        names = " and ".join(trials.sessions[session].lower() for session in pair.sessions)
        halves = "blocks" if pair.kind == SPLIT_HALF else "sessions"
        problems.append(
            f"There is no {pair.kind} reliability for {names}: it takes {MIN_PEOPLE} people "
            f"with trials in both {halves}, and there are {people}."
        )
    return enough, problems


def _halved(trials: pd.DataFrame) -> pd.DataFrame:
    if "runsheet" in trials:
        return trials.assign(occasion=in_second_half(trials).astype(int))
    # In the classic task each cue lasts the whole session. So both halves learn from every trial,
    # and each is scored on every other showing.
    return pd.concat(
        trials.assign(occasion=half, valid=trials["valid"] * (trials["exposure"] % 2 != half))
        for half in (0, 1)
    )


def _in_both(trials: pd.DataFrame) -> pd.DataFrame:
    halves = trials[trials["valid"] == 1].groupby("subject")["occasion"].nunique()
    return trials[trials["subject"].isin(halves.index[halves == 2])]


def measure(fit: Fit, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """The reliability of each parameter and contrast, and people's means in each half."""
    rows, people = [], []
    sigmas = np.split(fit.effects.sigma.astype(np.float64), 2, axis=2)
    for p, name in enumerate(fit.model.reported):
        first, second = (fit.natural(name, fit.effects.people, h).mean(axis=(0, 1)) for h in (0, 1))
        rho = Resampler(rng).correlation(first, second)
        if name in fit.model.contrasts:
            common, difference = _contrast_sds(fit, name, rng)
        else:
            common, difference = (sigma[..., p] for sigma in sigmas)
        share = summarise(common**2 / (common**2 + difference**2)).iloc[0]
        rows.append(
            {
                "parameter": name,
                "people": len(first),
                "rho": rho["rho"],
                "rho_lower": rho["lower"],
                "rho_upper": rho["upper"],
                # As in the paper: of the sigmas' means, rather than the mean over draws.
                "icc": common.mean() ** 2 / (common.mean() ** 2 + difference.mean() ** 2),
                "icc_lower": share["lower"],
                "icc_upper": share["upper"],
                "correlation": 2 * share["mean"] - 1,
                "correlation_lower": 2 * share["lower"] - 1,
                "correlation_upper": 2 * share["upper"] - 1,
            }
        )
        halves = {"parameter": name, "first": first, "second": second}
        people.append(pd.DataFrame({"subject": fit.lanes.subjects} | halves))
    return {"reliability": pd.DataFrame(rows), "reliability-subjects": pd.concat(people)}


def _contrast_sds(fit: Fit, name: str, rng: np.random.Generator) -> Values:
    """Draws of the latent SD of a contrast's common part, and of its difference between halves.

    The fit takes win and lose values for independent, which would just average their
    reliabilities. But what they share, such as a lasting taste for pressing, cancels in the
    contrast. So their correlation in each part gets a posterior too, from a flat prior: reweighting
    each person's draws to a correlated prior gives that person's likelihood of it.
    """
    model, effects = fit.model, fit.effects
    sides = [model.parameters.index(side) for side in model.contrasts[name]]
    used = np.add.outer([0, len(model.parameters)], sides)
    sd = effects.sigma[:, :, used] * model.effect_scales[sides]
    thinned = np.s_[:, :: max(1, sd.shape[0] * sd.shape[1] // _DRAWS_REWEIGHTED)]
    r = _CORRELATIONS[:, None]
    log_likelihood = np.zeros((len(r), len(r)))
    for own in np.moveaxis(effects.people[thinned], 3, 0):
        scores = (own - effects.mean[thinned])[:, :, used] / sd[thinned]
        win, lose = scores.reshape(-1, 2, 1, 2).transpose(3, 1, 2, 0)
        exponent = r * (2 * win * lose - r * (win**2 + lose**2)) / (2 - 2 * r**2)
        weights = np.exp(exponent) / np.sqrt(1 - r**2)
        log_likelihood += np.log(np.einsum("cd,ed->ce", *weights) + np.finfo(float).tiny)
    chances = special.softmax(log_likelihood).ravel()
    picks = np.divmod(rng.choice(len(chances), sd.shape[:2], p=chances), len(r))
    win, lose = sd.transpose(3, 2, 0, 1)
    return np.asarray(np.sqrt(win**2 + lose**2 - 2 * _CORRELATIONS[np.array(picks)] * win * lose))


def with_separate(table: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """Adds `rho_separate`, from each session's own fit. Measurement error makes it run low."""
    values = []
    for row in table.to_dict("records"):
        own = subjects[subjects["model"] == row["model"]]
        wide = own.pivot(index="subject", columns="session", values=row["parameter"])
        pair = [wide[int(session)] for session in row["sessions"].split(" and ")]
        values.append(pair[0].corr(pair[1], "spearman") if len(pair) == 2 else np.nan)
    return table.assign(rho_separate=values)


def with_means(table: pd.DataFrame) -> pd.DataFrame:
    """Adds the paper's plain mean over pairs. Pairs share people, so it is given no interval."""
    keys = ["kind", "model", "parameter"]
    several = table[table.duplicated(keys, keep=False)]
    measures = [name for name in ("rho", "icc", "correlation", "rho_separate") if name in table]
    means = several.groupby(keys, sort=False)[measures].mean().reset_index()
    joined = pd.concat([table, means.assign(sessions=MEAN)]).astype({"people": "Int64"})
    return joined.sort_values("kind", kind="stable", ignore_index=True)
