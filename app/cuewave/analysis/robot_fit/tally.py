"""Tables that grow as one fit after another ends."""

from collections import defaultdict

import pandas as pd

from cuewave.analysis.page import listed
from cuewave.analysis.robot_fit.estimates import diagnostics_row
from cuewave.analysis.robot_fit.hierarchy import Fit, Fitter
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import Model

_MOST_NAMED = 5


class Tally:
    """Keeps what is wanted from each fit, so that only one fit is ever in memory."""

    def __init__(self, fitter: Fitter, fits: int) -> None:
        self._fitter, self._fits = fitter, fits
        self._parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self._failures: dict[str, str] = {}

    def fit(self, model: Model, lanes: Lanes, title: str, **labels: int | str) -> Fit:
        """`labels` mark the fit's row in the table of diagnostics."""
        count = f" (fit {len(self._parts['diagnostics']) + 1} of {self._fits})"
        fit = self._fitter.fit(model, lanes, title + count * (self._fits > 1))
        self.add("diagnostics", pd.DataFrame([diagnostics_row(fit)]), **labels)
        if not fit.posterior.sampling.converged:
            self._failures[title] = fit.posterior.sampling.verdict()
        return fit

    def add(self, name: str, table: pd.DataFrame, /, **labels: int | str) -> None:
        """`labels` become the first columns."""
        if len(table):
            self._parts[name].append(table.assign(**labels)[[*labels, *table.columns]])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: pd.concat(parts, ignore_index=True) for name, parts in self._parts.items()}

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
