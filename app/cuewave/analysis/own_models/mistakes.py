"""What went wrong in a model file, at its line and in plain words."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from traceback import walk_tb

from jax import errors

from cuewave.errors import Refusal

FUNCTIONS = ("exp", "log", "logistic", "maximum", "minimum", "sqrt", "tanh", "where")
_DECLARATIONS = ("Parameter", "Normal", "HalfNormal", "HalfCauchy", "HalfT")
_PACKAGE = "cuewave.analysis.own_models"
_PICKING = re.compile("unhashable type|converted to a scalar index")
NO_MEMORY = (
    "A model can't draw random numbers, or remember anything in a variable of its own. "
    "Keep what it remembers in cue_values or shared_values."
)


class Mistake(Exception):
    """Raised under a line of the model file, which `Source.blamed` then finds."""


@dataclass(frozen=True)
class Source:
    path: str
    text: str

    @cached_property
    def tree(self) -> ast.Module:
        try:
            compile(self.text, self.path, "exec")
        except (SyntaxError, ValueError) as error:
            cause = f"Python can't read this: {getattr(error, 'msg', error)}."
            raise self.refusal(getattr(error, "lineno", None), cause) from None
        return ast.parse(self.text)

    def refusal(self, line: int | None, cause: str) -> Refusal:
        if not line:
            return Refusal(f"{self.path}: {cause}")
        quoted = "".join(self.text.split("\n")[line - 1 : line]).strip()[:200]
        return Refusal(f"{self.path}, line {line}: {cause}\n    {quoted}".rstrip())

    @contextmanager
    def blamed(self, otherwise: int | None = None) -> Iterator[None]:
        """Whatever is raised inside is refused, at the last line of the file that ran."""
        try:
            yield
        except (Refusal, FloatingPointError):
            raise
        except (Exception, SystemExit) as error:
            raise self.refusal(self.line_in(error) or otherwise, _explained(error)) from None

    def line_in(self, error: BaseException) -> int | None:
        frames = walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.path]
        return lines[-1] if lines else None

    def line_of(self, name: str, key: object = None) -> int | None:
        """Where the file defines `name` or, if that is a dictionary, its `key`."""
        if (definition := self._definition(name)) is None:
            return None
        for node in ast.walk(definition):
            for each in node.keys if isinstance(node, ast.Dict) else ():
                if isinstance(each, ast.Constant) and each.value == key:
                    return each.lineno
        return definition.lineno

    def return_of(self, function: str) -> int | None:
        nodes = ast.walk(self._definition(function) or ast.Pass())
        lines = [node.lineno for node in nodes if isinstance(node, ast.Return)]
        return max(lines, default=self.line_of(function))

    def _definition(self, name: str) -> ast.stmt | None:
        for node in reversed(self.tree.body):
            targets = getattr(node, "targets", [getattr(node, "target", None)])
            if name in (getattr(node, "name", None), *(getattr(t, "id", None) for t in targets)):
                return node
        return None

    def check_silent_mistakes(self) -> None:
        """Those that Python would run without a word, to give another model than was meant."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Global):
                raise self.refusal(node.lineno, NO_MEMORY)
            if isinstance(node, ast.Compare) and _is_never_true(node):
                raise self.refusal(
                    node.lineno,
                    "Parameters, values and all that a trial holds are numbers, with 1 for yes and "
                    "0 for no. Compare them with a number, as in trial.win == 1.",
                )
            if isinstance(node, ast.Dict):
                keys = [key for key in node.keys if isinstance(key, ast.Constant)]
                for place, key in enumerate(keys):
                    if key.value in [earlier.value for earlier in keys[:place]]:
                        raise self.refusal(key.lineno, f"{key.value!r} is listed twice.")


def _is_never_true(comparison: ast.Compare) -> bool:
    sides = [comparison.left, *comparison.comparators]
    literals = [
        item.value
        for side in sides
        for item in getattr(side, "elts", [side])
        if isinstance(item, ast.Constant) and item.value is not None
    ]
    by_identity = any(isinstance(op, ast.Is | ast.IsNot) for op in comparison.ops)
    return any(isinstance(side, ast.Attribute) for side in sides) and any(
        by_identity or isinstance(literal, str) for literal in literals
    )


def suggestion(name: str, known: Iterable[str]) -> str:
    spelled = {each.lower(): each for each in known}
    close = get_close_matches(name.lower(), spelled, 1)
    return f" Did you mean {spelled[close[0]]}?" if close else ""


def _explained(error: BaseException) -> str:
    if isinstance(error, Mistake):
        return str(error)
    if isinstance(error, errors.TracerBoolConversionError):
        return (
            "All people are worked out at once, so Python's if, while, and, or, not, max and min "
            "can't be used on a parameter, a value or a trial. Write where(condition, this, "
            "otherwise), maximum(a, b) or minimum(a, b). For “and”, multiply the conditions."
        )
    if isinstance(error, errors.TracerIntegerConversionError) or _PICKING.search(str(error)):
        return (
            "A parameter, a value or a trial can't pick from a list or a dictionary, or set the "
            "length of a loop. Write where(condition, this, otherwise)."
        )
    if isinstance(error, errors.ConcretizationTypeError | errors.TracerArrayConversionError):
        return (
            "The functions of math and NumPy, float and int can't be used on a parameter, a value "
            f"or a trial. Import {', '.join(FUNCTIONS)} from {_PACKAGE}, or others from jax.numpy."
        )
    if isinstance(error, errors.UnexpectedTracerError):
        return NO_MEMORY
    if isinstance(error, NameError) and error.name:
        if error.name in (*FUNCTIONS, *_DECLARATIONS):
            return f"{error.name} needs importing: from {_PACKAGE} import {error.name}."
        return (
            f"Nothing is called {error.name} here. A parameter is written as p.{error.name}, and a "
            f"value as v.{error.name}.{suggestion(error.name, FUNCTIONS + _DECLARATIONS)}"
        )
    if isinstance(error, TypeError) and re.match(r"(and|or|not|xor) does not accept", str(error)):
        return (
            "&, |, ~ and ^ don't work on numbers. Write a * b for “and”, maximum(a, b) for “or”, "
            "1 - a for “not”, and a ** b for a power."
        )
    first_line = str(error).partition("\n")[0].replace(".__init__", "").rstrip(".")
    return f"Python stopped here ({type(error).__name__}: {first_line[:300]})."
