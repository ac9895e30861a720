"""The study files that ship with cuewave: presets to start from, and the demo's studies."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from cuewave.core.resources import STATIC
from cuewave.errors import NotFound

_PRESETS = Path(__file__).parent / "presets"
_DEMOS = Path(__file__).parent / "demos"


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def preset_text(name: str) -> str:
    if name not in preset_names():
        raise NotFound(f'There is no preset "{name}". Choose from {", ".join(preset_names())}.')
    return (_PRESETS / f"{name}.toml").read_text("utf-8")


def preset_files(name: str) -> dict[str, bytes]:
    """What lies in the folder that is named after the preset, if it has one. Others' code is not
    kept there: a file `NAME.built` stands for the NAME that the browser build makes."""
    folder = _PRESETS / name
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix().removesuffix(".built"): (
            STATIC / path.stem if path.suffix == ".built" else path
        ).read_bytes()
        for path in files
    }


def preset_summaries() -> dict[str, str]:
    """Each preset opens with a comment that says what it is."""
    firsts = {name: preset_text(name).partition("\n")[0] for name in preset_names()}
    return {name: line.removeprefix("# ").partition(" (")[0] for name, line in firsts.items()}


def demo_names() -> list[str]:
    return sorted(path.stem for path in _DEMOS.glob("*.toml"))


def demo_text(name: str) -> str:
    return derive((_DEMOS / f"{name}.toml").read_text("utf-8"))


def derive(changes: str) -> str:
    """A whole study file from one that says `based_on = "NAME"`, a preset or demo, and lists only
    what differs. Tables merge, and all else is replaced. Parts that no wave uses any more are
    dropped, with the rules about them."""
    overrides = tomlkit.parse(changes)
    base = str(overrides.pop("based_on"))
    study: Any = tomlkit.parse(demo_text(base) if base in demo_names() else preset_text(base))
    _merge(study, overrides)

    entries = [entry for wave in study["waves"] for entry in wave["parts"]]
    used = {name for entry in entries for name in ([entry] if isinstance(entry, str) else entry)}
    for name in set(study["parts"]) - used:
        del study["parts"][name]
    has_questionnaire = any(part["type"] == "questionnaire" for part in study["parts"].values())
    for index, rule in reversed(list(enumerate(study.get("rules", [])))):
        part = rule["measure"].partition(".")[0]
        if not (has_questionnaire if part == "*" else part in used):
            del study["rules"][index]
    return tomlkit.dumps(study)


def _merge(target: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping) and key in target:
            _merge(target[key], value)
        else:
            target[key] = value
