"""`cuewave compare`: two studies' saved fits, by the robot paper's contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.page import listed
from cuewave.analysis.posterior import summarise
from cuewave.analysis.predictors.effects import effect_rows, with_verdicts
from cuewave.analysis.resampling import Resampler, Values
from cuewave.analysis.results import Results, with_rows
from cuewave.analysis.robot_fit.comparing_page import RELATIVE, comparing_page
from cuewave.analysis.robot_fit.comparing_reliability import compare_reliability
from cuewave.analysis.robot_fit.interface import PAVLOVIAN_BIAS
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.saved import SavedFit
from cuewave.analysis.robot_report.comparison import STUDIES, session_contrasts
from cuewave.core.identifiers import matching_form
from cuewave.errors import Refusal

_DRAWS = 20_000


def compare_fits(
    fit: Path | str, other: Path | str, *, model: str | None = None, seed: int = 0
) -> Results:
    """From the folders of two fits to different people, as `fit` less `other`.

    Unless named, the model is the one that predicts both studies' shared sessions best.
    """
    both = SavedFit(Path(fit)), SavedFit(Path(other))
    weights = session_contrasts(*(each.group["session"] for each in both))
    model = _shared_model(both, list(weights.index), model)
    rng = np.random.default_rng(seed)
    studies = [_Study.of(each, model, rng) for each in both]
    names = [name for name in studies[0].linked if name in studies[1].linked]
    tables = {
        "parameter-comparison": _contrasts(studies, names, weights),
        "study-values": _by_source([study.values(names) for study in studies]),
        "session-changes": _by_source([study.changes(names) for study in studies]),
        "reliability-comparison": compare_reliability(both, model, Resampler(rng)),
    }
    failed = [each.folder for each in both if not _converged(each, model)]
    warnings = [f"Not converged: {model} in {at}. Don’t use these numbers." for at in failed]
    subjects = (set(map(matching_form, each.people["subject"].unique())) for each in both)
    if shared := set.intersection(*subjects):
        warnings.append(
            f"The two fits share subjects ({len(shared)}), but their comparison treats them as "
            "different people."
        )
    if both[0].is_joint() != both[1].is_joint():
        warnings.append(
            "Only one of the fits is joint, which by itself can change the practice effects."
        )
    has_biases = model in MODELS and any(name.startswith("tau") for name in names)
    if has_biases and not any(name.endswith(RELATIVE) for name in names):
        warnings.append("The biases over β are left out, because a group’s β could be 0.")
    page = comparing_page(tables, model, both, warnings, seed)
    shown = {
        "parameter-comparison": ["parameter", "contrast", "difference", "lower", "upper", "clear"]
    }
    tables = {name: table.assign(model=model) for name, table in with_rows(tables).items()}
    return Results(tables, page, converged=not failed, shown=shown)


def _shared_model(both: Sequence[SavedFit], sessions: Sequence[int], named: str | None) -> str:
    ours, other = (each.deviances(sessions) for each in both)
    shared = list((ours + other).dropna().sort_values().index)
    if named is not None:
        exact = [name for name in shared if name == named]
        shared = exact or [name for name in shared if name.casefold() == named.casefold()]
    if not shared:
        raise Refusal(
            f"The two fits do not share {named or 'a model'}. {both[0].folder} has "
            f"{listed(ours.index)}, and {both[1].folder} has {listed(other.index)}."
        )
    if both[0].model_text(shared[0]) != both[1].model_text(shared[0]):
        raise Refusal(
            f"The two fits' files of {shared[0]} differ. Fit one version to both studies."
        )
    return str(shared[0])


def _converged(fit: SavedFit, model: str) -> bool:
    return bool(fit.fits["converged"][fit.fits["model"] == model].all())


@dataclass(frozen=True)
class _Study:
    means: pd.DataFrame
    """Group values, with a row for each session."""
    linked: Mapping[str, pd.DataFrame]
    """Their draws, with a column for each session."""
    independent: Mapping[str, pd.DataFrame]
    """The same, if separate fits had been to different people."""

    @classmethod
    def of(cls, fit: SavedFit, model: str, rng: np.random.Generator) -> "_Study":
        sessions = sorted(set(fit.group["session"][fit.group["model"] == model]))
        draws = {session: pd.DataFrame(fit.group_draws(model, session)) for session in sessions}
        people = fit.people[fit.people["model"] == model].pivot(
            index=["subject", "session"], columns="parameter", values="mean"
        )
        # A ratio means nothing if what it divides by could be 0.
        if model in MODELS and all(
            (d.filter(regex="^beta(_win|_lose)?$") > 0).all(axis=None) for d in draws.values()
        ):
            draws, people = {s: _with_relative(d) for s, d in draws.items()}, _with_relative(people)
        means = pd.DataFrame({session: each.mean() for session, each in draws.items()}).T
        linked, independent = {}, {}
        picks = rng.integers(len(draws[sessions[0]]), size=_DRAWS)
        for name in means.columns:
            own = {session: each[name].to_numpy() for session, each in draws.items()}
            if fit.is_joint():
                linked[name] = independent[name] = pd.DataFrame(own).iloc[picks]
            else:
                wide = people[name].unstack("session").reindex(columns=sessions)
                linked[name] = _coupled(own, _dependence(wide), rng)
                independent[name] = _coupled(own, np.eye(len(sessions)), rng)
        return cls(means, linked, independent)

    def values(self, names: Sequence[str]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [names, self.means.index], names=["parameter", "session"]
        )
        draws = np.hstack([self.linked[name] for name in names])
        table = summarise(draws[None]).assign(mean=self.means[names].to_numpy().T.ravel())
        return table.set_axis(index).reset_index()

    def changes(self, names: Sequence[str]) -> pd.DataFrame:
        """The second session less the first."""
        keys = [(name, *pair) for name in names for pair in combinations(self.means.index, 2)]
        if not keys:
            return pd.DataFrame()
        table = pd.DataFrame(keys, columns=["parameter", "first", "second"])
        table["difference"] = [self.means[name][b] - self.means[name][a] for name, a, b in keys]
        linked, independent = (
            np.column_stack([draws[name][b] - draws[name][a] for name, a, b in keys])
            for draws in (self.linked, self.independent)
        )
        return _with_intervals(table, linked, independent)


def _with_relative(values: pd.DataFrame) -> pd.DataFrame:
    """Adds each go bias over its outcome sensitivity, which sets the scale that it acts on."""
    relative = {
        name + RELATIVE: values[name]
        / values["beta" if "beta" in values else name.replace("tau", "beta")]
        for name in ("tau", "tau_win", "tau_lose")
        if name in values
    }
    if PAVLOVIAN_BIAS in values:
        win, lose = relative.values()
        relative[PAVLOVIAN_BIAS + RELATIVE] = win - lose
    return values.assign(**relative)


def _dependence(people: pd.DataFrame) -> Values:
    """How errors in the sessions' group values correlate, from estimates[person, session].

    Two means correlate as their people's values do, times the share of people that they have in
    common.
    """
    there = people.notna().to_numpy(float)
    common = there.T @ there
    sizes = np.sqrt(np.diag(common).clip(1))
    correlations = people.corr("spearman", min_periods=3).fillna(0).to_numpy()
    dependence = correlations * common / np.outer(sizes, sizes)
    np.fill_diagonal(dependence, 1)
    return np.asarray(dependence)


def _coupled(
    draws: Mapping[int, Values], dependence: Values, rng: np.random.Generator
) -> pd.DataFrame:
    """Draws from each session's own posterior, paired up to correlate so (a normal copula)."""
    # Correlations among different sets of people need not be consistent with each other.
    sizes, directions = np.linalg.eigh(dependence)
    scores = rng.standard_normal((_DRAWS, len(draws))) @ (directions * np.sqrt(sizes.clip(0))).T
    levels = special.ndtr(scores / scores.std(axis=0)).T
    return pd.DataFrame(
        {
            session: np.sort(own)[np.minimum(len(own) * at, len(own) - 1).astype(int)]
            for (session, own), at in zip(draws.items(), levels, strict=True)
        }
    )


