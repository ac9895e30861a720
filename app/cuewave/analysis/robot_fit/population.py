"""The people whom a recovery study simulates: those of the paper, or of an earlier fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from cuewave.analysis.robot_fit.interface import Model, Values
from cuewave.analysis.robot_fit.models import MODELS, kind_of, latent_of
from cuewave.core.csvfile import read_table
from cuewave.errors import Refusal
from cuewave.parts.robot.learner import PUBLISHED_M7

Estimates = Mapping[str, tuple[float, float]]
"""Each parameter's group value and sigma."""
_PARAMETERS = sorted({name for model in MODELS.values() for name in model.parameters})
_CONTRASTS = {name for model in MODELS.values() for name in model.contrasts}
_LARGEST = 1000


@dataclass(frozen=True)
class Population:
    origin: str
    by_model: Mapping[str, Estimates]

    def latent(self, model: Model) -> tuple[Values, Values]:
        """Each parameter's latent mean and sigma.

        A model that was not fitted takes after the largest that was: a parameter that it shares
        between valences is the average of the two, and one that it splits is the same in both.
        """
        largest = max(self.by_model.values(), key=len)
        known = self.by_model.get(model.name, largest)
        means, sigmas = [], []
        for name in model.parameters:
            kin = [name] if name in known else [n for n in known if kind_of(n) == kind_of(name)]
            if not kin:
                raise Refusal(
                    f"{model.name} can't be simulated from {self.origin}, which has no {name}. "
                    f"Fit {model.name} first, or recover a simpler model."
                )
            means.append(fmean(latent_of(name, known[other][0]) for other in kin))
            sigmas.append(fmean(known[other][1] for other in kin))
        return np.array(means), np.array(sigmas)


PUBLISHED = Population(
    "the published estimates of M7 for day 0 of the modified task (Zorowitz et al.)",
    {"M7": PUBLISHED_M7},
)


def read_population(folder: Path, session: int | None = None) -> Population:
    """From what `cuewave fit robot` saved, for the session named or else the first."""
    tables = [_read_means(folder, name) for name in ("group", "spread")]
    table = pd.concat(tables, axis=1, join="inner").reset_index()
    sessions = sorted(set(table["session"]))
    if not sessions or session not in (None, *sessions):
        raise Refusal(f"The fit in {folder} has no estimates for session {session or 1}.")
    session = session or sessions[0]
    by_model: dict[str, dict[str, tuple[float, float]]] = {}
    for _, model, name, group, sigma in table[table["session"] == session].itertuples(index=False):
        by_model.setdefault(model.upper(), {})[name] = (group, sigma)
    return Population(f"the fit in {folder.resolve().name} (session {session})", by_model)


def _read_means(folder: Path, name: str) -> "pd.Series[float]":
    path = folder / f"{name}.csv"
    if not path.is_file():
        raise Refusal(f"{folder} has no {path.name}. Name a folder that `cuewave fit robot` wrote.")
    sheet = read_table(path, ["session", "model", "parameter", "mean"])
    sheet = sheet.only(~sheet.frame["parameter"].isin(_CONTRASTS))
    parameter = sheet.codes("parameter", _PARAMETERS)
    mean = sheet.numbers("mean", 0 if name == "spread" else -_LARGEST, _LARGEST)
    if name == "group":
        rate = parameter.map(kind_of).isin(["eta", "xi"])
        wrong = rate & ~mean.between(0, 1, inclusive="neither")
        sheet.refuse_where(wrong, "mean", "but a rate lies between 0 and 1")
    model = sheet.codes("model", [model.lower() for model in MODELS])
    keys = pd.DataFrame(
        {"session": sheet.integers("session", 1), "model": model, "name": parameter}
    )
    sheet.refuse_where(keys.duplicated(), "parameter", "which this session and model already have")
    return pd.Series(mean.to_numpy(), pd.MultiIndex.from_frame(keys), name=name)
