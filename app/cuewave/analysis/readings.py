"""What a reading may claim from an estimate, decided in one place for every report."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from cuewave.analysis.page import bracketed, listed

LEVEL = 0.05
ACCEPTABLE = 0.7
"""The customary level for a reliability, or for an estimate's correlation with the truth."""
INCONCLUSIVE = "That is inconclusive: it could be chance, but does not rule an effect out."
CORRECTED = "p < 0.05 after Holm’s correction for their number"
# With fewer people, a bootstrap interval of a correlation is much too narrow.
_FEWEST_TO_CORRELATE = 10


class Estimate(Protocol):
    """A dict or a table's row, with `lower` and `upper`, and perhaps `p`."""

    def __getitem__(self, name: str, /) -> Any: ...
    def __contains__(self, name: str, /) -> bool: ...


def side(found: Estimate, level: float = 0) -> int:
    """1 if it is clearly above `level`, -1 if clearly below, and 0 if the data can't say."""
    if "p" in found and not found["p"] < LEVEL:
        return 0
    if "rho" in found and found["n"] < _FEWEST_TO_CORRELATE:
        return 0
    return int(found["lower"] > level) - int(found["upper"] < level)


def verdict(found: Estimate, above: str, below: str) -> str:
    """The sentence for the side of 0 that it is on."""
    return {1: above, -1: below, 0: INCONCLUSIVE}[side(found)]


def written(found: Estimate, middle: str, digits: int = 2, scale: float = 1, unit: str = "") -> str:
    """As 1.7 [0.3, 3.1] points (p = 0.020)."""
    words = [bracketed([scale * found[name] for name in (middle, "lower", "upper")], digits), unit]
    if "p" in found:
        test = "p < 0.001" if found["p"] < 0.001 else f"p = {found['p']:.3f}"
        words.append("(not testable)" if pd.isna(found["p"]) else f"({test})")
    return " ".join(filter(None, words))


def clear_of_chance(p: "pd.Series[float]") -> "pd.Series[bool]":
    """Holm's procedure, so that a list of findings names a false one in at most 5% of samples."""
    ordered = p.dropna().sort_values()
    passed = (ordered * np.arange(len(ordered), 0, -1) < LEVEL).cummin()
    return passed.reindex(p.index, fill_value=False).astype(bool)


def findings(what: str, p: "pd.Series[float]") -> str:
    """`p` is indexed by the names of the things tested."""
    clear = clear_of_chance(p)
    sentence = f"{what} ({CORRECTED}): {listed(p.index[clear])}."
    if not clear.any():
        return f"{sentence} That is inconclusive, and does not rule an effect out."
    return sentence if clear.all() else f"{sentence} For the rest, the data are inconclusive."


def standing_against(level: float, estimates: pd.DataFrame) -> str:
    """Sorts the names in the index by their intervals. One with several rows must clear `level`
    in all of them."""
    sides = pd.Series([side(row, level) for _, row in estimates.iterrows()], estimates.index)
    worst = sides.groupby(level=0, sort=False).min()
    somewhere = " at least once" if estimates.index.has_duplicates else ""
    groups = {1: "Clearly above it", -1: f"Clearly below it{somewhere}", 0: "Inconclusive"}
    return " ".join(
        f"{words}: {listed(worst.index[worst == which])}."
        for which, words in groups.items()
        if (worst == which).any()
    )
