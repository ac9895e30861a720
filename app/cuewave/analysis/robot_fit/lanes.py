"""Trials in the order and coding that the kernel reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.analysis.robot_fit import kernel
from cuewave.analysis.robot_fit.compiling import Codes, Integers
from cuewave.analysis.robot_fit.kernel import WIDTH


@dataclass(frozen=True)
class Lanes:
    """Lanes run through people, then valences, then occasions. Any may be empty."""

    trials: pd.DataFrame
    """Lane after lane, with each trial's `person` as an index into `subjects`, and its `unit`."""
    subjects: list[str]
    occasions: int
    """1, or the halves or sessions that are fitted together."""
    codes: Codes
    starts: Integers
    """The first trial of each lane, and the end of the last."""

    @classmethod
    def of(cls, trials: pd.DataFrame) -> "Lanes":
        """From one session's trials or, for a joint fit, from sets with `occasion` 0, 1, …"""
        person, subjects = pd.factorize(trials["subject"], sort=True)
        occasion = trials["occasion"].to_numpy(dtype=np.int64) if "occasion" in trials else 0
        occasions, count = int(np.max(occasion)) + 1, len(subjects)
        lose = (trials["valence"] == "lose").to_numpy(dtype=np.int64)
        robot = ["lane", "stimulus"]
        ordered = (
            trials.assign(person=person, unit=occasion * count + person)
            .assign(lane=(2 * occasion + lose) * count + person)
            .sort_values([*robot, "trial"])
            .reset_index(drop=True)
        )
        codes = (
            kernel.WENT * (ordered["choice"] == 1)
            + kernel.REWARDED * ordered["rewarded"]
            + kernel.NEW_ROBOT * ~ordered.duplicated(robot)
            + kernel.COUNTED * (ordered["valid"] == 1)
        ).to_numpy(dtype=np.uint8)
        starts = np.searchsorted(ordered["lane"], np.arange(2 * occasions * count + 1))
        return cls(ordered, list(subjects), occasions, codes, starts.astype(np.int64))

    @property
    def counted(self) -> NDArray[np.bool_]:
        return (self.codes & kernel.COUNTED).astype(bool)

    @property
    def units(self) -> int:
        """A unit is a person on an occasion, and may have no trials. People run fastest."""
        return self.occasions * len(self.subjects)

    def in_blocks(self) -> tuple[Codes, Integers]:
        """Codes by row and lane, and the row at which each block of lanes starts."""
        lengths = np.diff(self.starts)
        longest = np.maximum.reduceat(lengths, np.arange(0, len(lengths), WIDTH))
        block_rows = np.concatenate([[0], np.cumsum(longest)]).astype(np.int64)
        lane = np.repeat(np.arange(len(lengths)), lengths)
        row = block_rows[lane // WIDTH] + np.arange(len(lane)) - self.starts[lane]
        grid = np.zeros((block_rows[-1], WIDTH), dtype=np.uint8)
        grid[row, lane % WIDTH] = self.codes
        return grid, block_rows
