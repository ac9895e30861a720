"""Draws in the file layout that every version of ArviZ opens with `from_netcdf`.

xarray writes them, as ArviZ 0.x and 1.x have no call in common for building such a file.
"""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray

from cuewave.analysis.nuts import Posterior


def save_draws(
    path: Path,
    posterior: Posterior,
    variables: Mapping[str, tuple[Sequence[str], NDArray[Any]]],
    coords: Mapping[str, Sequence[Any]],
) -> None:
    """Each variable is the names of its axes after chain and draw, and its values."""
    chains, draws = posterior.diverging.shape
    axes = {"chain": np.arange(chains), "draw": np.arange(draws)}
    made_by = {"inference_library": "cuewave", "inference_library_version": version("cuewave")}
    xarray.Dataset(
        {name: ((*axes, *dims), values) for name, (dims, values) in variables.items()},
        axes | {name: list(labels) for name, labels in coords.items()},
        made_by,
    ).to_netcdf(path, group="posterior", engine="h5netcdf")
    statistics = {"diverging": posterior.diverging, "energy": posterior.energy}
    xarray.Dataset(
        {name: (tuple(axes), values) for name, values in statistics.items()}, axes, made_by
    ).to_netcdf(path, mode="a", group="sample_stats", engine="h5netcdf")
