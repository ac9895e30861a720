"""Reads the robot paper's trial and survey files as the answers that our own parts would store."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuewave.core.csvfile import Sheet, plain_name, read_table
from cuewave.core.identifiers import matching_form
from cuewave.core.published_surveys import PublishedSurveys, item_column
from cuewave.errors import Refusal
from cuewave.parts.base import Answer, Json, Trial
from cuewave.parts.mood import Mood
from cuewave.parts.questionnaire import Questionnaire
from cuewave.parts.robot.part import Robot
from cuewave.parts.robot.scoring import ROBOT_TRIALS
from cuewave.parts.robot.trial_file import read_robot_files
from cuewave.parts.task import Files, Recorded, Sessions, Waves

_EMPTY_ROW: Json = dict.fromkeys(column.name for column in ROBOT_TRIALS.columns)


def read_published(waves: Waves, trials: Files, surveys: Files) -> Sessions:
    sessions: Sessions = defaultdict(Recorded)
    _read_trials(waves, trials, sessions)
    for source in surveys:
        _read_surveys(waves, read_table(source, ["subject", "session"]), sessions)
    return dict(sessions)


def _extra_columns(sheet: Sheet) -> pd.DataFrame:
    extra = pd.DataFrame(index=sheet.frame.index)
    if "rune" in sheet:
        extra["rune"] = sheet.text("rune", blank=True)
    if "color" in sheet:
        extra["color"] = sheet.text("color", blank=True).str.lower()
    if "total_keys" in sheet:
        extra["total_keys"] = sheet.numbers("total_keys", 0, blank=True).round().astype("Int64")
    return extra


def _read_trials(waves: Waves, sources: Files, sessions: Sessions) -> None:
    frame, sheets = read_robot_files(sources, ("color", "total_keys"))
    frame = frame.join(pd.concat(map(_extra_columns, sheets), keys=range(len(sheets))))
    for label in ("runsheet", "rune_set"):
        frame[label] = frame[label].where(frame[label] != "")
    ours: Any = frame.reindex(columns=list(_EMPTY_ROW)).dropna(axis="columns", how="all")
    columns = {str(name): each.to_numpy(object, na_value=None) for name, each in ours.items()}

    groups: dict[Any, Any] = frame.groupby(["subject", "session", "sitting"]).indices
    for (subject, wave, _), positions in groups.items():
        sheet_number, line = frame.index[positions[0]]
        sheet, own = sheets[sheet_number], _Trials(columns, positions)
        name, robot = _robot_of(waves, sheet, line, wave)
        _check_fits(robot, own, sheet, line)
        recorded = sessions[matching_form(subject), int(wave)]
        if recorded.answers:
            written = sheet.frame["subject"][line]
            sheet.refuse(line, f"subject {written!r} has session {wave} twice; keep one")
        recorded.subject, recorded.has_trials, recorded.answers[name] = subject, True, own
        recorded.complete = len(positions) == robot.trials


@dataclass(frozen=True)
class _Trials:
    """One session's. They become answers only when asked for, or a large file would need
    gigabytes."""

    columns: Mapping[str, NDArray[Any]]
    positions: NDArray[np.intp]

    def values(self, name: str) -> list[Any]:
        return [*self.columns[name][self.positions].tolist()] if name in self.columns else [None]

    def __iter__(self) -> Iterator[Answer]:
        rows = [_EMPTY_ROW.copy() for _ in range(len(self.positions))]
        for name in self.columns:
            for row, value in zip(rows, self.values(name), strict=True):
                row[name] = value
        trial = Trial("robot", {}, {}, ROBOT_TRIALS.name)
        return iter([Answer(trial, {}, [row]) for row in rows])


def _robot_of(waves: Waves, sheet: Sheet, line: int, wave: int) -> tuple[str, Robot]:
    if wave > len(waves):
        sheet.refuse(line, f"session is {wave}, but the study has {len(waves)} waves")
    robots = [(name, part) for name, part in waves[wave - 1].items() if isinstance(part, Robot)]
    if not robots:
        sheet.refuse(line, f"session {wave} of this study has no robot task")
    return robots[0]


def _check_fits(robot: Robot, trials: _Trials, sheet: Sheet, line: int) -> None:
    """The other variant's data would be judged by the wrong rules."""
    if robot.variant == "standard" and trials.values("runsheet")[0]:
        sheet.refuse(line, "this is the modified task; import it into a robot-modified study")
    if (exposures := max(trials.values("exposure"))) > (most := max(robot.showing_counts)):
        if not robot.standard and not trials.values("runsheet")[0]:
            sheet.refuse(line, "this is the standard task; import it into a robot-standard study")
        sheet.refuse(line, f"a robot is shown {exposures} times, and the study's at most {most}")
    if (count := len(trials.positions)) > robot.trials:
        sheet.refuse(line, f"this session has {count} trials, and the study's have {robot.trials}")


