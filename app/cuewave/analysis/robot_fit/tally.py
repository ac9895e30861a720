"""A run of fits: the tables that grow as each one ends, and how their sampling went."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from cuewave.analysis.convergence import MAX_R_HAT, MIN_ESS
from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import Page, listed
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.results import Progress, Tables, with_rows
from cuewave.analysis.robot_fit.hierarchy import Fit, fit_model
from cuewave.analysis.robot_fit.interface import Model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.priors import add_priors
from cuewave.errors import Refusal

_MOST_NAMED = 5
_HEADINGS = {
    "model": "Model",
    "people": "People",
    "draws": "Draws a chain",
    "max_r_hat": "Largest R-hat",
    "min_ess": "Smallest ESS",
    "divergences": "Divergences",
}


class Tally:
    """Keeps what is wanted from each fit, so that only one fit is ever in memory."""

    def __init__(self, budget: Budget, seed: int, progress: Progress, fits: int) -> None:
        if seed < 0:
            raise Refusal(f"The seed must be 0 or more, not {seed}.")
        self._budget, self.seed, self._progress, self._fits = budget, seed, progress, fits
        self._parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self._data: list[str] = []
        self._models: dict[str, Model] = {}
        self._failures: dict[str, str] = {}

    def fit(
        self,
        model: Model,
        lanes: Lanes,
        title: str,
        data: str,
        coding: Coding | None = None,
        /,
        **labels: int | str,
    ) -> Fit:
        """`data` names the fit's row of diagnostics in the report, and `labels` in the table."""
        self._data.append(data)
        self._models[model.name] = model
        stage = title + f" (fit {len(self._data)} of {self._fits})" * (self._fits > 1)
        fit = fit_model(model, lanes, self._budget, self.seed, self._progress, stage, coding)
        sampling = fit.posterior.sampling
        row = {
            "model": model.name,
            "people": len(lanes.subjects),
            "trials": int(lanes.counted.sum()),
            "converged": int(sampling.converged),
            "chains": self._budget.chains,
            "draws": sampling.draws,
            "target_accept": sampling.target_accept,
            "divergences": sampling.divergences,
            "max_r_hat": sampling.max_r_hat,
            "min_ess": sampling.min_ess,
        }
        self.add({"diagnostics": pd.DataFrame([row])}, **labels)
        if not sampling.converged:
            self._failures[title] = sampling.verdict()
        return fit

    def add(self, tables: Tables, **labels: int | str) -> None:
        """`labels` become the first columns."""
        for name, table in with_rows(tables).items():
            self._parts[name].append(table.assign(**labels)[list(dict.fromkeys([*labels, *table]))])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: pd.concat(parts, ignore_index=True) for name, parts in self._parts.items()}

    def model_files(self) -> dict[str, Callable[[Path], object]]:
        """A copy of each model file that was fitted, to save with the results."""
        return {
            name: partial(Path.write_text, data=text, encoding="utf-8")
            for model in self._models.values()
            for name, text in model.files.items()
        }

    def failures(self) -> list[str]:
        """What to say first: nothing, or one paragraph on the fits that have not converged."""
        if not self._failures:
            return []
        (title, verdict), *others = self._failures.items()
        named = [f"“{other}”" for other, _ in others[:_MOST_NAMED]]
        if len(others) > _MOST_NAMED:
            named.append(f"{len(others) - _MOST_NAMED} more in diagnostics.csv")
        return [
            f"{verdict} That is the fit “{title}”"
            + (f". Nor have {listed(named)} converged" if others else "")
            + ". Don’t use those numbers. A larger --max-draws or --warmup may help."
        ]

    def add_sampling(self, page: Page) -> None:
        budget, diagnostics = self._budget, pd.concat(self._parts["diagnostics"], ignore_index=True)
        if any(model.files for model in self._models.values()):
            page.libraries = [*page.libraries, "jax"]
        page.section("Sampling")
        page.text(
            f"Each fit ran {budget.chains} chains of NUTS. After {budget.warmup:,} warm-up steps "
            "they went on until every group and person parameter had an R-hat of at most "
            f"{MAX_R_HAT} and bulk and tail effective sample sizes (ESS) of at least {MIN_ESS}, "
            f"or to {budget.max_draws:,} draws a chain."
        )
        add_priors(page, self._models.values())
        table = diagnostics[list(_HEADINGS)].rename(columns=_HEADINGS)
        table.insert(1, "Data", self._data)
        table["Converged"] = diagnostics["converged"].map({1: "yes", 0: "NO"})
        page.table(
            "Convergence",
            table,
            "A divergence is a step that the sampler could not follow. A few in thousands matter "
            "little; over 1% count as a failure to converge.",
            {"Draws a chain": ",", "Smallest ESS": ",.0f", "Divergences": ","},
        )
