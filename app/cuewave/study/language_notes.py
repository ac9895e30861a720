"""What a researcher should know of their study's language, though it blocks nothing."""

import re
import tomllib
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from cuewave.core.language import Language
from cuewave.parts.custom.part import Custom
from cuewave.parts.registry import generic
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place, Problem
from cuewave.study.sentences import (
    MODEL_TRANSLATED,
    is_model_translated,
    known_sentences,
    untranslated,
    wording_of,
)

_MOST_NAMED = 8
_ANGLO = re.compile("English|United States|Hispanic|American Indian")


def language_notes(study: StudyFile, *, launched: bool) -> Iterator[str]:
    language = study.speech
    if language.is_english:
        return
    if is_model_translated(study):
        yield MODEL_TRANSLATED.format(language.name) + " Have one read it before people do."
    if launched:
        yield from (problem.message for problem in untranslated(study))
    for task in study.tasks:
        if task.locales is None:
            yield f'The task "{task.name}" brings no translations, so its words stay as they are.'
    if own := [name for name, part in study.parts_in_use.items() if isinstance(part, Custom)]:
        yield f"cuewave translates nothing inside your own experiment ({', '.join(own)})."
    wording, known, supplied = list(wording_of(study)), known_sentences(), _supplied_wording(study)
    if left := [place for place, text in wording if text in supplied and text not in known]:
        yield f"This wording came with a task or a demo, and is still in English: {_named(left)}."
    if mixed := list(_left_in_lists(language, wording)):
        yield (
            "Most entries of a list are your own, so these are shown as they are, though they look "
            f"like a preset's English: {_named(mixed)}."
        )
    if asking := [place for place, text in wording if text in known and _ANGLO.search(text)]:
        yield (
            f"In {language.name}, the preset's wording still asks about English or the United "
            f"States. Reword it, or take it out: {_named(asking)}."
        )


def _left_in_lists(language: Language, wording: list[tuple[Place, str]]) -> Iterator[Place]:
    listed = (each for each in wording if each[0][-2:-1] in (("options",), ("items",)))
    for _, group in groupby(listed, key=lambda each: each[0][:-1]):
        places, texts = zip(*group, strict=True)
        for place, text, shown in zip(places, texts, language.each_of(texts), strict=True):
            if shown != language.sentence(text):
                yield place


def _named(places: list[Place]) -> str:
    named = ", ".join(f"`{Problem(place, '').where}`" for place in places[:_MOST_NAMED])
    return named + f" and {len(places) - _MOST_NAMED} more" * (len(places) > _MOST_NAMED)


def _supplied_wording(study: StudyFile) -> set[str]:
    """Every text in the defaults of its parts, and in the presets and demos of its tasks."""
    parts, tasks = study.parts_in_use.values(), (generic(), *study.tasks)
    defaults = [field.default for part in parts for field in type(part).model_fields.values()]
    files = (path for task in tasks for path in (task.preset_files | task.demo_files).values())
    return set(_texts([defaults, *(tomllib.loads(path.read_text("utf-8")) for path in files)]))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif isinstance(value, str) and any(map(str.isalpha, value)):
        yield value
