"""Trials laid side by side, so that many runs advance together.

A run is the trials that must be worked in order: one person's trials of one cue or, if the model
has values that cues share, all of that person's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.errors import Refusal

MAX_CELLS = 30_000_000
Cells = dict[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Grid:
    cells: Cells
    """Each is [step, run, owner]. Short runs end in zeros."""
    places: NDArray[np.int64]
    """The step, run and owner of each of the trials."""
    slots: int
    """The cues that one run can meet."""

    @classmethod
    def of(cls, trials: pd.DataFrame, owner: str, owners: int, shared: bool) -> "Grid":
        """`owner` is the column that numbers those who have one set of parameters."""
        ordered = trials.sort_values(["unit", "trial"])
        by_cue = ordered.groupby(["unit", "stimulus"])
        cue = ordered.groupby(owner)["stimulus"].rank(method="dense").astype(int) - 1
        showing = by_cue.cumcount()
        step = ordered.groupby(owner).cumcount() if shared else showing
        places = pd.DataFrame({"step": step, "run": 0 if shared else cue, "owner": ordered[owner]})
        shape = int(step.max()) + 1, int(places["run"].max()) + 1, owners
        if np.prod(shape) > MAX_CELLS:
            raise Refusal(
                f"{owners:,} sessions of up to {shape[0] * shape[1]:,} trials are more than an own "
                f"model takes at once ({MAX_CELLS:,} trials)."
            )
        go, win = ordered["choice"] == 1, ordered["valence"] == "win"
        go_pays = go == (ordered["rewarded"] == 1)
        worse = win.astype(int) - 1
        columns: dict[str, Any] = {
            "counted": ordered["valid"] == 1,
            "first": showing == 0,
            "opening": step == 0,
            "go": go,
            "go_pays": go_pays,
            "slot": cue,
            "win": win,
            "number": ordered["trial"],
            "block": ordered["block"],
            "showing": showing + 1,
            "gap": by_cue["trial"].diff().fillna(0),
            # The classic task's reader gives these. Robots' points count as gain, nothing or loss.
            "outcome_if_go": ordered.get("outcome_if_go", worse + go_pays),
            "outcome_if_no_go": ordered.get("outcome_if_no_go", worse + ~go_pays),
        }
        cells: Cells = {}
        for name, column in columns.items():
            cells[name] = np.zeros(shape, bool if column.dtype == bool else np.float32)
            cells[name][tuple(places.to_numpy().T)] = column
        slots = int(cue.max()) + 1 if shared else 1
        return cls(cells, places.loc[trials.index].to_numpy().T, slots)
