"""The study files that come with tasks: presets to start from, and the demo's studies."""

import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from cuewave.core.resources import STATIC
from cuewave.errors import NotFound
from cuewave.parts.conditions import Condition
from cuewave.parts.registry import generic, tasks
from cuewave.study.parsing import read_toml

_OPENING = re.compile(r"\A(#.*\n)+")


def _presets() -> dict[str, Path]:
    owners = (*tasks().values(), generic())
    by_task = (sorted(task.preset_files.values(), key=_is_derived) for task in owners)
    return {path.stem: path for paths in by_task for path in paths}


def _is_derived(path: Path) -> bool:
    """Without parsing it, as one broken preset must not hide the others."""
    return bool(re.search(r"^based_on\s*=", path.read_text("utf-8"), re.MULTILINE))


def _demos() -> dict[str, Path]:
    return {name: path for task in tasks().values() for name, path in task.demo_files.items()}


def preset_names() -> list[str]:
    return sorted(_presets())


def presets_by_task() -> list[str]:
    """The first is the one to suggest."""
    return list(_presets())


def _preset(name: str) -> Path:
    if name not in _presets():
        raise NotFound(f'There is no preset "{name}". Choose from {", ".join(preset_names())}.')
    return _presets()[name]


def preset_text(name: str) -> str:
    return _whole(_preset(name))


def preset_files(name: str) -> dict[str, bytes]:
    """What lies in the folder that is named after the preset, if it has one. Others' code is not
    kept there: a file `NAME.built` stands for the NAME that the browser build makes."""
    folder = _preset(name).with_suffix("")
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix().removesuffix(".built"): (
            STATIC / path.stem if path.suffix == ".built" else path
        ).read_bytes()
        for path in files
    }


def preset_summaries() -> dict[str, str]:
    """Each preset opens with a comment that says what it is."""
    firsts = {name: _preset(name).read_text("utf-8").partition("\n")[0] for name in preset_names()}
    return {name: line.removeprefix("# ").partition(" (")[0] for name, line in firsts.items()}


def demo_names() -> list[str]:
    return sorted(_demos())


def demo_text(name: str) -> str:
    return _whole(_demos()[name])


def _whole(path: Path) -> str:
    text = path.read_text("utf-8")
    if "based_on" not in read_toml(text):
        return text
    # The comment at the top says which study it is.
    opening, whole = _OPENING.match(text), derive(text)
    return opening[0] + _OPENING.sub("", whole) if opening else whole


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
        when = Condition.model_validate(rule["when"].unwrap()) if "when" in rule else None
        read = [test.part for _, test in when.tests()] if when else [rule["measure"].split(".")[0]]
        if not all(has_questionnaire if part == "*" else part in used for part in read if part):
            del study["rules"][index]
    return tomlkit.dumps(study)


def _merge(target: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping) and key in target:
            _merge(target[key], value)
        else:
            target[key] = value
