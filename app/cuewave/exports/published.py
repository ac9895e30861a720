"""Reads the robot paper's trial and survey files as the answers that our own parts would store."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from cuewave.core.csvfile import Sheet, plain_name, read_table
from cuewave.core.identifiers import matching_form
from cuewave.core.trialfile import read_robot_files
from cuewave.errors import Refusal
from cuewave.parts.base import Answer, Json, Trial
from cuewave.parts.mood import Mood
from cuewave.parts.questionnaire import Questionnaire
from cuewave.parts.robot.part import Robot
from cuewave.parts.robot.scoring import ROBOT_TRIALS
from cuewave.study.model import StudyFile

_MOST_MODIFIED_EXPOSURES = 12
_ITEM_COLUMN = re.compile(r"(.+)_q\d+")


@dataclass
class Recorded:
    """What the files hold of one session."""

    subject: str = ""
    answers: dict[str, list[Answer]] = field(default_factory=dict)
    measures: dict[str, Json] = field(default_factory=dict)
    """Those that can't be worked out from the answers."""
    has_trials: bool = False
    complete: bool = False


Sessions = dict[tuple[str, int], Recorded]
"""By the subject's matching form, and the wave."""


def read_published(
    file: StudyFile, trials: Sequence[Path | bytes], surveys: Sequence[Path | bytes]
) -> Sessions:
    sessions: Sessions = defaultdict(Recorded)
    _read_trials(file, trials, sessions)
    for source in surveys:
        _read_surveys(file, read_table(source, ["subject", "session"]), sessions)
    return dict(sessions)


def _records(frame: pd.DataFrame) -> list[Json]:
    names = list(frame.columns)
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [dict(zip(names, row, strict=True)) for row in values]


def _extra_columns(sheet: Sheet) -> pd.DataFrame:
    extra = pd.DataFrame(index=sheet.frame.index)
    if "rune" in sheet:
        extra["rune"] = sheet.text("rune", blank=True)
    if "color" in sheet:
        extra["color"] = sheet.text("color", blank=True).str.lower()
    if "total_keys" in sheet:
        extra["total_keys"] = sheet.numbers("total_keys", 0, blank=True).round().astype("Int64")
    return extra


def _read_trials(file: StudyFile, sources: Sequence[Path | bytes], sessions: Sessions) -> None:
    frame, sheets = read_robot_files(sources, ("color", "total_keys"))
    frame = frame.join(pd.concat(map(_extra_columns, sheets), keys=range(len(sheets))))
    for label in ("runsheet", "rune_set"):
        frame[label] = frame[label].where(frame[label] != "")
    rows = _records(frame.reindex(columns=[column.name for column in ROBOT_TRIALS.columns]))
    trial = Trial("robot", {}, {}, ROBOT_TRIALS.name)

    groups: dict[Any, Any] = frame.groupby(["subject", "session", "sitting"]).indices
    for (subject, wave, _), positions in groups.items():
        sheet_number, line = frame.index[positions[0]]
        sheet, own = sheets[sheet_number], [rows[position] for position in positions]
        name, robot = _robot_of(file, sheet, line, wave)
        _check_fits(robot, own, sheet, line)
        recorded = sessions[matching_form(subject), int(wave)]
        if recorded.answers:
            written = sheet.frame["subject"][line]
            sheet.refuse(line, f"subject {written!r} has session {wave} twice; keep one")
        recorded.subject, recorded.has_trials = subject, True
        recorded.answers[name] = [Answer(trial, {}, [row]) for row in own]
        recorded.complete = len(own) == robot.blocks * robot.block_length


def _robot_of(file: StudyFile, sheet: Sheet, line: int, wave: int) -> tuple[str, Robot]:
    if wave > len(file.waves):
        sheet.refuse(line, f"session is {wave}, but the study has {len(file.waves)} waves")
    parts = ((name, file.parts[name]) for name in file.wave(wave).part_names)
    robots = [(name, part) for name, part in parts if isinstance(part, Robot)]
    if not robots:
        sheet.refuse(line, f"session {wave} of this study has no robot task")
    return robots[0]


