"""Draws in the file layout that every version of ArviZ opens with `from_netcdf`.

xarray writes them, as ArviZ 0.x and 1.x have no call in common for building such a file.
"""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np
import pandas as pd
import xarray
from numpy.typing import NDArray

from cuewave.analysis.nuts import Posterior

_OBSERVATIONS_A_CHUNK = 8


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


def add_draws(path: Path, name: str, dims: Sequence[str], values: NDArray[Any]) -> None:
    """One more variable on the file's axes, so that large ones need not be in memory together."""
    variable = xarray.Dataset({name: (("chain", "draw", *dims), values)})
    variable.to_netcdf(path, mode="a", group="posterior", engine="h5netcdf")


def add_log_likelihood(
    path: Path, posterior: Posterior, labels: pd.DataFrame, pieces: Iterable[NDArray[np.float32]]
) -> None:
    """Of each choice, which a row of `labels` names. Pieces are [choice, draw], chain after chain.

    They are written as they come, since the whole can be larger than memory.
    """
    chains, draws = posterior.diverging.shape
    axes = {"chain": chains, "draw": draws, "observation": len(labels)}
    coords: dict[str, Any] = {name: np.arange(size) for name, size in axes.items()}
    coords |= {str(name): ("observation", np.array(list(labels[name]))) for name in labels}
    group = "log_likelihood"
    xarray.Dataset(coords=coords).to_netcdf(path, mode="a", group=group, engine="h5netcdf")
    with h5netcdf.File(path, "a") as file:
        chunk = chains, draws, min(len(labels), _OBSERVATIONS_A_CHUNK)
        variable = file[group].create_variable("choice", tuple(axes), np.float32, chunks=chunk)
        done = 0
        for piece in filter(len, pieces):
            variable[:, :, done : done + len(piece)] = piece.T.reshape(chains, draws, -1)
            done += len(piece)
