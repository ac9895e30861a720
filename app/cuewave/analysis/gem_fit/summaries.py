"""From people's MAP estimates to group estimates, model comparison, tests and predictions."""

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from cuewave.analysis.gem_fit.kernel import Runs
from cuewave.analysis.gem_fit.models import BOUNDS, MODELS
from cuewave.analysis.resampling import Values, interval, ratio
from cuewave.analysis.trials import SESSION
from cuewave.parts.gem.trial_file import GEM_CONDITIONS

REPLAYS = 1000
REWARD_EFFECT = "immediate less delayed"


def mean_with_interval(values: "pd.Series[float]") -> dict[str, float]:
    """The 95% interval is by t."""
    mean, half = values.mean(), special.stdtrit(len(values) - 1, 0.975) * values.sem()
    return {"n": len(values), "mean": mean, "lower": mean - half, "upper": mean + half}


def group_estimates(fits: pd.DataFrame) -> pd.DataFrame:
    """As the paper's Table 1: `sd` is between people, and the interval is the mean's, by t."""
    rows = []
    for (model, session), people in fits.groupby(["model", "session"]):
        for name in MODELS[str(model)].parameters:
            values = people[name]
            low, high = BOUNDS[name]
            on_bound = ((values < low + 1e-6) | (values > high - 1e-6)).sum()
            spread = {"sd": values.std(), "median": values.median(), "on_bound": on_bound}
            which = {"parameter": name, "model": model, "session": session}
            rows.append(which | mean_with_interval(values) | spread)
    columns = "parameter mean sd lower upper median n on_bound model session"
    return pd.DataFrame(rows, columns=columns.split())


def winners(fits: pd.DataFrame) -> "pd.Series[str]":
    """Each session's model with the lowest AIC. A tie goes to the one with fewer parameters."""
    aic = fits.pivot(index=SESSION, columns="model", values="aic")
    return aic.round(6).idxmin(axis=1).astype(str)


def aic_behind(fits: pd.DataFrame, best: str) -> pd.DataFrame:
    """For each other model, the mean of people's AIC less their AIC under `best`."""
    aic = fits.pivot(index=SESSION, columns="model", values="aic")
    behind = {name: mean_with_interval(aic[name] - aic[best]) for name in aic.columns.drop(best)}
    return pd.DataFrame.from_dict(behind, orient="index")


def comparison(fits: pd.DataFrame) -> pd.DataFrame:
    won = fits["model"] == fits.join(winners(fits).rename("winner"), on=SESSION)["winner"]
    by_model = fits.assign(won=won).groupby(["session", "model"], as_index=False)
    table = by_model.agg(
        median_aic=("aic", "median"),
        mean_aic=("aic", "mean"),
        best_for=("won", "sum"),
        frequency=("won", "mean"),
    )
    table.insert(2, "parameters", [len(MODELS[name].parameters) for name in table["model"]])
    return table


def bias_tests(fits: pd.DataFrame) -> pd.DataFrame:
    """The cue-response bias against 0. V is R's statistic: the sum of the positive ranks."""
    rows = []
    for (model, session), people in fits.groupby(["model", "session"]):
        if "pi" not in MODELS[str(model)].parameters:
            continue
        pi = people["pi"].to_numpy()
        row = {"model": model, "session": session, "n": len(pi), "mean": pi.mean()}
        row |= {"df": len(pi) - 1} | dict.fromkeys(["t", "t_p", "V", "V_p"], np.nan)
        if np.ptp(pi) > 1e-9:
            t_test, nonzero = stats.ttest_1samp(pi, 0), pi[pi != 0]
            row |= {
                "t": t_test.statistic,
                "t_p": t_test.pvalue,
                "V": stats.rankdata(abs(nonzero))[nonzero > 0].sum(),
                "V_p": stats.wilcoxon(nonzero, correction=True).pvalue,
            }
        rows.append(row)
    return pd.DataFrame(rows)


def predictions(
    runs: Runs, parameters: Values, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Replay one session's runs from their own parameters, beside what was observed.

    Gives the learning curves, the group's go rates, and each person's go rates.
    """
    condition = pd.Index(GEM_CONDITIONS).get_indexer(pd.Index(runs.frame["condition"]))
    exposure = runs.frame["exposure"].to_numpy()
    valid, choice = (runs.frame[column].to_numpy(np.float32) for column in ("valid", "choice"))
    length = exposure.max()
    cell = condition * length + exposure - 1
    in_cell = sparse.csc_array((valid, (cell, np.arange(len(cell)))), (4 * length, len(cell)))
    # Column 0 holds what was observed, and the rest the replays.
    curves, rates = np.zeros((4 * length, 1 + REPLAYS)), np.zeros((4, 1 + REPLAYS))
    people, counted = np.empty((len(runs), 4, 2)), np.zeros((4, 1))
    for run in range(len(runs)):
        rows = runs.rows(run)
        replays = runs.simulate(run, parameters[run], REPLAYS, rng)
        choices = np.column_stack([choice[rows], replays.T])
        own_curves = in_cell[:, rows] @ choices
        curves += own_curves
        goes = own_curves.reshape(4, length, -1).sum(axis=1)
        own = ratio(goes, np.bincount(condition[rows], valid[rows], 4).astype(float)[:, None])
        people[run] = np.column_stack([own[:, 0], own[:, 1:].mean(axis=1)])
        rates += np.nan_to_num(own)
        counted += ~np.isnan(own[:, :1])
    curves = ratio(curves, np.bincount(cell, valid, 4 * length).astype(float)[:, None])
    rates = ratio(rates, counted)
    rates = np.vstack([rates, np.array([1, -1, 1, -1]) / 2 @ rates])
    cells = pd.MultiIndex.from_product(
        [GEM_CONDITIONS, range(1, length + 1)], names=["condition", "exposure"]
    )
    persons = pd.MultiIndex.from_product(
        [list(runs.people["subject"]), GEM_CONDITIONS], names=["subject", "condition"]
    )
    return (
        _beside_observed(curves, cells),
        _beside_observed(rates, pd.Index([*GEM_CONDITIONS, REWARD_EFFECT], name="condition")),
        pd.DataFrame(people.reshape(-1, 2), persons, ["observed", "mean"]).reset_index(),
    )


def _beside_observed(values: Values, index: pd.Index) -> pd.DataFrame:
    lower, upper = interval(values[:, 1:].T)
    columns = {"observed": values[:, 0], "mean": values[:, 1:].mean(axis=1)}
    return pd.DataFrame(columns | {"lower": lower, "upper": upper}, index).dropna().reset_index()