def _read_surveys(waves: Waves, sheet: Sheet, sessions: Sessions) -> None:
    if sheet.frame.empty:
        raise Refusal(f"{sheet.name} has no answers.")
    subjects, numbers = sheet.text("subject"), sheet.integers("session", 1, len(waves))
    for line, name, answer, measures in _survey_answers(waves, sheet):
        subject, wave = subjects[line], int(numbers[line])
        if name not in waves[wave - 1]:
            sheet.refuse(line, f"it has answers to {name}, which is not in session {wave}")
        recorded = sessions[matching_form(subject), wave]
        if name in recorded.answers:
            sheet.refuse(line, f"subject {subject!r} has answered {name} in session {wave} already")
        recorded.subject = recorded.subject or subject
        recorded.answers[name], recorded.measures[name] = [answer], measures


def _survey_answers(waves: Waves, sheet: Sheet) -> Iterator[tuple[Any, str, Answer, Json]]:
    surveys = PublishedSurveys(sheet)
    parts = {name: part for wave in waves for name, part in wave.items()}
    ours = {plain_name(name): name for name in parts}
    if not surveys.item_columns:
        sheet.refuse(sheet.frame.index[0], "there are no items, such as gad7_q01")
    for prefix in sorted(surveys.item_columns):
        part = parts.get(ours.get(prefix, ""))
        if not isinstance(part, Questionnaire):
            sheet.refuse(sheet.frame.index[0], f"the study has no questionnaire called {prefix}")
        yield from _questionnaire_answers(surveys, prefix, ours[prefix], part)
    moods = [(name, part) for name, part in parts.items() if isinstance(part, Mood)]
    if moods and surveys.mood_columns:
        (name, mood), column = moods[0], surveys.mood_columns[0]
        trial, seconds = mood.trial(name), surveys.given(f"{column}_rt").to_dict()
        for line, value in surveys.given(column, 1).to_dict().items():
            yield line, name, Answer(trial, {}, [mood.row(trial, value, seconds.get(line))]), {}


def _questionnaire_answers(
    surveys: PublishedSurveys, prefix: str, name: str, part: Questionnaire
) -> Iterator[tuple[Any, str, Answer, Json]]:
    sheet, numbers = surveys.sheet, list(range(1, part.item_count + 1))
    columns = [item_column(prefix, number) for number in numbers]
    if odd := surveys.item_columns[prefix] ^ set(columns):
        problem = "is missing" if min(odd) in columns else "is one item too many"
        sheet.refuse(sheet.frame.index[0], f"the column {min(odd)} {problem}")
    items = surveys.answers(prefix, numbers, len(part.options) - 1).dropna(how="all")
    for number, column in enumerate(columns, 1):
        given = items[column] if part.requires(number) is True else items[column].fillna(0)
        sheet.refuse_where(given % 1 != 0, column, "but must be one of the options' codes")

    trial = part.trial(name, numbers)
    # The order of display was not published, so the authors' zigzag share can't be recomputed.
    zigzag = surveys.given(f"{prefix}_zz", 1).to_dict()
    seconds = surveys.given(f"{prefix}_rt").to_dict()
    codes = [[None if np.isnan(x) else int(x) for x in row] for row in items.to_numpy(float)]
    for line, answers in zip(items.index, codes, strict=True):
        rows = part.rows(trial, answers, seconds.get(line), as_shown=False)
        # Their share would not say how it treats a gap.
        share = None if None in answers else zigzag.get(line)
        yield line, name, Answer(trial, {}, rows), part.zigzag_measures(share)
