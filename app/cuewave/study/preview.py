"""A part's first screens, as a participant would be sent them."""

from dataclasses import replace
from random import Random

from cuewave.parts.base import Answer, Context, Part, Persona, Trial
from cuewave.parts.conditions import Facts
from cuewave.study.model import StudyFile

_SEED = "preview"
_MOST_SCREENS = 60
_MOST_STEPS = 600


def first_screens(study: StudyFile, name: str) -> list[Trial]:
    """Call it in the study's language. A simulated person plays the parts that it builds on."""
    levels = study.levels(study.cells[0])
    played: dict[str, list[Answer]] = {}
    context = Context(
        name,
        _SEED,
        cell=levels,
        currency=study.pay.currency,
        parts=study.parts,
        answers_of=lambda part: played.get(part, ()),
        facts=Facts(levels=levels, skipped_ahead=True),
    )
    for earlier in study.with_prerequisites(name)[:-1]:
        own = replace(context, name=earlier)
        played[earlier] = _played(study.parts[earlier], own)
        measures = study.parts[earlier].measure(own, played[earlier])
        context = replace(context, earlier={**context.earlier, earlier: measures})
    step = study.parts[name].next_step(context, [])
    return step[:_MOST_SCREENS] if isinstance(step, list) else []


def _played(part: Part, context: Context) -> list[Answer]:
    play, answers = part.player(Persona(_SEED), Random(_SEED)), list[Answer]()
    for number in range(_MOST_STEPS):
        if not isinstance(step := part.next_step(context, answers), list):
            break
        for trial in step:
            response = play(trial.kind, trial.show)
            answers.append(Answer(trial, response, part.score(trial, response), number))
    return answers
