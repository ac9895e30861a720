"""What a launch freezes: the design, and the order of the texts that are scored by position."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from cuewave.study.model import StudyFile
from cuewave.study.moves import moves
from cuewave.study.problems import Place, Problem

_MAY_RISE = ("base_pay", "retention_bonus")


def design_changes(launched: StudyFile, edited: StudyFile) -> Iterator[Problem]:
    for place, old, new in differences(launched.design(), edited.design()):
        if place[0] != "waves" or place[-1] not in _MAY_RISE:
            yield Problem(
                place,
                "this is part of the design, which the launch froze. Undo it, or amend the study.",
            )
        elif new < old:
            yield Problem(place, lowered_pay(old))


def pay_rises(
    launched: StudyFile, edited: StudyFile
) -> Iterator[tuple[int, str, Decimal, Decimal]]:
    """The day, which pay it is, and both amounts. The two must have the same waves."""
    for old, new in zip(launched.waves, edited.waves, strict=True):
        for key in _MAY_RISE:
            if getattr(new, key) > getattr(old, key):
                yield new.day, key.replace("_", " "), getattr(old, key), getattr(new, key)


def lowered_pay(promised: object) -> str:
    return f"people were promised {promised}. It can be raised, but not lowered."


def differences(old: Any, new: Any, place: Place = ()) -> Iterator[tuple[Place, Any, Any]]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), (*place, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            if place == ("groups",) and isinstance(pair[0], tuple) and pair[0][0] == pair[1][0]:
                # The design lists each name with its group, as their order is frozen too.
                yield from differences(pair[0][1], pair[1][1], (*place, pair[0][0]))
            else:
                yield from differences(pair[0], pair[1], (*place, index))
    elif old != new:
        yield place, old, new


def reorderings(since_launch: Sequence[StudyFile], edited: StudyFile) -> Iterator[Problem]:
    """`edited` is held against each of the versions `since_launch` that has the part, or a text
    could be walked to another place in small steps."""
    versions = [_ordered_texts(each) for each in since_launch]
    for place, texts in _ordered_texts(edited).items():
        if not (history := [tuple(version[place]) for version in versions if place in version]):
            continue
        # To go back to the wording at launch is always safe.
        changed = [n for n, text in enumerate(texts) if text not in (history[0][n], history[-1][n])]
        found = (move for old in dict.fromkeys(history) for move in moves(old, texts, changed))
        if changed and (move := next(found, None)):
            was, now = move
            yield Problem(
                place,
                f'"{texts[now][:60]}" was number {was + 1}, and is now number {now + 1}. Answers '
                "are stored and scored by position, so the launch froze the order. Put it back, or "
                "make a new study.",
            )


def _ordered_texts(study: StudyFile) -> dict[Place, Sequence[str]]:
    """As shown, since `[sentences]` could move a preset's wording too."""
    shown = study.speech.sentence
    return {
        ("parts", name, *place): [shown(text) for text in texts]
        for name, part in study.parts_in_use.items()
        for place, texts in part.ordered_texts().items()
    }
