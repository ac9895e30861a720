"""Makes a study file say something else, and touches only the keys that differ.

The comment above a key or table, and the one beside it, move and go with it."""

import pickle
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar

from cuewave.errors import Refusal
from cuewave.study.problems import Place
from cuewave.study.toml_layout import Entry, Table, items_in, key_text, tables_in, value_text

Tables = dict[str, Any]
Piece = TypeVar("Piece", Entry, Table)
_UP_TO_A_KEY_IN_A_COMMENT = re.compile(r"(?s).*#\s*[\w.-]+ = [^\n]*\n")


class Rows(list[Any]):
    """A list that knows where each of its items stood before. A new one has None."""

    def __init__(self, rows: Iterable[tuple[int | None, Any]] = ()) -> None:
        pairs = list(rows)
        super().__init__(value for _, value in pairs)
        self.origins = [origin for origin, _ in pairs]


class Named(dict[str, Any]):
    """A table whose order counts. `renamed` has the earlier name under each new one."""

    def __init__(self, named: Mapping[str, Any], renamed: Mapping[str, str] = {}) -> None:
        super().__init__(named)
        self.renamed = renamed


def rows_of(items: Sequence[Any]) -> list[tuple[int | None, Any]]:
    origins = items.origins if isinstance(items, Rows) else range(len(items))
    return list(zip(origins, items, strict=True))


