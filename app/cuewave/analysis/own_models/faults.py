"""Finds the trial and the line at which a model's numbers went wrong."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import pandas as pd

from cuewave.analysis.own_models.grid import Grid
from cuewave.analysis.own_models.model_file import CHANCE, Numbers
from cuewave.analysis.own_models.runs import Learner, outside
from cuewave.errors import Refusal

_NOT_A_NUMBER = (
    "This gives something that is not a number (NaN) or is infinite, {where}. Look for a division "
    "by 0, the log or root of a number below 0, or exp of a large one, which logistic avoids."
)
_NO_SLOPE = (
    "This has no slope, {where}, so the model can't be fitted. Roots and powers have none at 0: "
    "add a little, as in sqrt(x + 1e-9)."
)
_OUTSIDE = (
    "The chance of go must lie between 0 and 1, but is {chance:.6g} {where}. Pass it through "
    "logistic, or narrow the parameters' ranges."
)
_IMPOSSIBLE = (
    "The model calls a choice that was made impossible: the chance of go is {chance:.0f} {where}. "
    "Leave some room for noise, or give the parameters typical values that are less extreme."
)


def fault_of(
    learner: Learner, trials: pd.DataFrame, grid: Grid, owner: int, latent: Any, luck: Any = None
) -> Refusal:
    """For an owner whose likelihood, gradient or replay under latent[parameter] is unusable."""
    source, p = learner.file.source, learner.natural(jax.numpy.asarray(latent, dtype=float))
    values = ", ".join(f"{name} = {float(value):.3g}" for name, value in p.items())
    last_line = source.return_of(CHANCE)

    def plain(memory: Any, cell: Numbers, luck: Any) -> Any:
        chance, _, after = learner.step(p, memory.values, cell, luck)
        return chance, {}, memory._replace(values=after)

    def sloped(memory: Any, cell: Numbers, _: Any) -> Any:
        return learner.step_with_slopes(p, memory, cell)

    rows = np.flatnonzero(grid.places[2] == owner)
    rows = rows[np.lexsort(grid.places[:2, rows])]
    for step, words in ((plain, _NOT_A_NUMBER), (sloped, _NO_SLOPE)):
        quick, memory = jax.jit(step), learner.blank(grid.slots)
        for row in rows:
            place = tuple(grid.places[:, row])
            cell = {name: jax.numpy.asarray(cells[place]) for name, cells in grid.cells.items()}
            given = memory, cell, None if luck is None else luck[place[:2]]
            chance, _, memory = result = quick(*given)
            trial = trials.iloc[row]
            where = f"on trial {trial['trial']} of subject {trial['subject']}, with {values}"
            if cell["counted"] and luck is None and chance == 1 - cell["go"]:
                return source.refusal(last_line, _IMPOSSIBLE.format(chance=chance, where=where))
            if not all(np.isfinite(each).all() for each in jax.tree.leaves(result)):
                line = _first_bad_line(learner, step, given) or last_line
                return source.refusal(line, words.format(where=where))
            if cell["counted"] and outside(chance):
                return source.refusal(last_line, _OUTSIDE.format(chance=chance, where=where))
    return source.refusal(last_line, f"The likelihood can't be worked out with {values}.")


def _first_bad_line(learner: Learner, step: Callable[..., Any], given: Any) -> int | None:
    try:
        with jax.debug_nans(True), jax.debug_infs(True), jax.disable_jit():
            step(*given)
    except FloatingPointError as error:
        return learner.file.source.line_in(error)
    return None
