"""Reads an experiment's scripts for what they will ask of the browser."""

import re
from typing import Literal

from cuewave.parts.custom.folder import Folder, kind_of
from cuewave.parts.custom.pins import is_copy
from cuewave.parts.custom.reach import used_by

Device = Literal["microphone", "camera"]

_READS_BACK = (
    r"toDataURL|toBlob|getImageData|tex(?:Sub)?Image2D|captureStream|createMediaElementSource"
)
_TRIALS = {
    "microphone": r"jsPsych(?:InitializeMicrophone|HtmlAudioResponse)",
    "camera": r"jsPsych(?:InitializeCamera|WebgazerInitCamera)|[\"']webgazer-init-camera",
}
_NEED_AN_ORIGIN = {
    "IndexedDB": r"\bindexedDB\.open\(",
    "the Cache API": r"\bcaches\.open\(",
    "a worker": r"\bnew (?:Shared)?Worker\(\s*(?:[\"'`](?!data:)|new URL)",
}


def _first_use(folder: Folder, page: str, patterns: dict[str, str]) -> dict[str, str]:
    """A folder with jsPsych in it holds many plugins that nothing loads."""
    copies = (path for path in sorted(folder.paths) if is_copy(path) and kind_of(path) == "script")
    texts = {each.path: each.text for each in used_by(folder, [page])}
    found: dict[str, str] = {}
    for path, text in (texts | {path: folder.text(path) for path in copies}).items():
        found = {name: path for name, each in patterns.items() if re.search(each, text)} | found
    return found


def devices_in_trials(folder: Folder, page: str) -> dict[str, str]:
    """For each device that a trial of jsPsych's records with, the file that has that trial."""
    as_type = r"(?m)^(?![ \t]*//).*?\btype\s*:\s*(?:{})"
    return _first_use(folder, page, {name: as_type.format(each) for name, each in _TRIALS.items()})


def other_recording(folder: Folder, page: str) -> str | None:
    """A file that could ask for a device, though it may never."""
    return _first_use(folder, page, {"any": r"\bgetUserMedia\("}).get("any")


def needing_an_origin(folder: Folder, page: str) -> dict[str, str]:
    """What works only at the experiments' own address, and a file that uses it."""
    return _first_use(folder, page, _NEED_AN_ORIGIN)


def reads_back(folder: Folder, page: str) -> bool:
    """Whether its images and sound must be readable."""
    return bool(_first_use(folder, page, {"any": _READS_BACK}))
