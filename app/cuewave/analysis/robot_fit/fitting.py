"""`cuewave fit robot`: every model asked for on every session, then the reliability fits."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from cuewave.analysis.companions import Sources
from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import listed
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.predictors.effects import with_verdicts
from cuewave.analysis.predictors.reading import given_predictors
from cuewave.analysis.predictors.selection import Predictors, coding_tables
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.analysis.robot_fit import estimates, loo, predictive
from cuewave.analysis.robot_fit.choosing import Named, models_named
from cuewave.analysis.robot_fit.fit_page import fit_page
from cuewave.analysis.robot_fit.hierarchy import Fit
from cuewave.analysis.robot_fit.interface import Model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.reliability import (
    Pair,
    measure,
    pairs_in,
    with_means,
    with_separate,
)
from cuewave.analysis.robot_fit.tally import Tally
from cuewave.analysis.trials import Trials, robot_trials
from cuewave.errors import Refusal

ALL_SESSIONS, JOINT = "all", "joint"
MAX_JOINT_SESSIONS = 12


@dataclass(frozen=True)
class RobotFits(Results):
    draws: Mapping[str, Path] = field(default_factory=dict)
    """Files for `arviz.from_netcdf`, by names such as "M7-session-1". They last as this does."""
    _spool: "TemporaryDirectory[str] | None" = None


def fit_robot(
    trials: Trials | pd.DataFrame,
    *,
    models: Named | Sequence[Named] = ("M7",),
    sessions: int | Sequence[int] | None = None,
    predictors: str | Sequence[str] | Predictors = (),
    people: Sources = None,
    joint: bool = False,
    reliability: bool = False,
    save_draws: bool = True,
    log_likelihood: bool = False,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> RobotFits:
    """Fit each model to each session (all, unless some are named), people jointly.

    `predictors` are columns of `people`, or scores of the surveys in it, that shift each mean.
    With `joint`, one fit holds every session.
    With `reliability`, the model that LOO prefers is also fitted to each pair of halves.
    With `log_likelihood`, the draws of each session's fit carry that of every choice, for ArviZ.
    """
    chosen = models_named(models)
    if log_likelihood and not save_draws:
        raise Refusal("The log likelihood is saved with the draws, so it can't go with --no-draws.")
    trials = trials if isinstance(trials, Trials) else robot_trials(trials)
    trials = trials.only_session(*[sessions] if isinstance(sessions, int) else sessions or ())
    if joint:
        _check_joinable(trials)
    predictors = given_predictors(predictors, people, trials)
    trials, codings = predictors.applied(trials, joint=joint)
    together = [list(trials.sessions)] if joint else [[session] for session in trials.sessions]
    pairs, notes = pairs_in(trials) if reliability else ([], [])
    if reliability and not pairs:
        raise Refusal(" ".join(notes))
    fits = len(chosen) * len(together) + len(pairs)
    tally = Tally(budget or Budget(), seed, progress, fits)
    run = _Run(trials, tally, save_draws, log_likelihood)

    scores: dict[int, dict[Model, pd.DataFrame]] = {session: {} for session in trials.sessions}
    for some, model in product(together, chosen):
        for session, score in run.fit_sessions(model, some, codings[some[0]]).items():
            scores[session][model] = score
    for session, by_model in scores.items():
        tally.add({"comparison": loo.compare(by_model)}, session=session)
    overall = loo.compare({m: pd.concat(by[m] for by in scores.values()) for m in chosen})
    if len(scores) > 1:
        tally.add({"comparison": overall}, session=ALL_SESSIONS)
    best = next(model for model in chosen if model.name == loo.best_of(overall))
    for pair in pairs:
        run.fit_pair(best, pair)

    tables = tally.tables() | coding_tables(codings)
    if "effects" in tables:
        families = tables["effects"].groupby("model", sort=False)
        tables["effects"] = pd.concat(with_verdicts(rows) for _, rows in families).sort_index()
    tables["subjects"] = _means_by_column(tables["subject-estimates"], chosen)
    if pairs:
        if not joint and not predictors:
            tables["reliability"] = with_separate(tables["reliability"], tables["subjects"])
        tables["reliability"] = with_means(tables["reliability"])
    page = fit_page(tables, best, trials, tally, notes, codings)
    files = tally.model_files()
    files |= {path.name: partial(shutil.copyfile, path) for path in run.draws.values()}
    return RobotFits(tables, page, files, not tally.failures(), run.draws, run.spool)


def _check_joinable(trials: Trials) -> None:
    if not 2 <= len(trials.sessions) <= MAX_JOINT_SESSIONS:
        raise Refusal(
            f"--joint fits 2 to {MAX_JOINT_SESSIONS} sessions together, not {len(trials.sessions)}."
        )
    visits = trials.frame[["subject", "session"]].drop_duplicates()
    linked = visits["session"][visits["subject"].duplicated(keep=False)]
    for subject, session in visits[~visits["session"].isin(linked)][:1].itertuples(index=False):
        raise Refusal(
            f"--joint follows people over sessions, but nobody in session {session}, such as "
            f"{subject!r}, is in any other. Check that their IDs are written alike."
        )


class _Run:
    def __init__(
        self, trials: Trials, tally: Tally, save_draws: bool, log_likelihood: bool
    ) -> None:
        self._log_likelihood = log_likelihood
        self.draws: dict[str, Path] = {}
        self.spool = TemporaryDirectory(prefix="cuewave-draws-") if save_draws else None
        self._frame, self._names, self._tally = trials.frame, trials.sessions, tally

    def fit_sessions(
        self, model: Model, sessions: Sequence[int], coding: Coding
    ) -> dict[int, pd.DataFrame]:
        """One fit to them all. Returns each session's LOO, trial by trial."""
        trials = self._frame[self._frame["session"].isin(sessions)]
        trials = trials.assign(occasion=np.searchsorted(sessions, trials["session"]))
        fit = self._fit(model, trials, JOINT if len(sessions) > 1 else "session", sessions, coding)
        by_session = {
            "effects": estimates.effect_table(fit, sessions),
            **predictive.checks(fit, np.random.default_rng(self._tally.seed)),
        }
        for occasion, session in enumerate(sessions):
            group, spread, people = estimates.summaries(fit, occasion)
            tables = {
                "group": group,
                "spread": spread,
                "contrasts": estimates.contrast_table(fit, occasion),
                "subject-estimates": people,
                **{name: t[t["session"] == session] for name, t in by_session.items() if len(t)},
            }
            self._tally.add(tables, session=session, model=model.name)
        scores = loo.pointwise(fit)
        of = fit.lanes.trials["session"].to_numpy()[fit.lanes.counted]
        return {session: scores[of == session] for session in sessions}

    def fit_pair(self, model: Model, pair: Pair) -> None:
        fit = self._fit(model, pair.trials, pair.kind, pair.sessions)
        tables = measure(fit, np.random.default_rng(self._tally.seed))
        self._tally.add(tables, kind=pair.kind, sessions=pair.label, model=model.name)

    def _fit(
        self,
        model: Model,
        trials: pd.DataFrame,
        kind: str,
        sessions: Sequence[int],
        coding: Coding | None = None,
    ) -> Fit:
        days = listed(self._names[session].lower() for session in sessions)
        data = days if kind == "session" else f"{days}, {kind}"
        labels = {"kind": kind, "sessions": " and ".join(map(str, sessions))}
        title = f"{model.name}, {data}"
        fit = self._tally.fit(model, Lanes.of(trials), title, data.capitalize(), coding, **labels)
        if self.spool:
            name = "-".join([model.name, kind, *map(str, sessions)])
            self.draws[name] = Path(self.spool.name) / f"draws-{name}.nc"
            estimates.write_draws(fit, self.draws[name], sessions if kind == JOINT else ())
            if self._log_likelihood and kind in ("session", JOINT):
                estimates.write_log_likelihood(fit, self.draws[name])
        return fit


def _means_by_column(people: pd.DataFrame, models: Sequence[Model]) -> pd.DataFrame:
    names = list(dict.fromkeys(name for model in models[::-1] for name in model.reported))
    wide = people.pivot(index=["subject", "session", "model"], columns="parameter", values="mean")
    return wide[names].rename_axis(columns=None).reset_index()