def same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        keys = list if isinstance(one, Named) or isinstance(other, Named) else set
        return keys(one) == keys(other) and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    one, other = (Decimal(str(n)) if isinstance(n, float) else n for n in (one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def as_tables(text: str) -> Tables:
    """The caller's own copy. One request reads the same text several times."""
    tables: Tables = pickle.loads(_parsed(text))
    return tables


@lru_cache(maxsize=8)
def _parsed(text: str) -> bytes:
    """Pickled, as that is the quickest way to copy it."""
    return pickle.dumps(tomllib.loads(text, parse_float=Decimal))


def rewritten(text: str, wanted: Tables) -> str:
    if same(old := as_tables(text), wanted):
        return text
    layout = _Layout(text.replace("\r\n", "\n").removesuffix("\n") + "\n")
    layout.change((), old, wanted)
    edited = "".join(map(str, layout.tables))
    with suppress(tomllib.TOMLDecodeError):
        if same(as_tables(edited), wanted):
            return edited
    raise Refusal(
        "This part of the study file is written in a way that a form can't change safely, so "
        "nothing was saved. Make this change under Edit the study file."
    )


def _is_within(piece: Entry | Table, place: Place) -> bool:
    return piece.place[: len(place)] == place


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _origins(old: list[Any], new: list[Any]) -> list[int | None]:
    """Unless it is known, an item is the one that it equals, or else the one it replaces."""
    if isinstance(new, Rows):
        return [each if each is not None and each < len(old) else None for each in new.origins]
    found = {n: n for n, pair in enumerate(zip(old, new, strict=False)) if same(*pair)}
    free = [n for n in range(len(old)) if n not in found]
    for n, item in enumerate(new):
        if n not in found and (equal := [was for was in free if same(old[was], item)]):
            found[n] = equal[0]
            free.remove(equal[0])
    found |= {n: n for n in free if n not in found and len(old) == len(new)}
    return [found.get(n) for n in range(len(new))]


def _revised(text: str, old: Any, new: Any, *, may_wrap: bool = True) -> str:
    """One value, with the comments inside it."""
    if same(old, new):
        return text
    if isinstance(old, list) and isinstance(new, list) and "\n" in text:
        opening, items, closing = items_in(text)
        lines = []
        for origin, item in zip(_origins(old, new), new, strict=True):
            was = Entry((), "", "", beside="") if origin is None else items[origin]
            value = _revised(
                was.value, None if origin is None else old[origin], item, may_wrap=False
            )
            lines.append(f"{was.above}  {value},{was.beside}\n")
        return f"[{opening}\n{''.join(lines)}{closing}]"
    if isinstance(old, dict) and isinstance(new, dict) and new:
        written = {item.place: item.value for item in items_in(text)[1]}
        pairs = (
            f"{key_text((key,))} = {_revised(written[key,], old[key], value, may_wrap=False)}"
            if (key,) in written
            else value_text({key: value})[2:-2]
            for key, value in new.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    # A list that its author kept on one line stays there, unless it now holds sentences.
    stays = isinstance(old, list) and isinstance(new, list) and " " not in "".join(map(str, new))
    return value_text(new, may_wrap=may_wrap and not stays)


def _sort(pieces: list[Piece], place: Place, rank: Callable[[str | int], int]) -> None:
    slots = [n for n, each in enumerate(pieces) if _is_within(each, place) and each.place != place]
    in_order = sorted((pieces[n] for n in slots), key=lambda each: rank(each.place[len(place)]))
    for slot, piece in zip(slots, in_order, strict=True):
        pieces[slot] = piece


class _Layout:
    """Pieces keep the places that they had, so what is in a row is changed before it moves."""

    def __init__(self, text: str) -> None:
        self.tables = tables_in(text)
        self.written = {entry.place: entry for table in self.tables for entry in table.entries}

    def change(self, place: Place, old: Any, new: Any) -> None:
        if same(old, new):
            return
        if new is not None and (entry := self.written.get(place)):
            entry.value = _revised(entry.value, old, new)
        elif isinstance(old, dict) and isinstance(new, dict):
            self._change_keys(place, old, new)
        elif _are_tables(old) and _are_tables(new):
            self._change_rows(place, old, new)
        else:
            if old is not None:
                self._remove(place)
            if new is not None:
                self._add(place, new)

    def _change_keys(self, place: Place, old: Tables, new: Tables) -> None:
        renamed = new.renamed if isinstance(new, Named) else {}
        was = {key: key for key in new} | {
            key: earlier
            for key, earlier in renamed.items()
            if key in new and key not in old and earlier in old and earlier not in new
        }
        for key, earlier in was.items():
            self.change((*place, earlier), old.get(earlier), new[key])
        for key in old.keys() - set(was.values()):
            self._remove((*place, key))
        if isinstance(new, Named):
            self._arrange(place, list(was.values()))
        for key, earlier in was.items():
            if key != earlier:
                self._rename((*place, earlier), key)
        if not new and not any(table.place == place for table in self.tables):
            self._add(place, {})

    def _change_rows(self, place: Place, old: list[Any], new: list[Any]) -> None:
        order = []
        for n, (origin, row) in enumerate(zip(_origins(old, new), new, strict=True)):
            order.append(len(old) + n if origin is None else origin)
            if origin is None:
                self._add_table((*place, order[-1]), row)
            else:
                self.change((*place, origin), old[origin], row)
        for gone in set(range(len(old))) - set(order):
            self._remove((*place, gone))
        self._arrange(place, order)

    def _arrange(self, place: Place, order: Sequence[str | int]) -> None:
        rank = {step: n for n, step in enumerate(order)}.__getitem__
        _sort(self.tables, place, rank)
        for table in self.tables:
            if len(table.place) <= len(place):
                _sort(table.entries, place, rank)

    def _rename(self, place: Place, name: str) -> None:
        def steps(piece: Entry | Table) -> Place:
            return (*place[:-1], name, *piece.place[len(place) :])

        for table in self.tables:
            if _is_within(table, place):
                table.header = _header(steps(table))
                continue
            for entry in table.entries:
                if _is_within(entry, place):
                    entry.key = f"{key_text(steps(entry)[len(table.place) :])} = "

    def _remove(self, place: Place) -> None:
        self.tables = [table for table in self.tables if not _is_within(table, place)]
        for table in self.tables:
            kept, loose = [], ""
            for entry in table.entries:
                if _is_within(entry, place):
                    # Settings that were turned into comments are about themselves.
                    others = _UP_TO_A_KEY_IN_A_COMMENT.match(entry.above)
                    loose += entry.gap + (others[0] if others else "")
                else:
                    entry.gap, loose = loose + entry.gap, ""
                    kept.append(entry)
            table.entries, table.below = kept, (loose if loose.strip() else "") + table.below

    def _add(self, place: Place, value: Any) -> None:
        parent = place[:-1]
        around = (table for table in self.tables if parent[: len(table.place)] == table.place)
        home = max(around, key=lambda table: len(table.place))
        siblings = [n for n, entry in enumerate(home.entries) if _is_within(entry, parent)]
        has_no_header = home.place != parent and not siblings
        among_braces = bool(parent) and any(home.entries[n].value[0] == "{" for n in siblings)
        if _are_tables(value):
            for n, row in enumerate(value):
                self._add_table((*place, n), row)
        elif isinstance(value, dict) and (
            has_no_header or _is_a_table_of_tables(value) or (len(place) <= 2 and not among_braces)
        ):
            self._add_table(place, value)
        elif has_no_header:
            self._add_table(parent, {str(place[-1]): value})
        else:
            entry = Entry(place, f"{key_text(place[len(home.place) :])} = ", value_text(value))
            home.entries.insert(siblings[-1] + 1 if siblings else 0, entry)

    def _add_table(self, place: Place, value: Tables) -> None:
        if isinstance(place[-1], int) or not _is_a_table_of_tables(value):
            kin = (place[:length] for length in range(len(place) - 1, -1, -1))
            last = (
                n
                for near in kin
                for n in reversed(range(len(self.tables)))
                if _is_within(self.tables[n], near)
            )
            table = Table(place, _header(place), gap="\n", beside="\n")
            self.tables.insert(next(last) + 1, table)
        for key, each in value.items():
            self._add((*place, key), each)


def _is_a_table_of_tables(value: Tables) -> bool:
    """Such as all the groups, which need no header of their own. A condition stays in braces."""
    return "when" not in value and _are_tables(list(value.values()))


def _header(place: Place) -> str:
    return f"[[{key_text(place)}]]" if isinstance(place[-1], int) else f"[{key_text(place)}]"
