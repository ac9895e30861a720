"""Which settings differ between two study files, for someone who does not read TOML."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cuewave.study.toml_edits import as_tables

Steps = tuple[str, ...]
_ONE_OF = {"waves": "wave", "rules": "rule", "alerts": "alert", "questions": "question"}


@dataclass(frozen=True)
class SettingChange:
    steps: Steps
    before: str | None
    """None if it was not set."""
    after: str | None

    @property
    def where(self) -> str:
        """Such as `wave on day 3 › base_pay`."""
        return " › ".join(self.steps)


def setting_changes(before: str, after: str) -> list[SettingChange]:
    return list(_changes(as_tables(before), as_tables(after), ()))


def _changes(old: Any, new: Any, steps: Steps) -> Iterator[SettingChange]:
    is_new_section = len(steps) == 1 and all(isinstance(each, dict | None) for each in (old, new))
    if is_new_section or (isinstance(old, dict) and isinstance(new, dict)):
        old, new = old or {}, new or {}
        if steps in (("groups",), ("counterbalance",)):
            yield from _reordered(old, new, steps)
        for key in old | new:
            yield from _changes(old.get(key), new.get(key), (*steps, key))
    elif old == new:
        return
    elif all(map(_is_tables, (old, new))):
        was, now = _by_label(old or [], steps[-1]), _by_label(new or [], steps[-1])
        if len(was) == len(now):
            was = {
                renamed if label not in now and renamed not in was else label: table
                for (label, table), renamed in zip(was.items(), now, strict=True)
            }
        yield from _reordered(was, now, steps)
        for label in was | now:
            if label in was and label in now:
                yield from _changes(was[label], now[label], (*steps[:-1], label))
            else:
                yield _as_a_whole(was.get(label), now.get(label), (*steps[:-1], label))
    elif steps[-1] in ("items", "options") and old and new and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True), 1):
            yield from _changes(pair[0], pair[1], (*steps, str(number)))
    else:
        yield _as_a_whole(old, new, steps)


def _as_a_whole(old: Any, new: Any, steps: Steps) -> SettingChange:
    return SettingChange(steps, *(each if each is None else _shown(each) for each in (old, new)))


def _reordered(old: dict[str, Any], new: dict[str, Any], steps: Steps) -> Iterator[SettingChange]:
    was, now = [key for key in old if key in new], [key for key in new if key in old]
    if was != now:
        yield SettingChange((*steps, "order"), ", ".join(was), ", ".join(now))


def _is_tables(value: Any) -> bool:
    return isinstance(value, list | None) and all(isinstance(each, dict) for each in value or ())


def _by_label(tables: list[dict[str, Any]], key: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for number, table in enumerate(tables, 1):
        which = f"on day {table['day']}" if key == "waves" else table.get("name", number)
        label = f"{_ONE_OF.get(key, key)} {which}"
        while label in found:
            label += " again"
        found[label] = table
    return found


def _shown(value: Any, *, is_inner: bool = False) -> str:
    if isinstance(value, dict):
        pairs = (f"{key}: {_shown(each, is_inner=True)}" for key, each in value.items())
        text = ("; " if is_inner else "\n").join(pairs)
    elif isinstance(value, list):
        text = ", ".join(_shown(each, is_inner=True) for each in value)
    else:
        return str(value).lower() if isinstance(value, bool) else str(value).strip()
    return f"({text})" if is_inner else text
