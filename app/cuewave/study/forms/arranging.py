"""Moving and removing waves and parts. Each function gives new tables, and leaves the old as they
are. Waves go by their day, so that a page which is out of date can't reach the wrong one."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from cuewave.errors import Refusal
from cuewave.study.forms.own_controls import as_written
from cuewave.study.toml_edits import Named, Rows, Tables, rows_of

Keys = tuple[str, ...]

_SINCE = "The study has changed since you opened the page"


def index_of(tables: Tables, day: int) -> int:
    days = [wave["day"] for wave in tables["waves"]]
    if day not in map(int, days):
        raise Refusal(f"{_SINCE}: there is no wave on day {day}.")
    return [*map(int, days)].index(day)


def by_day(tables: Tables) -> Tables:
    rows = sorted(rows_of(tables["waves"]), key=lambda row: int(row[1].get("day", 0)))
    return tables | {"waves": Rows(rows)}


def with_wave(tables: Tables, index: int, wave: Tables | None) -> Tables:
    rows = rows_of(tables["waves"])
    origin = rows[index][0] if index < len(rows) else None
    rows[index : index + 1] = [(origin, wave)] if wave else []
    return tables | {"waves": Rows(rows)}


def _runs(wave: Tables) -> list[list[str]]:
    return [[each] if isinstance(each, str) else list(each) for each in wave["parts"]]


def days_of(tables: Tables, part: str) -> list[int]:
    return [int(w["day"]) for w in tables["waves"] if any(part in run for run in _runs(w))]


def _with_runs(tables: Tables, day: int, runs: list[list[str]]) -> Tables:
    if not any(runs):
        raise Refusal(f"Day {day} would have no part left. Add another first, or remove the wave.")
    index = index_of(tables, day)
    return with_wave(tables, index, tables["waves"][index] | {"parts": as_written(runs)})


def give_part(tables: Tables, day: int, part: str) -> Tables:
    """Consent goes first, and anything else last."""
    if part not in tables["parts"]:
        raise Refusal(f"{_SINCE}: there is no part called {part[:40]}.")
    if day in days_of(tables, part):
        return tables
    runs = _runs(tables["waves"][index_of(tables, day)])
    runs.insert(0 if tables["parts"][part]["type"] == "consent" else len(runs), [part])
    return _with_runs(tables, day, runs)


def take_part_out(tables: Tables, day: int, part: str) -> Tables:
    runs = _runs(tables["waves"][index_of(tables, day)])
    return _with_runs(tables, day, [[name for name in run if name != part] for run in runs])


def move_part(tables: Tables, day: int, part: str, step: int) -> Tables:
    """One that is shuffled with others steps out of them. Any other passes its neighbour."""
    runs = _runs(tables["waves"][index_of(tables, day)])
    if (at := next((n for n, run in enumerate(runs) if part in run), None)) is None:
        raise Refusal(f"{_SINCE}: day {day} no longer has {part[:40]}.")
    runs[at].remove(part)
    if runs[at]:
        runs.insert(at + (step > 0), [part])
    else:
        runs.insert(max(at + step, 0), [*runs.pop(at), part])
    return _with_runs(tables, day, runs)


def delete_part(tables: Tables, part: str) -> Tables:
    for day in days_of(tables, part):
        tables = take_part_out(tables, day, part)
    return tables | {
        "parts": {name: each for name, each in tables["parts"].items() if name != part}
    }


def swap_waves(tables: Tables, day: int, other: int) -> Tables:
    """Each takes the other's day."""
    for index, new in [(index_of(tables, day), other), (index_of(tables, other), day)]:
        tables = with_wave(tables, index, tables["waves"][index] | {"day": new})
    return by_day(following_the_days(tables, {day: other, other: day}))


def remove_wave(tables: Tables, day: int) -> Tables:
    """A rule that names it and other days keeps those."""
    if day == 0:
        raise Refusal("Every study has a day 0. Change its parts instead.")
    tables = with_wave(tables, index_of(tables, day), None)
    rules = [
        rule | {"days": others}
        if (others := [each for each in rule.get("days", ()) if each != day])
        else rule
        for rule in tables.get("rules", ())
    ]
    return tables | ({"rules": Rows(enumerate(rules))} if rules else {})


def following_the_days(tables: Tables, days: Mapping[int, int]) -> Tables:
    """Rules and conditions that name a wave go on naming it when its day changes."""

    def is_a_day(keys: Keys) -> bool:
        return keys == ("rules", "days") or ("when" in keys and keys[-1] == "day")

    return dict(_replaced(tables, (), is_a_day, days))


def following_the_groups(tables: Tables, names: Mapping[str, str]) -> Tables:
    return dict(_replaced(tables, (), lambda keys: "when" in keys and keys[-1] == "group", names))


def _replaced(
    value: Any, keys: Keys, is_meant: Callable[[Keys], bool], by: Mapping[Any, Any]
) -> Any:
    if isinstance(value, list):
        rows = Rows((at, _replaced(each, keys, is_meant, by)) for at, each in rows_of(value))
        return rows if isinstance(value, Rows) else list(rows)
    if isinstance(value, dict):
        table = {key: _replaced(each, (*keys, key), is_meant, by) for key, each in value.items()}
        return Named(table, value.renamed) if isinstance(value, Named) else table
    return by.get(value, value) if is_meant(keys) else value


def without_rules(tables: Tables, gone: Collection[int]) -> Tables:
    rules = Rows(row for n, row in enumerate(rows_of(tables["rules"])) if n not in gone)
    rest = {key: each for key, each in tables.items() if key != "rules"}
    return tables | {"rules": rules} if rules else rest
