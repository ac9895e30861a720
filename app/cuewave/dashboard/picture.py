"""A study as Setup draws it: the waves along the days, each with its parts and branches."""

from dataclasses import dataclass

from cuewave.study.condition_words import in_words
from cuewave.study.forms.labels import part_label
from cuewave.study.launch import WaveEstimate, estimates
from cuewave.study.model import StudyFile
from cuewave.study.screening import screening_parts

_ROOM_FOR_A_LABEL = 0.07


@dataclass(frozen=True)
class PartBox:
    name: str
    kind: str
    minutes: str
    only_if: str


@dataclass(frozen=True)
class Run:
    parts: list[PartBox]
    """Several are shuffled."""
    then_groups: bool
    """People are put into their groups after it."""


@dataclass(frozen=True)
class WaveColumn:
    estimate: WaveEstimate
    runs: list[Run]
    only_if: str
    opens: float
    """Its place along the days, from 0 to 1."""
    lasts: float
    labelled: bool
    """Whether its day has room on the line."""
    is_proposed: bool


def _box(file: StudyFile, name: str) -> PartBox:
    part = file.parts[name]
    minutes, when = part.minutes(), part.who_gets_it
    length = f"{minutes:.0f} min" if minutes >= 0.75 else "<1 min"
    return PartBox(name, part_label(part.type), length, in_words(when, file) if when else "")


def wave_columns(file: StudyFile, amended: StudyFile | None = None) -> list[WaveColumn]:
    """With the waves that an amendment would add, if one is proposed."""
    added = [(amended, each) for each in estimates(amended)[len(file.waves) :]] if amended else []
    waves = [*((file, each) for each in estimates(file)), *added]
    span = max(each.wave.day + each.wave.window_hours / 24 for _, each in waves)
    deciding, columns, last_label = screening_parts(file)[-1:], [], -1.0
    for its_file, each in waves:
        wave, opens = each.wave, each.wave.day / span
        runs = [
            Run([_box(its_file, name) for name in run], not wave.day and run[-1:] == deciding)
            for run in wave.groups
        ]
        if labelled := opens - last_label >= _ROOM_FOR_A_LABEL:
            last_label = opens
        only_if = in_words(wave.when, its_file) if wave.when else ""
        lasts = wave.window_hours / 24 / span
        columns.append(
            WaveColumn(each, runs, only_if, opens, lasts, labelled, its_file is not file)
        )
    return columns


def spare_parts(file: StudyFile) -> list[PartBox]:
    """Those that no wave gives."""
    used = file.parts_in_use
    return [_box(file, name) for name in file.parts if name not in used]
