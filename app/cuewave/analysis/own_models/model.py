"""A model file, as a model that the hierarchy can fit."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import jax
import numpy as np

from cuewave.analysis.own_models.faults import fault_of
from cuewave.analysis.own_models.grid import Grid
from cuewave.analysis.own_models.mistakes import Source
from cuewave.analysis.own_models.model_file import ModelFile, read_source
from cuewave.analysis.own_models.runs import Learner, configure, unusable
from cuewave.analysis.robot_fit.compiling import Doubles, Singles
from cuewave.analysis.robot_fit.interface import Density, Model, Parameter, Values, latent_of
from cuewave.analysis.robot_fit.lanes import Lanes

_PROBES = 20
_PROBED_SDS = 2


@dataclass(frozen=True)
class OwnModel(Model):
    source: Source = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads the same text again."""
        return _model_of, (self.source, self.name)

    @property
    def files(self) -> dict[str, str]:
        return {f"model-{self.name.removesuffix('.py')}.py": self.source.text}

    def likelihood(self, lanes: Lanes) -> Density:
        learner = _learner(self.source)
        grid = Grid.of(lanes.trials, "unit", lanes.units, bool(learner.file.shared_values))
        cells = jax.device_put(grid.cells, jax.devices("cpu")[0])

        def refuse_any(wrong: Any, latent: Doubles) -> None:
            for unit in np.flatnonzero(wrong)[:1]:
                with jax.enable_x64(True):
                    raise fault_of(learner, lanes.trials, grid, int(unit), latent[:, unit])

        def evaluate(latent: Doubles) -> Doubles:
            with jax.enable_x64(True):
                return np.asarray(learner.likelihood(grid.slots, latent, cells))

        def density(latent: Doubles) -> tuple[float, Doubles]:
            result = evaluate(latent)
            total = float(result[-1].sum())
            # A wild step can overflow in a sound model, and is rejected. It can't leave 0 to 1.
            if not total < np.inf:
                refuse_any(result[-1] == np.inf, latent)
            return total, result[:-1]

        typical, *others = self._probes(lanes.units)
        refuse_any(~np.isfinite(evaluate(typical)).all(axis=0), typical)
        for latent in others:
            with jax.enable_x64(True):
                chances = np.asarray(learner.chances(grid.slots, latent, cells))
            refuse_any((unusable(chances) & grid.cells["counted"]).any(axis=(0, 1)), latent)
        return density

    def _probes(self, units: int) -> list[Doubles]:
        """Latent values to try before sampling: typical ones, then some from across the priors."""
        rng, shape = np.random.default_rng(0), (len(self.declared), units)
        centre, sd = np.array([each.mean for each in self.declared], dtype=float).T[..., None]
        typical = np.array([[each.start] for each in self.declared], dtype=float)
        wide = centre + sd * rng.uniform(-_PROBED_SDS, _PROBED_SDS, (_PROBES, *shape))
        return [typical + np.minimum(sd, 1) * rng.uniform(-0.1, 0.1, shape), *wide]

    def replayed(
        self, lanes: Lanes, latent: Values, rng: np.random.Generator | None = None
    ) -> Iterator[Singles]:
        learner, trials = _learner(self.source), lanes.trials
        shared = bool(learner.file.shared_values)
        column = "unit" if shared else "lane"
        grid = Grid.of(trials, column, int(trials[column].max()) + 1, shared)
        units, seed = trials["unit"].to_numpy(), int(rng.integers(2**63)) if rng else 0
        for rows in np.split(np.arange(len(trials)), np.flatnonzero(np.diff(trials["lane"])) + 1):
            steps, runs, (owner, *_) = grid.places[:, rows]
            cells = {name: each[..., owner] for name, each in grid.cells.items()}
            draws, luck = latent[units[rows[0]]].astype(float), None
            if rng:
                # With shared values, a person's lanes are parts of one play, so have one luck.
                shape = (*cells["go"].shape, draws.shape[1])
                luck = np.random.default_rng([seed, owner]).random(shape, dtype=np.float32)
            with jax.enable_x64(True):
                played, wrong = learner.replay(grid.slots, draws, cells, luck)
                for draw in np.flatnonzero(wrong)[:1]:
                    own_luck = None if luck is None else luck[..., draw]
                    raise fault_of(learner, trials, grid, owner, draws[:, draw], own_luck)
            yield np.asarray(played)[steps, runs]


def load_model(path: Path | str, name: str | None = None) -> OwnModel:
    """Runs the file, and refuses a mistake in it at its line. The model takes the file's name."""
    path = Path(path).expanduser()
    return _model_of(read_source(path), name or path.stem)


def _model_of(source: Source, name: str) -> OwnModel:
    declared = tuple(
        Parameter(
            label,
            each.natural,
            mean=(each.mean.mean, each.mean.sd),
            sigma=(each.spread.degrees, each.spread.scale),
            start=each.mean.mean if each.typical is None else latent_of(each.natural, each.typical),
            meaning=each.meaning,
        )
        for label, each in _learner(source).file.parameters.items()
    )
    model = OwnModel(name, declared, source)
    for clash in model.contrasts.keys() & set(model.parameters):
        cause = f"{clash} is worked out for you, as {' less '.join(model.contrasts[clash])}."
        raise source.refusal(source.line_of("parameters", clash), f"{cause} Take another name.")
    return model


@lru_cache(maxsize=16)
def _learner(source: Source) -> Learner:
    """Kept, so that fits of the same size are compiled once."""
    configure()
    return Learner(ModelFile(source))
