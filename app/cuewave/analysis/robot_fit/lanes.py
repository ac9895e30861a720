"""Trials in the order and coding that the kernel reads."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.analysis.robot_fit import kernel
from cuewave.analysis.robot_fit.kernel import WIDTH, Codes, Integers


@dataclass(frozen=True)
class Lanes:
    """Lanes run through people, then valences, then halves. Any may be empty."""

    trials: pd.DataFrame
    """Lane after lane, with each trial's `person` as an index into `subjects`."""
    subjects: list[str]
    halves: int
    codes: Codes
    starts: Integers
    """The first trial of each lane, and the end of the last."""

    @classmethod
    def of(cls, trials: pd.DataFrame) -> "Lanes":
        """From one session's trials or, for a joint fit, from two sets with `half` 0 and 1."""
        person, subjects = pd.factorize(trials["subject"], sort=True)
        halves = 2 if "half" in trials else 1
        half = trials["half"].to_numpy(dtype=np.int64) if halves == 2 else 0
        lose = (trials["valence"] == "lose").to_numpy(dtype=np.int64)
        robot = ["lane", "stimulus"]
        ordered = (
            trials.assign(person=person, lane=(2 * half + lose) * len(subjects) + person)
            .sort_values([*robot, "trial"])
            .reset_index(drop=True)
        )
        codes = (
            kernel.WENT * (ordered["choice"] == 1)
            + kernel.REWARDED * ordered["rewarded"]
            + kernel.NEW_ROBOT * ~ordered.duplicated(robot)
            + kernel.COUNTED * (ordered["valid"] == 1)
        ).to_numpy(dtype=np.uint8)
        starts = np.searchsorted(ordered["lane"], np.arange(2 * halves * len(subjects) + 1))
        return cls(ordered, list(subjects), halves, codes, starts.astype(np.int64))

    @property
    def counted(self) -> NDArray[np.bool_]:
        return (self.codes & kernel.COUNTED).astype(bool)

    def each(self) -> Iterator[tuple[int, int, slice]]:
        """The person, valence and trials of each lane that has any."""
        for lane, (start, end) in enumerate(zip(self.starts[:-1], self.starts[1:], strict=True)):
            if end > start:
                group, person = divmod(lane, len(self.subjects))
                yield person, group % 2, slice(start, end)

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
