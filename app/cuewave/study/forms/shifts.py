"""Changes, saved while a form was open, after which what was typed in it may mean something else.

A form names waves by their day, items and options by their number, and amounts in a currency."""

from collections.abc import Iterator
from itertools import permutations

from cuewave.study.model import Pay
from cuewave.study.renumbering import is_renumbered
from cuewave.study.toml_edits import Tables, same

_USUAL_CURRENCY = Pay.model_fields["currency"].default


def shifts(base: Tables, latest: Tables) -> Iterator[str]:
    if _currency(base) != _currency(latest):
        yield f"The currency was changed to {_currency(latest)}"
    if _waves_moved(base, latest):
        yield "Waves were moved, removed or made alike"
    for name, part in base["parts"].items():
        before, now = _numbered(part), _numbered(latest["parts"].get(name, {}))
        if any(is_renumbered(texts, now.get(key, [])) for key, texts in before.items()):
            yield f"Items or options of {name} got other numbers"


def _currency(tables: Tables) -> str:
    return str(tables.get("pay", {}).get("currency", _USUAL_CURRENCY))


def _waves_moved(base: Tables, latest: Tables) -> bool:
    before, now = (
        {int(wave["day"]): wave | {"day": None} for wave in tables["waves"]}
        for tables in (base, latest)
    )
    return not before.keys() <= now.keys() or any(
        same(now[day], before[other]) and not same(now[day], before[day])
        for day, other in permutations(before, 2)
    )


def _numbered(part: Tables) -> dict[tuple[str, ...], list[str]]:
    """A lab's own part may use these keys for anything."""
    questions = part.get("questions", []) if part.get("type") == "form" else []
    found = {("question", each["name"]): each.get("options", []) for each in questions}
    keys = ("items", "options") if part.get("type") == "questionnaire" else ()
    return found | {(key,): part.get(key, []) for key in keys}
