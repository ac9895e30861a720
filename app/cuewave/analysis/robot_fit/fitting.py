"""`cuewave fit robot`: every model asked for on every session, then the reliability fits."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from cuewave.analysis.nuts import Budget
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.robot_fit import estimates, loo, predictive
from cuewave.analysis.robot_fit.fit_page import fit_page
from cuewave.analysis.robot_fit.hierarchy import Fit, Fitter
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS, Model, models_named
from cuewave.analysis.robot_fit.reliability import Pair, measure, pairs_in, with_means
from cuewave.analysis.trials import Trials, robot_trials
from cuewave.errors import Refusal

ALL_SESSIONS = "all"


@dataclass(frozen=True)
class RobotFits(Results):
    draws: Mapping[str, Path] = field(default_factory=dict)
    """Files for `arviz.from_netcdf`, by names such as "M7-session-1". They last as this does."""
    _spool: "TemporaryDirectory[str] | None" = None


def fit_robot(
    trials: Trials | pd.DataFrame,
    *,
    models: str | Sequence[str] = ("M7",),
    sessions: Sequence[int] | None = None,
    reliability: bool = False,
    save_draws: bool = True,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> RobotFits:
    """Fit each model to each session (all, unless some are named), people jointly.

    With `reliability`, the model that LOO prefers is also fitted to each pair of halves.
    """
    chosen = models_named(models)
    trials = _in_sessions(trials if isinstance(trials, Trials) else robot_trials(trials), sessions)
    pairs, notes = pairs_in(trials, list(trials.sessions)) if reliability else ([], [])
    if reliability and not pairs:
        raise Refusal(" ".join(notes))
    fitter = Fitter(budget or Budget(), seed, progress)
    run = _Run(trials, fitter, len(chosen) * len(trials.sessions) + len(pairs), save_draws)

    scores = {
        session: {model.name: run.fit_session(model, session) for model in chosen}
        for session in trials.sessions
    }
    comparisons: dict[int | str, pd.DataFrame] = {s: loo.compare(by) for s, by in scores.items()}
    overall = loo.compare({m.name: pd.concat(by[m.name] for by in scores.values()) for m in chosen})
    if len(scores) > 1:
        comparisons[ALL_SESSIONS] = overall
    for label, comparison in comparisons.items():
        run.add("comparison", comparison, session=label)
    best = MODELS[loo.best_of(overall)]
    for pair in pairs:
        run.fit_pair(best, pair)

    tables = {name: pd.concat(parts, ignore_index=True) for name, parts in run.tables.items()}
    tables["subjects"] = _means_by_column(tables["subject-estimates"], chosen)
    if pairs:
        tables["reliability"] = with_means(tables["reliability"])
    page = fit_page(tables, best, trials, fitter, [*run.failures, *notes])
    files = {path.name: partial(shutil.copyfile, path) for path in run.draws.values()}
    return RobotFits(tables, page, files, not run.failures, run.draws, run.spool)


class _Run:
    """Takes what is wanted from each fit as it ends, so that only one is ever in memory."""

    def __init__(self, trials: Trials, fitter: Fitter, fits: int, save_draws: bool) -> None:
        self.tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self.failures: list[str] = []
        self.draws: dict[str, Path] = {}
        self.spool = TemporaryDirectory(prefix="cuewave-draws-") if save_draws else None
        self._frame, self._names = trials.frame, trials.sessions
        self._fitter, self._fits = fitter, fits

    def add(self, name: str, table: pd.DataFrame, **labels: Any) -> None:
        self.tables[name].append(table.assign(**labels)[[*labels, *table.columns]])

    def fit_session(self, model: Model, session: int) -> pd.DataFrame:
        """Returns the fit's LOO, trial by trial."""
        fit = self._fit(model, self._frame[self._frame["session"] == session], "session", [session])
        curves, people = predictive.checks(fit, np.random.default_rng(self._fitter.seed))
        for name, table in (
            ("group", estimates.group_table(fit)),
            ("spread", estimates.spread_table(fit)),
            ("subject-estimates", estimates.people_table(fit)),
            ("predicted-curves", curves),
            ("predicted-subjects", people),
        ):
            self.add(name, table, session=session, model=model.name)
        return loo.pointwise(fit)

    def fit_pair(self, model: Model, pair: Pair) -> None:
        fit = self._fit(model, pair.trials, pair.kind, pair.sessions)
        tables = measure(fit, np.random.default_rng(self._fitter.seed))
        for name, table in zip(("reliability", "reliability-subjects"), tables, strict=True):
            self.add(name, table, kind=pair.kind, sessions=pair.label, model=model.name)

    def _fit(self, model: Model, trials: pd.DataFrame, kind: str, sessions: Sequence[int]) -> Fit:
        days = " and ".join(self._names[session].lower() for session in sessions)
        title = f"{model.name}, {days}" + ("" if kind == "session" else f", {kind}")
        number = len(self.tables["diagnostics"]) + 1
        fit = self._fitter.fit(model, Lanes.of(trials), f"{title} (fit {number} of {self._fits})")
        row = pd.DataFrame([estimates.diagnostics_row(fit)])
        self.add("diagnostics", row, kind=kind, sessions=" and ".join(map(str, sessions)))
        if not fit.posterior.sampling.converged:
            self.failures.append(fit.failure(title))
        if self.spool:
            name = "-".join([model.name, kind, *map(str, sessions)])
            self.draws[name] = Path(self.spool.name) / f"draws-{name}.nc"
            estimates.write_draws(fit, self.draws[name])
        return fit


def _in_sessions(trials: Trials, sessions: Sequence[int] | None) -> Trials:
    wanted = sorted(set(sessions or trials.sessions))
    singly = [trials.only_session(session) for session in wanted]
    if len(singly) == 1:
        return singly[0]
    others = [name.lower() for session, name in trials.sessions.items() if session not in wanted]
    note = [f"Left out as not asked for: {', '.join(others)}."] if others else []
    frame = trials.frame[trials.frame["session"].isin(wanted)]
    return replace(trials, frame=frame, left_out=(*trials.left_out, *note))


def _means_by_column(people: pd.DataFrame, models: Sequence[Model]) -> pd.DataFrame:
    names = list(dict.fromkeys(name for model in models[::-1] for name in model.parameters))
    wide = people.pivot(index=["subject", "session", "model"], columns="parameter", values="mean")
    return wide[names].rename_axis(columns=None).reset_index()