def _check_fits(robot: Robot, rows: Sequence[Json], sheet: Sheet, line: int) -> None:
    """The other variant's data would be judged by the wrong rules."""
    if robot.variant == "standard" and rows[0]["runsheet"]:
        sheet.refuse(line, "this is the modified task; import it into a robot-modified study")
    exposures = max(row["exposure"] for row in rows)
    if robot.variant == "modified" and exposures > _MOST_MODIFIED_EXPOSURES:
        sheet.refuse(line, "this is the standard task; import it into a robot-standard study")
    if len(rows) > (length := robot.blocks * robot.block_length):
        sheet.refuse(line, f"this session has {len(rows)} trials, and the study's have {length}")


def _read_surveys(file: StudyFile, sheet: Sheet, sessions: Sessions) -> None:
    if sheet.frame.empty:
        raise Refusal(f"{sheet.name} has no answers.")
    subjects, waves = sheet.text("subject"), sheet.integers("session", 1, len(file.waves))
    for line, name, answer, measures in _survey_answers(file, sheet):
        subject, wave = subjects[line], int(waves[line])
        if name not in file.wave(wave).part_names:
            sheet.refuse(line, f"it has answers to {name}, which is not in session {wave}")
        recorded = sessions[matching_form(subject), wave]
        if name in recorded.answers:
            sheet.refuse(line, f"subject {subject!r} has answered {name} in session {wave} already")
        recorded.subject = recorded.subject or subject
        recorded.answers[name], recorded.measures[name] = [answer], measures


def _survey_answers(file: StudyFile, sheet: Sheet) -> Iterator[tuple[int, str, Answer, Json]]:
    # R puts an X before a name that begins with a digit, such as 7u7d.
    sheet = Sheet(
        sheet.name,
        sheet.frame.rename(columns=lambda n: re.sub(r"^x(?=\d)", "", n)),
        sheet.separator,
    )
    ours = {plain_name(name): name for name in file.parts_in_use}
    given = {found[1] for column in sheet.frame if (found := _ITEM_COLUMN.fullmatch(str(column)))}
    if not given:
        sheet.refuse(sheet.frame.index[0], "there are no items, such as gad7_q01")
    for prefix in sorted(given):
        part = file.parts.get(ours.get(prefix, ""))
        if not isinstance(part, Questionnaire):
            sheet.refuse(sheet.frame.index[0], f"the study has no questionnaire called {prefix}")
        yield from _questionnaire_answers(sheet, prefix, ours[prefix], part)
    column = next((name for name in ("mood", "slider") if name in sheet), None)
    for name, mood in file.parts_in_use.items():
        if column and isinstance(mood, Mood):
            trial, seconds = mood.trial(name), _optional(sheet, f"{column}_rt")
            for line, value in _optional(sheet, column, 1).items():
                yield line, name, Answer(trial, {}, [mood.row(trial, value, seconds.get(line))]), {}
            break


def _optional(sheet: Sheet, column: str, high: float = float("inf")) -> dict[Any, float]:
    return sheet.numbers(column, 0, high, blank=True).dropna().to_dict() if column in sheet else {}


def _questionnaire_answers(
    sheet: Sheet, prefix: str, name: str, part: Questionnaire
) -> Iterator[tuple[int, str, Answer, Json]]:
    numbers = list(range(1, part.item_count + 1))
    columns = [f"{prefix}_q{number:02}" for number in numbers]
    found = {str(column) for column in sheet.frame if re.fullmatch(rf"{prefix}_q\d+", str(column))}
    if odd := found ^ set(columns):
        problem = "is missing" if min(odd) in columns else "is one item too many"
        sheet.refuse(sheet.frame.index[0], f"the column {min(odd)} {problem}")
    items = pd.DataFrame(
        {column: sheet.numbers(column, 0, len(part.options) - 1, blank=True) for column in columns}
    ).dropna(how="all")
    for column in columns:
        sheet.refuse_where(items[column] % 1 != 0, column, "but must be one of the options' codes")

    trial = part.trial(name, numbers)
    # The order of display was not published, so the authors' zigzag share can't be recomputed.
    seconds, zigzag = _optional(sheet, f"{prefix}_rt"), _optional(sheet, f"{prefix}_zz", 1)
    for line, answers in zip(items.index, items.astype(int).to_numpy().tolist(), strict=True):
        rows = part.rows(trial, answers, seconds.get(line), as_shown=False)
        yield line, name, Answer(trial, {}, rows), part.zigzag_measures(zigzag.get(line))
