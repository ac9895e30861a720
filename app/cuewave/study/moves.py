"""Which texts of a list have moved to another place, even if they were reworded a little."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from unicodedata import normalize

_RECOGNISABLE = 0.55
"""How alike two texts must be for one to count as the other, reworded."""


def moves(
    old: Sequence[str], new: Sequence[str], changed: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """A text has moved if it is more like another place's old text than its own place's, and no
    less like it than what stands there now. So "hpapy" may become "happy" beside "unhappy"."""
    before, after = [_features(text) for text in old], [_features(text) for text in new]
    kept = [_likeness(*pair) for pair in zip_longest(before, after, fillvalue=set[str]())]
    for now in changed if old else ():
        likeness, was = max((_likeness(each, after[now]), n) for n, each in enumerate(before))
        if likeness > kept[now] and likeness >= max(kept[was], _RECOGNISABLE):
            yield was, now


def _features(text: str) -> set[str]:
    """Its pairs of neighbouring letters, and the whole of it."""
    plain = f" {' '.join(normalize('NFKC', text).casefold().split())} "
    return {plain, *map("".join, pairwise(plain))}


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
