"""Wording that an edit gave another number. What names it by number stays as it is, because the
edit may equally be the correction of a wrong order."""

from collections.abc import Iterator, Sequence

from cuewave.parts.base import Part
from cuewave.parts.questionnaire import Questionnaire
from cuewave.study.condition_words import conditions_in_words
from cuewave.study.model import StudyFile
from cuewave.study.moves import moves

_MOST_SAID = 2
_LONGEST = 300


def _is_renumbered(before: Sequence[str], after: Sequence[str]) -> bool:
    changed = [n for n, text in enumerate(after) if text and text not in before[n : n + 1]]
    return bool(changed) and any(moves(before, after, changed))


def renumbering_cautions(before: StudyFile, after: StudyFile) -> Iterator[str]:
    if not (parts := list(renumbered_parts(before, after))):
        return
    yield (
        f"Some wording in {', '.join(parts)} would get another number. Scores, reversed items, "
        "rules, groups, alerts and conditions name items and options by number, and do not follow "
        "the wording. That is right if you are correcting its order. Otherwise, correct those too."
    )
    earlier = conditions_in_words(before)
    changed = [each for each in conditions_in_words(after) if each not in earlier]
    for each in changed[:_MOST_SAID]:
        yield f"After this change: {each.what} when {each.when[:_LONGEST]}."
    for name in parts:
        if newly := [t for t in _reversed(after, name) if t not in _reversed(before, name)]:
            yield f"After this change, {name} scores in reverse: {'; '.join(newly)[:_LONGEST]}"


def _reversed(study: StudyFile, name: str) -> list[str]:
    part = study.parts[name]
    return [part.items[n - 1] for n in part.reversed] if isinstance(part, Questionnaire) else []


def renumbered_parts(before: StudyFile, after: StudyFile) -> Iterator[str]:
    for name, part in before.parts.items():
        now = _numbered(after.parts[name]) if name in after.parts else {}
        if any(_is_renumbered(old, now.get(key, ())) for key, old in _numbered(part).items()):
            yield name


def _numbered(part: Part) -> dict[str | None, list[str]]:
    """Each question's options, and under None the questions that go by a number."""
    items = part.askable()
    questions = [item.label for key, item in items.items() if key.isdigit()]
    return {None: questions, **{key: [*item.options.values()] for key, item in items.items()}}
