"""A fit's draws on the natural scale: as tables, and as a file for ArviZ."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.netcdf import save_draws
from cuewave.analysis.posterior import summarise
from cuewave.analysis.robot_fit.hierarchy import Fit
from cuewave.analysis.robot_fit.models import KINDS, Values, natural


def group_table(fit: Fit) -> pd.DataFrame:
    """The median person's values."""
    means = [natural(name, fit.effects.mean[..., p]) for p, name in enumerate(fit.model.parameters)]
    return _by_parameter(fit, np.stack(means, axis=-1), first=0)


def spread_table(fit: Fit) -> pd.DataFrame:
    """Each parameter's sigma, on the scale of its prior."""
    return _by_parameter(fit, fit.effects.sigma, first=len(fit.model.parameters))


def contrast_table(fit: Fit) -> pd.DataFrame:
    """Win less lose, for each group value that is split. That of tau is the Pavlovian bias."""
    group = {n: natural(n, fit.effects.mean[..., p]) for p, n in enumerate(fit.model.parameters)}
    rows = []
    for kind in (kind for kind in KINDS if f"{kind}_win" in group):
        gap = group[f"{kind}_win"] - group[f"{kind}_lose"]
        estimate = summarise(gap).iloc[0]
        rows.append((f"{kind}_win - {kind}_lose", *estimate, (gap > 0).mean()))
    return pd.DataFrame(rows, columns=["parameter", "mean", "sd", "lower", "upper", "p_above_zero"])


def people_table(fit: Fit) -> pd.DataFrame:
    names, subjects = fit.model.parameters, fit.lanes.subjects
    estimates = pd.concat(
        [summarise(natural(name, fit.effects.people[:, :, p])) for p, name in enumerate(names)],
        ignore_index=True,
    )
    labels = pd.DataFrame(
        {"subject": subjects * len(names), "parameter": np.repeat(names, len(subjects))}
    )
    table = labels.join([estimates, _diagnostics(fit, first=2 * len(names))])
    return table.sort_values("subject", kind="stable", ignore_index=True)


def diagnostics_row(fit: Fit) -> dict[str, str | float]:
    sampling = fit.posterior.sampling
    return {
        "model": fit.model.name,
        "people": len(fit.lanes.subjects),
        "trials": int(fit.lanes.counted.sum()),
        "converged": int(sampling.converged),
        "chains": sampling.budget.chains,
        "draws": sampling.draws,
        "target_accept": sampling.target_accept,
        "divergences": sampling.divergences,
        "max_r_hat": sampling.max_r_hat,
        "min_ess": sampling.min_ess,
    }


def in_halves(fit: Fit, effects: Values, parameter: int) -> Values:
    """From a joint fit's effects[chain, draw, effect, ...] to natural [chain, draw, half, ...]."""
    common = effects[:, :, parameter]
    difference = effects[:, :, len(fit.model.parameters) + parameter]
    halves = np.stack([common - difference, common + difference], axis=2)
    return natural(fit.model.parameters[parameter], halves)


def write_draws(fit: Fit, path: Path) -> None:
    names, effects = fit.model.parameters, fit.effects
    coords: dict[str, Sequence[str | int]] = {"parameter": names, "subject": fit.lanes.subjects}
    variables: dict[str, tuple[list[str], Values]] = {}
    if fit.lanes.halves == 1:
        variables["sigma"] = (["parameter"], effects.sigma)
    else:
        coords["half"] = [1, 2]
        variables["sigma_common"] = (["parameter"], effects.sigma[..., : len(names)])
        variables["sigma_difference"] = (["parameter"], effects.sigma[..., len(names) :])
    for p, name in enumerate(names):
        for label, dims, latent in (
            (name, [], effects.mean),
            (f"{name}_subject", ["subject"], effects.people),
        ):
            if fit.lanes.halves == 1:
                variables[label] = (dims, natural(name, latent[:, :, p]).astype(np.float32))
            else:
                variables[label] = (["half", *dims], in_halves(fit, latent, p).astype(np.float32))
    save_draws(path, fit.posterior, variables, coords)


def _by_parameter(fit: Fit, draws: Values, first: int) -> pd.DataFrame:
    labels = pd.DataFrame({"parameter": fit.model.parameters})
    return labels.join(summarise(draws)).join(_diagnostics(fit, first))


def _diagnostics(fit: Fit, first: int) -> pd.DataFrame:
    """They go by rank, so those of the latent scale hold for the natural one."""
    rows = fit.posterior.diagnostics.iloc[first:]
    return rows[["ess", "r_hat", "ess_tail"]].reset_index(drop=True)
