"""The 27-item Monetary Choice Questionnaire (Kirby, Petry & Bickel 1999) and its scoring."""

from collections.abc import Sequence
from math import sqrt
from statistics import geometric_mean
from typing import NamedTuple


class Item(NamedTuple):
    number: int
    immediate: int
    delayed: int
    delay_days: int

    @property
    def k(self) -> float:
        """The hyperbolic discount rate at which the two amounts are worth the same."""
        return (self.delayed / self.immediate - 1) / self.delay_days


MAGNITUDES = ("small", "medium", "large")

# A row for each rank of k and a column for each magnitude. The published scorer reads the items
# in this order, which is not quite the order of their exact k.
BY_RANK = (
    *(Item(13, 34, 35, 186), Item(1, 54, 55, 117), Item(9, 78, 80, 162)),
    *(Item(20, 28, 30, 179), Item(6, 47, 50, 160), Item(17, 80, 85, 157)),
    *(Item(26, 22, 25, 136), Item(24, 54, 60, 111), Item(12, 67, 75, 119)),
    *(Item(22, 25, 30, 80), Item(16, 49, 60, 89), Item(15, 69, 85, 91)),
    *(Item(3, 19, 25, 53), Item(10, 40, 55, 62), Item(2, 55, 75, 61)),
    *(Item(18, 24, 35, 29), Item(21, 34, 50, 30), Item(25, 54, 80, 30)),
    *(Item(5, 14, 25, 19), Item(14, 27, 50, 21), Item(23, 41, 75, 20)),
    *(Item(7, 15, 35, 13), Item(8, 25, 60, 14), Item(19, 33, 80, 14)),
    *(Item(11, 11, 30, 7), Item(27, 20, 55, 7), Item(4, 31, 85, 7)),
)
ITEMS = tuple(sorted(BY_RANK))
"""In the order shown."""

_HIGHEST_K = 0.25


def score(waited: Sequence[bool]) -> dict[str, float]:
    """`waited` says, in the order shown, whether each delayed amount was chosen."""
    scores = {"delayed_share": sum(waited) / len(ITEMS)}
    scores["k"], scores["consistency"] = _best_switch(BY_RANK, waited, _HIGHEST_K)
    for column, magnitude in enumerate(MAGNITUDES):
        items = BY_RANK[column :: len(MAGNITUDES)]
        scores[f"k_{magnitude}"], scores[f"consistency_{magnitude}"] = _best_switch(
            items, waited, items[-1].k
        )
    scores["k_geomean"] = geometric_mean([scores[f"k_{magnitude}"] for magnitude in MAGNITUDES])
    return scores


def _best_switch(
    items: Sequence[Item], waited: Sequence[bool], k_beyond: float
) -> tuple[float, float]:
    """The k of the switch from today to later that fits most answers, and the share it fits."""
    waits = [waited[item.number - 1] for item in items]
    fits = [waits[:cut].count(False) + waits[cut:].count(True) for cut in range(len(items) + 1)]
    rates = [items[0].k, *(item.k for item in items), k_beyond]
    best = max(fits)
    tied = [sqrt(rates[cut] * rates[cut + 1]) for cut, fit in enumerate(fits) if fit == best]
    return geometric_mean(tied), best / len(items)
