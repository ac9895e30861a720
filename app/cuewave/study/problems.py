"""Something wrong with a study file, and where."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import shorten

from cuewave.errors import Refusal

Place = tuple[str | int, ...]
MOST_PROBLEMS = 200

_HEADER = re.compile(r"\s*+(\[\[?)([\w.\"\- ]{1,500}+)\]\]?\s*+(#.*)?$")
_KEY = re.compile(r"\s*+([\w.\"\- ]{1,500}+)=")
_QUOTED_KEY = re.compile(r"""\s*+("(?:[^"\\]|\\.)*+"|'[^']*+')\s*+=""")


@dataclass(frozen=True)
class Problem:
    place: Place
    message: str
    line: int | None = None

    @property
    def where(self) -> str:
        """Such as `waves[2].day`, counting from 1 as a reader would."""
        if self.place[:1] == ("sentences",) and self.place[1:]:
            return f'sentences."{shorten(str(self.place[1]), 50, placeholder="…")}"'
        steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in self.place)
        return "".join(steps).lstrip(".")

    def __str__(self) -> str:
        prefix = ", ".join(filter(None, (f"line {self.line}" if self.line else "", self.where)))
        return f"{prefix}: {self.message}" if prefix else self.message


class StudyRefusal(Refusal):
    def __init__(self, heading: str, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join([heading, *(f"- {problem}" for problem in problems)]))
        self.heading, self.problems = heading, problems

    def __reduce__(self) -> tuple[object, ...]:
        """So that it can come back from a child process."""
        return type(self), (self.heading, self.problems)


def with_lines(problems: Sequence[Problem], text: str) -> list[Problem]:
    """Points each problem at the line of its key or, failing that, of the table around it."""
    found = list(places(text))
    # A table may have no heading of its own, as `part` has none in [part.mood].
    lines = {place[:n]: line for place, line in reversed(found) for n in range(1, len(place))}
    lines |= dict(found)

    def line_of(place: Place) -> int | None:
        around = (place[:length] for length in range(len(place), 0, -1))
        return next((lines[known] for known in around if known in lines), None)

    return [replace(problem, line=line_of(problem.place)) for problem in problems]


def places(text: str) -> Iterator[tuple[Place, int]]:
    """Each heading and key, with its line."""
    table: Place = ()
    array_lengths: Counter[Place] = Counter()
    in_long_string = False
    for number, line in enumerate(text.split("\n"), 1):
        if in_long_string:
            pass
        elif header := _HEADER.match(line):
            table = ()
            *outer, last = _dotted(header[2])
            for step in outer:
                table += (step,)
                if table in array_lengths:
                    table += (array_lengths[table] - 1,)
            table += (last,)
            if header[1] == "[[":
                array_lengths[table] += 1
                table += (array_lengths[table] - 1,)
            yield table, number
        elif table == ("sentences",) and (quoted := _QUOTED_KEY.match(line)):
            with suppress(tomllib.TOMLDecodeError):
                yield (*table, *tomllib.loads(f"{quoted[1]} = 0")), number
        elif key := _KEY.match(line):
            yield (*table, *_dotted(key[1])), number
        in_long_string ^= (line.count('"""') + line.count("'''")) % 2 == 1


def _dotted(key: str) -> list[str]:
    return [step.strip(' "') for step in key.split(".")]
