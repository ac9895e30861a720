"""The trials that a study's design gives people, from playing its real parts."""

from collections import Counter
from random import Random

import pandas as pd

from cuewave.analysis.dispatch import Kind, TaskAnalysis
from cuewave.analysis.results import Progress, no_progress
from cuewave.analysis.trials import Trials
from cuewave.errors import Refusal
from cuewave.parts.base import Answer, Context, Json, Part, Persona
from cuewave.study.model import StudyFile

MAX_PEOPLE = 10_000


def design_trials(
    study: StudyFile,
    task: str,
    people: int,
    *,
    session: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    kind: Kind = "recover",
) -> Trials:
    """One session of the task as played by simulated people: by default, the first that has it."""
    check_people(people)
    analysis = TaskAnalysis(task, kind)
    table = analysis.trials_table
    having = [
        position
        for position, wave in enumerate(study.waves, 1)
        if any(own.name == table for name in wave.part_names for own in study.parts[name].tables)
    ]
    if not having or session not in (None, *having):
        raise Refusal(
            f"This study has no {task} task{f' in session {session}' if session else ''}."
        )
    rows = []
    for person in range(people):
        rows += _rows_of(study, session or having[0], table, person, Persona(f"{seed}/{person}"))
        progress("Drawing schedules", person + 1, people)
    return analysis.read(pd.DataFrame(rows).assign(excluded=0, complete=1, valid=1))


def check_people(people: int) -> None:
    if not 3 <= people <= MAX_PEOPLE:
        raise Refusal(f"Simulate between 3 and {MAX_PEOPLE:,} people, not {people:,}.")


def _rows_of(study: StudyFile, last: int, table: str, person: int, persona: Persona) -> list[Json]:
    subject, cell = f"simulated-{person + 1:05}", study.cells[person % len(study.cells)]
    earlier: dict[str, Json] = {}
    runs: Counter[str] = Counter()
    # Earlier parts and waves are played too, since the task may build on them.
    for session, wave in enumerate(study.waves[:last], 1):
        played: dict[str, list[Answer]] = {}
        for name, part in study.parts_of(wave, cell).items():
            context = Context(
                name=name,
                seed=persona.seed,
                subject=subject,
                wave=session,
                day=wave.day,
                earlier_runs=runs[part.type],
                cell=study.levels(cell),
                currency=study.pay.currency,
                parts=study.parts,
                earlier=earlier,
                answers_of=played.__getitem__,
            )
            runs[part.type] += 1
            played[name] = answers = _play(part, context, persona)
            if answers:
                earlier[name] = part.measure(context, answers)
    whose = {"subject": subject, "session": last, "day": study.wave(last).day}
    answers = [answer for part in played.values() for answer in part]
    return [whose | row for answer in answers if answer.trial.table == table for row in answer.rows]


def _play(part: Part, context: Context, persona: Persona) -> list[Answer]:
    player = part.player(persona, Random(f"{persona.seed}/{context.day}/{context.name}"))
    answers: list[Answer] = []
    while player is not None and isinstance(step := part.next_step(context, answers), list):
        for trial in step:
            response = player(trial.kind, trial.show)
            answers.append(Answer(trial, response, part.score(trial, response)))
    return answers
