"""Which symbols a person meets in which run of the task, so that none comes twice."""

from math import ceil
from string import ascii_uppercase
from typing import Literal, NamedTuple

from cuewave.parts.base import Context

Symbols = Literal["abstract", "pictures"]

SET_SIZE = 24
# A person's order is drawn from these lists, so adding to one would deal the symbols anew.
SETS: dict[Symbols, tuple[str, ...]] = {
    "abstract": tuple(f"abstract{number:02}" for number in range(1, 25)),
    "pictures": ("set1", "set2", "set3", "set4"),
}


class Symbol(NamedTuple):
    rune_set: str
    rune: str


class Supply(NamedTuple):
    """Small runs take a set each, and then go round again for its next share. Large runs take
    several whole sets. So a later run that is larger still meets nothing of the earlier ones."""

    symbols: Symbols
    per_run: int

    @property
    def runs(self) -> int:
        """How many there are unseen symbols for."""
        return len(SETS[self.symbols]) // self._sets_per_run * self._shares_per_set

    @property
    def _sets_per_run(self) -> int:
        return ceil(self.per_run / SET_SIZE)

    @property
    def _shares_per_set(self) -> int:
        return max(SET_SIZE // self.per_run, 1)

    def for_run(self, context: Context) -> list[Symbol]:
        sets = SETS[self.symbols]
        order = context.lasting_random("robot symbols").sample(sets, len(sets))
        share, turn = divmod(context.earlier_runs % self.runs, len(sets) // self._sets_per_run)
        taken = order[turn * self._sets_per_run :][: self._sets_per_run]
        symbols = [Symbol(name, rune) for name in taken for rune in ascii_uppercase[:SET_SIZE]]
        return symbols[share * self.per_run :][: self.per_run]
