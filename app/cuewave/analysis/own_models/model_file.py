"""Reads a model file, and calls its functions for one person on one trial."""

import inspect
import keyword
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import jax
import jax.numpy as jnp

from cuewave.analysis.own_models.mistakes import NO_MEMORY, Mistake, Source, suggestion
from cuewave.analysis.own_models.parameters import Parameter, is_number
from cuewave.errors import NotFound, Refusal

Numbers = dict[str, Any]
BEFORE_CHOICE = ("win", "number", "block", "showing", "gap")
AFTER_CHOICE = ("go", "outcome", "better")
CHANCE, UPDATE = "chance_of_go", "update"
MAX_BYTES, MAX_NAMES = 100_000, 30
_PARTS = ("parameters", "cue_values", "shared_values", CHANCE, UPDATE)
# Columns of the tables and axes of the draws, which stand beside parameters.
_TAKEN = ("subject", "session", "model", "parameter", "chain", "draw", "half", "sigma", "effect")


def read_source(path: Path) -> Source:
    if not path.is_file():
        raise NotFound(f"There is no model file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(f"{path} is over the limit of {MAX_BYTES // 1000} kB for a model file.")
    try:
        return Source(str(path), path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as that.") from None


@dataclass
class _Named:
    """What a model's function gets as p, v or trial, behind a `_View`."""

    kind: str
    numbers: Numbers
    fixed: str = ""
    """Why they can't be changed, if they can't."""
    hints: Mapping[str, str] = field(default_factory=dict)
    """What to say of names that belong elsewhere."""
    read: set[str] = field(default_factory=set)

    def check(self, name: str) -> None:
        if name not in self.numbers:
            known = ", ".join(self.numbers) or "none"
            unknown = f"There is no {self.kind} called {name}.{suggestion(name, self.numbers)}"
            raise Mistake(self.hints.get(name, f"{unknown} There are: {known}."))


class _View:
    def __init__(self, named: _Named) -> None:
        self.__dict__["_named"] = named

    def __getattr__(self, name: str) -> Any:
        named: _Named = self.__dict__["_named"]
        if name.startswith("__"):
            raise AttributeError(name)
        named.check(name)
        named.read.add(name)
        return named.numbers[name]

    def __setattr__(self, name: str, value: object) -> None:
        if self._named.fixed:
            raise Mistake(self._named.fixed)
        self._named.check(name)
        self._named.numbers[name] = _one_number(value, f"The new value of {name}")

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __iter__(self) -> NoReturn:
        raise Mistake("Take parameters and values one at a time by name, as in p.rate or v.go.")


def _one_number(value: object, what: str) -> jax.Array:
    if isinstance(value, jax.Array | int | float) or is_number(value):
        number = jnp.asarray(value, dtype=float)
        if not number.shape:
            return number
    found = "nothing" if value is None else "text" if isinstance(value, str) else "something else"
    several = isinstance(value, tuple | list) or bool(getattr(value, "shape", None))
    raise Mistake(f"{what} must be one number, but is {'several' if several else found}.")


class ModelFile:
    def __init__(self, source: Source) -> None:
        self.source = source
        source.check_silent_mistakes()
        self._defined: dict[str, Any] = {"__name__": "model_file", "__file__": source.path}
        with source.blamed():
            exec(compile(source.tree, source.path, "exec"), self._defined)
        self.parameters: dict[str, Parameter] = self._listed("parameters")
        self.cue_values = self._listed("cue_values")
        self.shared_values = self._listed("shared_values")
        self.values = self.cue_values | self.shared_values
        self._check_declarations()
        self.in_learning: set[str] = set()
        """The parameters on which the values depend."""
        self._used: set[str] = set()
        self._check_functions()

    def start(self, p: Numbers, trial: Numbers) -> Numbers:
        """The values before anything is learned."""
        values = {}
        for name, start in self.values.items():
            part = "cue_values" if name in self.cue_values else "shared_values"
            with self.source.blamed(self.source.line_of(part, name)):
                if callable(start):
                    start = start(self._p(p, self.in_learning), self._trial(trial, BEFORE_CHOICE))
                values[name] = _one_number(start, f"The start of {name}")
        return values

    def chance(self, p: Numbers, v: Numbers, trial: Numbers) -> jax.Array:
        values = self._v(v, f"Only {UPDATE} may change a value. Use a plain variable here.")
        views = self._p(p, self._used), _View(values), self._trial(trial, BEFORE_CHOICE)
        with self.source.blamed(self.source.return_of(CHANCE)):
            return _one_number(self._defined[CHANCE](*views), f"What {CHANCE} returns")

    def updated(self, p: Numbers, v: Numbers, trial: Numbers) -> Numbers:
        if UPDATE not in self._defined:
            return v
        values, whole = self._v(v), self._trial(trial, BEFORE_CHOICE + AFTER_CHOICE)
        view = _View(values)
        with self.source.blamed(self.source.return_of(UPDATE)):
            returned = self._defined[UPDATE](self._p(p, self.in_learning), view, whole)
            unchanged = all(values.numbers[name] is v[name] for name in v)
            if unchanged or not (returned is None or returned is view):
                raise Mistake(
                    f"{UPDATE} must change the values itself, as in v.go = v.go + change. "
                    "It returns nothing."
                )
        return values.numbers

    def _p(self, p: Numbers, read: set[str]) -> _View:
        hints = {name: f"{name} is a value, so write v.{name}." for name in self.values}
        fixed = "A parameter stays the same through a session. Use a plain variable, or a value."
        return _View(_Named("parameter", p, fixed, hints, read))

    def _v(self, v: Numbers, fixed: str = "") -> _Named:
        hints = {name: f"{name} is a parameter, so write p.{name}." for name in self.parameters}
        return _Named("value", dict(v), fixed, hints)

    def _trial(self, trial: Numbers, known: tuple[str, ...]) -> _View:
        hints = {
            name: f"trial.{name} is not known until the choice is made, so it can't be used to "
            f"predict that choice. To use an earlier trial's, keep it in a value in {UPDATE}."
            for name in AFTER_CHOICE
        }
        if "go" not in known:
            hints["choice"] = hints["go"].replace("trial.go", "The choice")
        numbers = {name: trial[name] for name in known}
        return _View(_Named("fact about the trial", numbers, "A trial can't be changed.", hints))

    def _refuse(self, part: str, key: object, cause: str) -> NoReturn:
        raise self.source.refusal(self.source.line_of(part, key), cause)

    def _require(self, part: str, example: str) -> None:
        if part not in self._defined:
            others = [name for name in self._defined if name not in (*_PARTS, "Parameter")]
            close = next((name for name in others if suggestion(name, [part])), "")
            rename = f" Is {close} meant to be that?" if close else ""
            self._refuse(close, None, f"The model needs {example}.{rename}")

    def _listed(self, part: str) -> dict[str, Any]:
        listed = self._defined.get(part, {})
        if not isinstance(listed, dict) or len(listed) > MAX_NAMES:
            cause = f'{part} must be a dictionary of up to {MAX_NAMES} names: {{"name": ...}}.'
            self._refuse(part, None, cause)
        for name in listed:
            plain = isinstance(name, str) and name.isidentifier() and not name.startswith("_")
            if not plain or keyword.iskeyword(name):
                self._refuse(
                    part,
                    name,
                    f"{name!r} can't be a name. Use letters, digits and _, begin with a letter, "
                    "and avoid Python's own words, such as lambda.",
                )
        return listed

    def _check_declarations(self) -> None:
        self._require("parameters", 'its parameters, as in parameters = {"rate": Parameter(0, 1)}')
        self._require(CHANCE, f"a function {CHANCE}(p, v, trial)")
        if not self.parameters:
            self._refuse("parameters", None, "The model needs at least one parameter.")
        for name, parameter in self.parameters.items():
            if not isinstance(parameter, Parameter):
                self._refuse("parameters", name, f"{name} must be declared as in Parameter(0, 1).")
            if name in _TAKEN or name.endswith(("_subject", "_difference", "_common")):
                self._refuse("parameters", name, f"The results use the name {name}. Take another.")
        for name in self.cue_values.keys() & self.shared_values.keys():
            self._refuse("shared_values", name, f"{name} is in cue_values too. Keep one.")
        if self.values:
            self._require(UPDATE, f"a function {UPDATE}(p, v, trial), which changes its values")
        elif UPDATE in self._defined:
            self._require("cue_values", 'the values that it learns, as in cue_values = {"go": 0}')
        for name in (name for name in (CHANCE, UPDATE) if name in self._defined):
            if not _takes_three(self._defined[name]):
                self._refuse(name, None, f"This must begin: def {name}(p, v, trial):")

    def _check_functions(self) -> None:
        """JAX runs each function once, and keeps the sums that it did. They must be the same."""
        names = self.parameters, self.values, BEFORE_CHOICE + AFTER_CHOICE
        p, v, trial = (dict.fromkeys(each, 0.5) for each in names)
        calls: dict[str, Callable[..., Any]] = {
            "cue_values": lambda p, _, trial: self.start(p, trial),
            CHANCE: self.chance,
            UPDATE: self.updated,
        }
        seen: dict[str, str] = {}
        for name, call in [*calls.items()] * 2:
            with jax.enable_x64(True), self.source.blamed(self.source.line_of(name)):
                # A new function each time, or JAX would answer from its cache.
                sums = str(jax.make_jaxpr(lambda *given, call=call: call(*given))(p, v, trial))
                if seen.setdefault(name, sums) != sums:
                    raise Mistake(f"This gives another answer each time. {NO_MEMORY}")
        for name in self.parameters:
            if name not in self._used | self.in_learning:
                cause = f"p.{name} is never used, so the data could say nothing about it."
                self._refuse("parameters", name, cause)


def _takes_three(function: Any) -> bool:
    try:
        inspect.signature(function).bind(1, 2, 3)
    except (TypeError, ValueError):
        return False
    return True
