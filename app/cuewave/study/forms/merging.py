"""Two people, or two tabs, changed the same version. Both changes are kept where they can be."""

from collections.abc import Callable
from typing import Any

from cuewave.study.problems import Place
from cuewave.study.toml_edits import Named, Rows, rows_of, same

Clashes = list[tuple[Place, Any]]
"""Each place in my tables that was changed otherwise meanwhile, and what it holds now."""


def merged(base: Any, mine: Any, latest: Any, clashes: Clashes, place: Place = ()) -> Any:
    """None stands for a key that is not there. Where the two clash, mine is taken."""
    if same(mine, base) or same(mine, latest):
        return latest
    # Two new parts of one name are rivals, but two new `[recruitment]` tables are the same one.
    if isinstance(mine, dict) and isinstance(latest, dict) and (base or len(place) == 1):
        base = base or {}
        if isinstance(mine, Named) and list(mine) != list(base) and _is_reordered(base, latest):
            clashes.append((place, latest))
        keys = _by_key(base, mine, latest, clashes, lambda key: (*place, key))
        return Named(keys, mine.renamed) if isinstance(mine, Named) else keys
    # This comes after tables, as it overlooks the order of their keys.
    if same(latest, base):
        return mine
    if isinstance(mine, Rows) and all(isinstance(row, dict) for row in (*mine, *(latest or ()))):
        return _by_row(base or [], mine, latest or [], clashes, place)
    clashes.append((place, latest))
    return mine


def _is_reordered(base: dict[Any, Any], later: dict[Any, Any]) -> bool:
    return [key for key in base if key in later] != [key for key in later if key in base]


def _by_key(
    base: dict[Any, Any],
    mine: dict[Any, Any],
    latest: dict[Any, Any],
    clashes: Clashes,
    place_of: Callable[[Any], Place],
) -> dict[Any, Any]:
    kept_the_order = [key for key in base if key in mine] == list(mine)[: len(base.keys() & mine)]
    is_renamed = isinstance(mine, Named) and any(new != old for new, old in mine.renamed.items())
    order = latest | mine if kept_the_order and not is_renamed else mine | latest
    values = (merged(base.get(k), mine.get(k), latest.get(k), clashes, place_of(k)) for k in order)
    return {key: value for key, value in zip(order, values, strict=True) if value is not None}


def _by_row(base: list[Any], mine: Rows, latest: list[Any], clashes: Clashes, place: Place) -> Rows:
    """A later row is told by its name or day or, if that was changed, by its position."""

    def identity(row: dict[str, Any]) -> str:
        return str([row.get(key) for key in ("name", "set", "day", "filter_id")])

    unclaimed = {identity(row): n for n, row in enumerate(base)}
    found = [unclaimed.pop(identity(row), None) for row in latest]
    theirs: dict[object, int] = {}
    for n, origin in enumerate(found):
        in_its_place = n if n not in found and len(latest) == len(base) else f"their {n}"
        theirs[in_its_place if origin is None else origin] = n
    ours = {f"my {n}" if at is None else at: n for n, (at, _) in enumerate(rows_of(mine))}
    rows = _by_key(
        dict(enumerate(base)),
        {key: mine[n] for key, n in ours.items()},
        {key: latest[n] for key, n in theirs.items()},
        clashes,
        lambda key: (*place, ours[key]) if key in ours else place,
    )
    return Rows((theirs.get(key), row) for key, row in rows.items())