def _contrasts(
    studies: Sequence[_Study], names: Sequence[str], weights: pd.DataFrame
) -> pd.DataFrame:
    def gaps(ours: Mapping[str, pd.DataFrame], other: Mapping[str, pd.DataFrame]) -> Values:
        each = ([side[name][weights.index] @ weights for name in names] for side in (ours, other))
        return np.asarray(np.subtract(*map(np.hstack, each)))

    index = pd.MultiIndex.from_product([names, weights.columns], names=["parameter", "contrast"])
    table = index.to_frame(index=False)
    for source, study in zip(STUDIES, studies, strict=True):
        table[source] = (study.means.loc[weights.index, list(names)].T @ weights).to_numpy().ravel()
    table["difference"] = table["study"] - table["against"]
    ours, other = studies
    linked, independent = gaps(ours.linked, other.linked), gaps(ours.independent, other.independent)
    return _with_intervals(table, linked, independent)


def _with_intervals(table: pd.DataFrame, linked: Values, independent: Values) -> pd.DataFrame:
    table = with_verdicts(table.join(effect_rows(linked[None]).drop(columns="mean")))
    bounds = summarise(independent[None], narrowest=True)[["lower", "upper"]]
    return table.join(bounds.add_suffix("_independent"))


def _by_source(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(
        with_rows(dict(zip(STUDIES, tables, strict=True))) or {"": pd.DataFrame()}, names=["source"]
    )
    return joined.reset_index("source").reset_index(drop=True)
