"""A fit, read back from the folder that it was saved in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xarray

from cuewave.analysis.resampling import Values
from cuewave.analysis.robot_fit.fitting import ALL_SESSIONS, JOINT
from cuewave.core.csvfile import Sheet, read_table
from cuewave.errors import Refusal


@dataclass(frozen=True)
class SavedFit:
    folder: Path

    @cached_property
    def group(self) -> pd.DataFrame:
        return self._table("group", ["session", "model", "parameter"], ["mean", "sd"])

    @cached_property
    def people(self) -> pd.DataFrame:
        keys = ["session", "model", "parameter", "subject"]
        return self._table("subject-estimates", keys, ["mean"])

    @cached_property
    def fits(self) -> pd.DataFrame:
        return self._table("diagnostics", ["kind", "sessions", "model"], ["converged"])

    def deviances(self, sessions: Sequence[int]) -> "pd.Series[float]":
        """Each model's LOO deviance over these sessions."""
        table = self._table("comparison", ["session", "model"], ["loo_deviance"])
        return table[table["session"].isin(sessions)].groupby("model")["loo_deviance"].sum()

    def reliability(self, model: str) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        """That of each pair of halves, and people's means in them, if this run fitted any."""
        # An earlier run's files may be in the folder too.
        pairs = self.fits[
            (self.fits["model"] == model) & ~self.fits["kind"].isin(["session", JOINT])
        ]
        if pairs.empty:
            return None
        keys, bounds = ["kind", "sessions", "parameter"], ["correlation_lower", "correlation_upper"]
        table = self._table("reliability", keys, ["rho", "correlation", *bounds], blank=True)
        people = self._table("reliability-subjects", [*keys, "subject"], ["first", "second"])
        return table.merge(pairs[["kind", "sessions"]]), people

    def unconverged(self, session: int) -> set[str]:
        """The models whose estimates for this session can't be trusted."""
        fits = self.fits
        own = (fits["kind"] == "session") & (fits["sessions"] == str(session))
        return set(fits["model"][(own | (fits["kind"] == JOINT)) & (fits["converged"] == 0)])

    def is_joint(self) -> bool:
        return bool((self.fits["kind"] == JOINT).any())

    def model_text(self, model: str) -> list[str]:
        """The lines of a model that is not built in."""
        path = self.folder / f"model-{model.removesuffix('.py')}.py"
        return path.read_text("utf-8", "replace").splitlines() if path.is_file() else []

    def group_draws(self, model: str, session: int) -> dict[str, Values]:
        own = self.group[self.group["model"] == model]
        which = [JOINT, *own["session"].unique()] if self.is_joint() else ["session", session]
        path = self.folder / f"draws-{'-'.join(map(str, [model, *which]))}.nc"
        advice = "Fit again, without --no-draws."
        if not path.is_file():
            raise Refusal(f"{self.folder} has no {path.name}, which a comparison needs. {advice}")
        rows = own[own["session"] == session]
        try:
            with xarray.open_dataset(path, group="posterior", engine="h5netcdf") as file:
                posterior = file.sel(session=session) if self.is_joint() else file
                draws = {
                    n: posterior[n].to_numpy().ravel().astype(float) for n in rows["parameter"]
                }
        except (OSError, KeyError, ValueError):
            raise Refusal(f"{path} is damaged, or is of another model. {advice}") from None
        means = [values.mean() for values in draws.values()]
        if not np.allclose(means, rows["mean"], rtol=1e-5, atol=rows["sd"] / 1000):
            raise Refusal(f"{path} is from another run than group.csv. {advice}")
        return draws

    def _table(
        self, name: str, keys: Sequence[str], numbers: Sequence[str], *, blank: bool = False
    ) -> pd.DataFrame:
        sheet = saved_sheet(self.folder, name, [*keys, *numbers])
        if "session" in keys:
            sheet = sheet.only(sheet.text("session") != ALL_SESSIONS)
        table = pd.DataFrame(
            {key: sheet.integers(key, 1) if key == "session" else sheet.text(key) for key in keys}
        )
        sheet.refuse_where(table.duplicated(), keys[-1], "which an earlier row has too")
        return table.assign(**{column: sheet.numbers(column, blank=blank) for column in numbers})


def saved_sheet(folder: Path, name: str, columns: Sequence[str]) -> Sheet:
    path = folder / f"{name}.csv"
    if not path.is_file():
        raise Refusal(f"{folder} has no {path.name}. Name a folder that `cuewave fit robot` wrote.")
    return read_table(path, columns, [])
