"""The people whom a recovery study simulates: those of the paper, or of an earlier fit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from scipy import stats

from cuewave.analysis.page import listed
from cuewave.analysis.robot_fit.interface import Model, Values, latent_of
from cuewave.analysis.robot_fit.models import MODELS, kind_of
from cuewave.analysis.robot_fit.saved import SavedFit, saved_sheet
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
    unconverged: Collection[str] = ()

    def latent(self, model: Model) -> tuple[Values, Values]:
        """Each parameter's latent mean and sigma.

        A model that was not fitted takes after the largest that was: a parameter that it shares
        between valences is the average of the two, and one that it splits is the same in both.
        """
        if model.files:
            return self._of_own(model)
        sizes = {name: len(each) for name, each in self.by_model.items() if name in MODELS}
        known = self._first_of(model.name, max(sizes, key=sizes.__getitem__, default=""))
        means, sigmas = [], []
        for name, parameter in zip(model.parameters, model.declared, strict=True):
            kin = [name] if name in known else [n for n in known if kind_of(n) == kind_of(name)]
            if not kin:
                raise Refusal(
                    f"{model.name} can't be simulated from {self.origin}, which has no {name}. "
                    f"Fit {model.name} first, or recover a simpler model."
                )
            means.append(fmean(latent_of(parameter.natural, known[other][0]) for other in kin))
            sigmas.append(fmean(known[other][1] for other in kin))
        return np.array(means), np.array(sigmas)

    def origin_of(self, models: Sequence[Model]) -> str:
        own = [model.name for model in models if model.files]
        if self is not PUBLISHED or not own:
            return self.origin
        guess = "the typical values in the model's file, with each σ at the median of its prior"
        if len(own) == len(models):
            return f"{guess} (use --fit to simulate people like those of a fit)"
        return f"{self.origin} or, for {listed(own)}, from {guess}"

    def _first_of(self, *models: str) -> Estimates:
        name = next((each for each in models if each in self.by_model), "")
        if name in self.unconverged:
            raise Refusal(
                f"{name} has not converged in {self.origin}, so people can't be simulated from it. "
                "Fit it again with more draws."
            )
        return self.by_model.get(name, {})

    def _of_own(self, model: Model) -> tuple[Values, Values]:
        """Nothing is published, and another model's parameter of the same name may differ."""
        if self is PUBLISHED:
            sigmas = [each.sigma[1] * stats.t.ppf(0.75, each.sigma[0]) for each in model.declared]
            return np.array([each.start for each in model.declared]), np.array(sigmas)
        known = self._first_of(model.name, model.name.removeprefix("gng_"))
        means = []
        for each in model.declared:
            try:
                means.append(latent_of(each.natural, known[each.name][0]))
            except (KeyError, ValueError):
                raise Refusal(
                    f"{model.name} can't be simulated from {self.origin}, which has no {each.name} "
                    f"of that model within its range. Fit {model.name} as it is now."
                ) from None
        return np.array(means), np.array([known[name][1] for name in model.parameters])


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
        by_model.setdefault(model, {})[name] = (group, sigma)
    origin = f"the fit in {folder.resolve().name} (session {session})"
    if not (folder / "diagnostics.csv").is_file():
        return Population(origin, by_model)
    if has_predictors(folder):
        origin += ", less the spread that its predictors explain"
    return Population(origin, by_model, SavedFit(folder).unconverged(session))


def has_predictors(folder: Path) -> bool:
    return (folder / "predictors.csv").is_file()


def _read_means(folder: Path, name: str) -> "pd.Series[float]":
    sheet = saved_sheet(folder, name, ["session", "model", "parameter", "mean"])
    cells = sheet.frame
    sheet = sheet.only(~(cells["model"].isin(MODELS) & cells["parameter"].isin(_CONTRASTS)))
    model, parameter = sheet.text("model"), sheet.text("parameter")
    built_in = model.isin(MODELS)
    parameter[built_in] = sheet.only(built_in).codes("parameter", _PARAMETERS)
    sheet.only(built_in).numbers("mean", -_LARGEST, _LARGEST)
    mean = sheet.numbers("mean", 0 if name == "spread" else -np.inf)
    if name == "group":
        rate = built_in & parameter.map(kind_of).isin(["eta", "xi"])
        wrong = rate & ~mean.between(0, 1, inclusive="neither")
        sheet.refuse_where(wrong, "mean", "but a rate lies between 0 and 1")
    keys = pd.DataFrame(
        {"session": sheet.integers("session", 1), "model": model, "name": parameter}
    )
    sheet.refuse_where(keys.duplicated(), "parameter", "which this session and model already have")
    return pd.Series(mean.to_numpy(), pd.MultiIndex.from_frame(keys), name=name)
