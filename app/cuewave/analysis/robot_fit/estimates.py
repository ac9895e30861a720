"""A fit's draws on the natural scale: as tables, and as a file for ArviZ."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.netcdf import add_draws, add_log_likelihood, save_draws
from cuewave.analysis.posterior import summarise
from cuewave.analysis.predictors.effects import SESSION, effect_rows
from cuewave.analysis.robot_fit.compiling import Singles
from cuewave.analysis.robot_fit.hierarchy import Fit, mixing
from cuewave.analysis.robot_fit.interface import Values

_DRAWS_FOR_SD = 100


def summaries(fit: Fit, occasion: int = 0) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The median person's values, each sigma on the scale of its prior, and everyone's values."""
    model, subjects, effects = fit.model, fit.lanes.subjects, fit.effects
    count = effects.mean.shape[2]
    places = np.arange(count * (2 + len(subjects)))
    means, sigmas, own = places[:count], places[count : 2 * count], places[2 * count :]

    def table(name: str, draws: Values, quantities: Values) -> pd.DataFrame:
        rows = summarise(draws).join(_diagnostics(fit, name, quantities.reshape(count, -1)))
        return rows.assign(parameter=name)[["parameter", *rows]]

    group = [table(n, fit.natural(n, effects.mean, occasion), means) for n in model.reported]
    sigma = _sigma_on(fit, occasion)
    spread = [table(n, sigma[:, :, p], sigmas) for p, n in enumerate(model.parameters)]
    people = pd.concat(
        table(name, fit.natural(name, effects.people, occasion), own) for name in model.reported
    )
    people.insert(0, "subject", subjects * len(model.reported))
    trials = fit.lanes.trials
    there = trials["subject"][trials["unit"] // len(subjects) == occasion].unique()
    people = people[people["subject"].isin(there)].sort_values("subject", kind="stable")
    return pd.concat(group, ignore_index=True), pd.concat(spread, ignore_index=True), people


def _diagnostics(fit: Fit, name: str, quantities: Values) -> pd.DataFrame:
    """The worst of what `name` is made of, among the posterior's quantities[effect, column].

    Diagnostics go by rank, so those of the latent scale hold for the natural one.
    """
    parts = fit.model.contrasts.get(name, (name,))
    used = quantities[np.isin(fit.model.parameters * fit.lanes.occasions, parts)].astype(int)
    worst = {"ess": np.min, "r_hat": np.max, "ess_tail": np.min}
    found = fit.posterior.diagnostics
    return pd.DataFrame({c: pick(found[c].to_numpy()[used], axis=0) for c, pick in worst.items()})


def _sigma_on(fit: Fit, occasion: int) -> Values:
    sigma, occasions = fit.effects.sigma, fit.lanes.occasions
    components = sigma.reshape(*sigma.shape[:2], occasions, -1)
    return np.asarray(np.linalg.norm(components * mixing(occasions)[occasion, :, None], axis=2))


def contrast_table(fit: Fit, occasion: int = 0) -> pd.DataFrame:
    """Win less lose, for each group value that is split. That of tau is the Pavlovian bias."""
    rows = []
    for name, (win, lose) in fit.model.contrasts.items():
        gap = fit.natural(name, fit.effects.mean, occasion)
        rows.append((f"{win} - {lose}", *summarise(gap).iloc[0], (gap > 0).mean()))
    return pd.DataFrame(rows, columns=["parameter", "mean", "sd", "lower", "upper", "p_above_zero"])


def effect_table(fit: Fit, sessions: Sequence[int] = (1,)) -> pd.DataFrame:
    """Each term's effect on the median person in each of the fit's sessions. After the first, also
    the change since then, and each term's effect on that change."""
    effects, coding = fit.effects, fit.coding
    terms = coding.terms[["predictor", "level", "reference"]].to_numpy().tolist()
    ends = coding.starts + np.eye(len(terms))
    rows = np.vstack([np.zeros((1, len(terms))), coding.starts, ends])
    latent = effects.mean[..., None] + np.einsum("...k,rk->...r", effects.slopes, rows)
    some = effects.people[:, :: max(1, effects.people.shape[1] // _DRAWS_FOR_SD)]
    labels, draws = [], []
    for name in fit.model.reported:
        values = [fit.natural(name, latent, occasion) for occasion in range(len(sessions))]
        steps = [at[..., 1 + len(terms) :] - at[..., 1 : 1 + len(terms)] for at in values]
        sds = [fit.natural(name, some, at).std(axis=2).mean() for at in range(len(sessions))]
        for at, session in enumerate(sessions):
            labels += [(session, name, *term, sds[at]) for term in terms]
            draws.append(steps[at])
            if at:
                labels.append((session, name, SESSION, str(session), str(sessions[0]), sds[0]))
                labels += [(session, name, f"{p}:{SESSION}", *rest, sds[0]) for p, *rest in terms]
                draws += [(values[at] - values[0])[..., :1], steps[at] - steps[0]]
    if not labels:
        return pd.DataFrame()
    columns = ["session", "parameter", "predictor", "level", "reference"]
    table = pd.DataFrame(labels, columns=[*columns, "people_sd"])
    found = effect_rows(np.concatenate(draws, axis=2))
    return pd.concat([table[columns], found, table["people_sd"]], axis=1)


def write_draws(fit: Fit, path: Path, sessions: Sequence[int] = ()) -> None:
    """`sessions` are those of a joint fit. Without them, two occasions are halves."""
    model, effects, occasions = fit.model, fit.effects, range(fit.lanes.occasions)
    coords: dict[str, Sequence[str | int]] = {
        "parameter": model.parameters,
        "subject": fit.lanes.subjects,
    }
    when = [] if len(occasions) == 1 else ["session"] if sessions else ["half"]
    coords |= dict.fromkeys(when, list(sessions) or [1, 2])

    def by_occasion(each: Sequence[Values]) -> Values:
        return np.stack(each, axis=2, dtype=np.float32) if when else each[0].astype(np.float32)

    if when == ["half"]:
        common, difference = np.split(effects.sigma, 2, axis=2)
        variables = {
            "sigma_common": (["parameter"], common),
            "sigma_difference": (["parameter"], difference),
        }
    else:
        sigma = by_occasion([_sigma_on(fit, at) for at in occasions])
        variables = {"sigma": ([*when, "parameter"], sigma)}
    for name in model.reported:
        group = by_occasion([fit.natural(name, effects.mean, at) for at in occasions])
        variables[name] = (when, group)
    if len(terms := fit.coding.terms):
        coords["term"] = list((terms["predictor"] + "=" + terms["level"]).str.removesuffix("="))
        for p, name in enumerate(model.parameters):
            slopes = by_occasion([fit.on(at, p, effects.slopes) for at in occasions])
            variables[f"{name}_slope"] = ([*when, "term"], slopes)
    save_draws(path, fit.posterior, variables, coords)
    # People's contrasts are one subtraction away, and would make the file half as large again.
    for name in model.parameters:
        people = by_occasion([fit.natural(name, effects.people, at) for at in occasions])
        add_draws(path, f"{name}_subject", [*when, "subject"], people)


def write_log_likelihood(fit: Fit, path: Path) -> None:
    """Adds that of each counted trial, under every draw, to a file from `write_draws`."""
    lanes, counted = fit.lanes, fit.lanes.counted

    def pieces() -> Iterator[Singles]:
        done = 0
        for chances in fit.model.replayed(lanes, fit.people(fit.posterior.diverging.size)):
            yield np.log(chances[counted[done : done + len(chances)]])
            done += len(chances)

    labels = lanes.trials.loc[counted, ["subject", "session", "trial"]]
    add_log_likelihood(path, fit.posterior, labels, pieces())
