"""A model file's learner, compiled by JAX: the likelihood with its gradient, and replays.

Slopes are carried forward beside the values. That is faster here than a backward pass, and a
branch of `where` that is not taken can't spoil them.
"""

import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from cuewave.analysis.own_models.model_file import BEFORE_CHOICE, ModelFile, Numbers

ROUNDING = 1e-9
"""How far outside 0 to 1 a chance may fall."""
_TINY = 1e-150
_OPTIONS = {"xla_cpu_prefer_vector_width": 512}


def configure() -> None:
    """Before JAX's first sum in this process. Later it changes nothing, and fits are slower.

    Chains have a thread each already, so JAX is to run a whole loop in the thread that calls it.
    """
    flags = os.environ.get("XLA_FLAGS", "")
    if "xla_backend_extra_options" not in flags:
        whole_loops = f"xla_cpu_small_while_loop_byte_threshold={2**30}"
        os.environ["XLA_FLAGS"] = f"{flags} --xla_backend_extra_options={whole_loops}".strip()
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]


class Memory(NamedTuple):
    values: Numbers
    slopes: dict[str, Numbers]
    """Of the values, by each parameter on which they depend."""


class Learner:
    """`p` holds parameters on their own scales, and `cell` one trial of a `Grid`."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        compiled = partial(jax.jit, static_argnums=0, compiler_options=_OPTIONS)
        self.likelihood = compiled(self._likelihood)
        self.replay = compiled(self._replay)
        self.chances = compiled(self._chances)

    def natural(self, latent: Any) -> Numbers:
        declared = self.file.parameters.items()
        return {
            name: parameter.natural(row, jnp.exp, jax.nn.sigmoid)
            for (name, parameter), row in zip(declared, latent, strict=True)
        }

    def blank(self, slots: int) -> Memory:
        file = self.file
        shape = (slots,) if file.shared_values else ()
        values = {name: jnp.zeros(shape if name in file.cue_values else ()) for name in file.values}
        return Memory(values, dict.fromkeys(file.in_learning, values))

    def step(
        self, p: Numbers, values: Numbers, cell: Numbers, luck: Any = None
    ) -> tuple[Any, Any, Numbers]:
        """The chance of go, the choice, and the values after it. With `luck` it chooses itself."""
        file = self.file
        trial = {name: cell[name].astype(float) for name in BEFORE_CHOICE}
        v, here = {}, {}
        for name, start in file.start(p, trial).items():
            held = values[name]
            if held.shape:
                here[name] = jnp.arange(len(held)) == cell["slot"]
                held = jnp.where(here[name], held, 0).sum()
            v[name] = jnp.where(
                cell["first" if name in file.cue_values else "opening"], start, held
            )
        chance = file.chance(p, v, trial)
        go = cell["go"] if luck is None else jnp.where(cell["counted"], luck < chance, cell["go"])
        outcome = jnp.where(go, cell["outcome_if_go"], cell["outcome_if_no_go"])
        after = {"go": go, "outcome": outcome, "better": go == cell["go_pays"]}
        v = file.updated(p, v, trial | {name: each.astype(float) for name, each in after.items()})
        return chance, go, v | {name: jnp.where(here[name], v[name], values[name]) for name in here}

    def step_with_slopes(
        self, p: Numbers, memory: Memory, cell: Numbers
    ) -> tuple[Any, Numbers, Memory]:
        """The chance of go, its slope by each parameter, and the memory after the trial."""
        slopes, carried = {}, {}
        for name in p:

            def moved(value: Any, values: Numbers = memory.values, name: str = name) -> Any:
                chance, _, after = self.step(p | {name: value}, values, cell)
                return chance, after

            at: list[Any] = [p[name]]
            by: list[Any] = [jnp.ones_like(p[name])]
            if name in memory.slopes:
                at, by = [*at, memory.values], [*by, memory.slopes[name]]
            (chance, values), (slopes[name], carried[name]) = jax.jvp(moved, at, by)
        return chance, slopes, Memory(values, {name: carried[name] for name in memory.slopes})

    def _run(self, slots: int, p: Numbers, cells: Numbers) -> tuple[Any, Numbers]:
        def add(sums: Any, cell: Numbers) -> tuple[Any, None]:
            memory, product, rescued, gradient = sums
            chance, slopes, memory = self.step_with_slopes(p, memory, cell)
            go, counted = cell["go"], cell["counted"]
            chosen = jnp.where(go, chance, 1 - chance)
            weight = jnp.where(go, 1, -1) / chosen
            gradient = {n: gradient[n] + jnp.where(counted, weight * slopes[n], 0) for n in p}
            # Chances are multiplied, as logs are slow, and the product is kept from underflow.
            small = product < _TINY
            product *= jnp.where(small, 1 / _TINY, 1) * jnp.where(counted, jnp.abs(chosen), 1)
            rescued += jnp.where(counted & outside(chance), -jnp.inf, small)
            return (memory, product, rescued, gradient), None

        zero = jnp.zeros(())
        first = self.blank(slots), zero + 1, zero, dict.fromkeys(p, zero)
        _, product, rescued, gradient = jax.lax.scan(add, first, cells)[0]
        total = jnp.log(product) + rescued * math.log(_TINY)
        return jnp.where(rescued < 0, jnp.inf, total), gradient

    def _likelihood(self, slots: int, latent: Any, cells: Numbers) -> Any:
        """From latent[parameter, owner], the gradient, and in a last row each log likelihood.

        That is +inf for an owner who had a chance outside 0 to 1.
        """
        # As a loop, whose single turn XLA can't foresee, all of it runs in the calling thread.
        once, padded = cells["opening"][0].any().astype(int), jnp.pad(latent, ((0, 1), (0, 0)))
        return jax.lax.fori_loop(0, once, lambda _, at: self._sums(slots, at[:-1], cells), padded)

    def _sums(self, slots: int, latent: Any, cells: Numbers) -> Any:
        p, steepness = jax.jvp(self.natural, [latent], [jnp.ones_like(latent)])
        totals, gradient = _side_by_side(partial(self._run, slots), p, cells)
        rows = [gradient[name].sum(axis=0) * steepness[name] for name in self.file.parameters]
        total = jnp.where((totals == jnp.inf).any(axis=0), jnp.inf, totals.sum(axis=0))
        return jnp.stack([*rows, total])

    def _played(self, slots: int, p: Numbers, cells: Numbers, luck: Any = None) -> tuple[Any, Any]:
        def play(values: Numbers, now: Any) -> tuple[Numbers, Any]:
            chance, go, values = self.step(p, values, *now)
            return values, (chance, go)

        chances, choices = jax.lax.scan(play, self.blank(slots).values, (cells, luck))[1]
        return chances, choices

    def _chances(self, slots: int, latent: Any, cells: Numbers) -> Any:
        """Of go, as [step, run, owner], from latent[parameter, owner]."""
        return _side_by_side(partial(self._played, slots), self.natural(latent), cells)[0]

    def _replay(self, slots: int, latent: Any, cells: Numbers, luck: Any) -> tuple[Any, Any]:
        """One owner's cells[step, run] under latent[parameter, draw], as [step, run, draw].

        That is the chance of the recorded choice or, with `luck`, the learner's own. Beside it is
        whether each draw gave any chance that is none.
        """
        by_draw = jax.vmap(partial(self._played, slots), (0, None, 1), 1)
        chances, choices = jax.vmap(by_draw, (None, 1, 1), 1)(self.natural(latent), cells, luck)
        wrong = (cells["counted"][..., None] & unusable(chances)).any(axis=(0, 1))
        if luck is not None:
            return choices.astype(jnp.float32), wrong
        chosen = jnp.where(cells["go"][..., None], chances, 1 - chances)
        return jnp.clip(chosen, 1e-30, 1).astype(jnp.float32), wrong


def outside(chance: Any) -> Any:
    return abs(chance - 0.5) > 0.5 + ROUNDING


def unusable(chance: Any) -> Any:
    return outside(chance) | (chance != chance)


def _side_by_side(run: Callable[[Numbers, Numbers], Any], p: Numbers, cells: Numbers) -> Any:
    """`run` on every run of a grid, in one long row. Its results end in [run, owner]."""
    steps, runs, owners = cells["go"].shape
    flat = {name: each.reshape(steps, -1) for name, each in cells.items()}
    results = jax.vmap(run, (0, 1), -1)({name: jnp.tile(p[name], runs) for name in p}, flat)
    return jax.tree.map(lambda each: each.reshape(*each.shape[:-1], runs, owners), results)
