"""From what was named to models: built in, of the classic task, or in a lab's own file."""

from collections.abc import Sequence
from pathlib import Path

from cuewave.analysis.extras import require_models_extra
from cuewave.analysis.robot_fit.interface import Model
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.errors import Refusal

Named = str | Path | Model
_EXAMPLES = Path(__file__).parents[1] / "own_models" / "classic"
CLASSIC = {name: _EXAMPLES / f"{name}.py" for name in ("m1", "m2", "m3", "m4")}
CLASSIC_IN_FULL = {f"gng_{name}": path for name, path in CLASSIC.items()}
"""hBayesDM's names for them, which can't be mistaken for M1 to M4."""


def models_named(names: Named | Sequence[Named]) -> list[Model]:
    """The built-in models, simplest first, and then any others. `all` names all seven."""
    given = list(dict.fromkeys([names] if isinstance(names, Named) else names))
    words = [each.strip() for each in given if isinstance(each, str) and not is_file(each)]
    asked = {word.upper() for word in unambiguous(words)}
    unknown = sorted(asked - {*MODELS, "ALL", *map(str.upper, CLASSIC_IN_FULL)})
    if unknown or not given:
        problem = f"There is no robot model {unknown[0]}" if unknown else "No model was named"
        raise Refusal(f"{problem}. Choose from M1 to M7, or all; gng_m1 to gng_m4; or a .py file.")
    chosen = [model for model in MODELS.values() if asked & {model.name, "ALL"}]
    chosen += [from_file(path, n) for n, path in CLASSIC_IN_FULL.items() if n.upper() in asked]
    for each in given:
        # Results name files after models, and some systems ignore letter case.
        taken = {model.name.casefold() for model in chosen}
        if isinstance(each, Model):
            chosen.append(each)
        elif is_file(each):
            path = Path(each)
            clear = path.stem.casefold() not in taken and path.stem not in MODELS
            chosen.append(from_file(path, path.stem if clear else path.name))
        else:
            continue
        if chosen[-1].name.casefold() in taken:
            raise Refusal(f"Two models are called {chosen[-1].name}. Rename one.")
    return chosen


def unambiguous(names: Sequence[str]) -> Sequence[str]:
    """On robot data m4 is M4, but whoever writes both kinds of letter may mean hBayesDM's."""
    small = [name for name in names if name in CLASSIC]
    if small and any(name in MODELS for name in names):
        raise Refusal(
            f"{small[0]} could be two models. Write {small[0].upper()} for the robot task's, or "
            f"gng_{small[0]} for the classic task's."
        )
    return names


def from_file(path: Path, name: str) -> Model:
    require_models_extra()
    from cuewave.analysis.own_models import load_model

    return load_model(path, name)


def is_file(name: Named) -> bool:
    return isinstance(name, Path) or (isinstance(name, str) and name.lower().endswith(".py"))
