"""The sentences that a study needs, and what is wrong with or missing from its own."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from cuewave.core.catalogues import Sentence, sentences_in
from cuewave.core.language import Translation
from cuewave.core.words import count_of
from cuewave.parts.registry import generic
from cuewave.parts.settings import DESIGN_ONLY
from cuewave.study.languages import catalogue_folders, shipped_languages
from cuewave.study.model import StudyFile
from cuewave.study.problems import Place, Problem

_NEVER_SHOWN = (
    *("contact", "recruitment", "prolific", "pay", "waves", "rules", "sentences"),
    *("source", "public_fields", "email", "simulated_outcomes"),
)
MOST_EXPLAINED = 20
"""Finding the sentence that was meant takes a while."""
MODEL_TRANSLATED = (
    "cuewave's {} was translated by a language model, and no native speaker has checked it."
)


@lru_cache(maxsize=16)
def _together(folders: tuple[Path, ...]) -> dict[str, Sentence]:
    found: dict[str, Sentence] = {}
    for english, sentence in (pair for folder in folders for pair in sentences_in(folder).items()):
        first = found.setdefault(english, sentence)
        if first is not sentence:
            found[english] = replace(first, places=first.places + sentence.places)
    return found


def known_sentences() -> dict[str, Sentence]:
    return _together(catalogue_folders())


def _of_its_tasks(study: StudyFile) -> dict[str, Sentence]:
    return _together(tuple(task.locales for task in (generic(), *study.tasks) if task.locales))


def wording_of(study: StudyFile) -> Iterator[tuple[Place, str]]:
    """The texts in its settings that participants read, defaults included."""
    whole, design = study.model_dump(), study.model_dump(context=DESIGN_ONLY)
    whole["parts"] = {name: whole["parts"][name] for name in study.parts_in_use}
    yield from _correctable(whole, design, ())
    if details := study.prolific.content_warning_details:
        yield ("prolific", "content_warning_details"), details


def _correctable(whole: Any, design: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(whole, dict | list):
        for key, value in whole.items() if isinstance(whole, dict) else enumerate(whole):
            is_a_name = place == ("parts",)
            if is_a_name or key not in _NEVER_SHOWN:
                yield from _correctable(value, design and design[key], (*place, key))
    elif isinstance(whole, str) and whole and design is None:
        yield place, whole


def needed_sentences(study: StudyFile) -> list[Sentence]:
    """Those of cuewave and its tasks, and the wording that it has kept from presets."""
    needed = {
        english: sentence
        for english, sentence in _of_its_tasks(study).items()
        if not (sentence.places and all(place.endswith(".toml") for place in sentence.places))
    }
    known = known_sentences()
    needed |= {text: known[text] for _, text in wording_of(study) if text in known}
    return list(needed.values())


def for_the_browser(study: StudyFile) -> dict[str, Translation]:
    translations = study.speech.translations
    return {
        english: translations[english]
        for english, sentence in (_of_its_tasks(study) if translations else {}).items()
        if sentence.is_for_browser and english in translations
    }


def why_refused(study: StudyFile, english: str, text: Translation) -> str | None:
    known = known_sentences()
    if english in known:
        return known[english].why_not(text, study.speech)
    if study.missing_parts:
        return None
    close = get_close_matches(english[:300], known, n=1, cutoff=0.75)
    remedy = f'Did you mean "{close[0]}"?' if close else "Copy its English exactly, or take it out."
    return f"cuewave has no such sentence. {remedy}"


def sentence_faults(study: StudyFile) -> Iterator[Problem]:
    reasons = (
        (english, why_refused(study, english, text)) for english, text in study.sentences.items()
    )
    problems = (Problem(("sentences", english), why) for english, why in reasons if why)
    return islice(problems, MOST_EXPLAINED)


def missing_sentences(study: StudyFile) -> list[Sentence]:
    language = study.speech
    if language.is_english:
        return []
    return [each for each in needed_sentences(study) if each.english not in language.translations]


def untranslated(
    study: StudyFile, before: StudyFile | None = None, version: int | None = None
) -> Iterator[Problem]:
    """What was missing `before`, as after an upgrade, must not stand in the way of other edits.
    `version` is that of a proposed amendment."""
    excused = {each.english for each in missing_sentences(before)} if before else set()
    if missing := [each for each in missing_sentences(study) if each.english not in excused]:
        source = "`cuewave study sentences` or Setup gives you"
        if version:
            source = f"`cuewave study sentences` gives you with `--version {version}`"
            source += ", load it, and amend again"
        examples = ", ".join(f'"{sentence.english[:60]}"' for sentence in missing[:3])
        yield Problem(
            ("language",),
            f"{count_of(len(missing), 'sentence has', 'sentences have')} no {study.speech.name} "
            f"yet, and would be shown in English{', such as' if missing[3:] else ':'} {examples}. "
            f"Translate them in the file that {source}.",
        )


def is_model_translated(study: StudyFile) -> bool:
    """Whether any of what it shows comes from the catalogues that cuewave ships."""
    return study.language.partition("-")[0] in shipped_languages() and any(
        sentence.english not in study.sentences for sentence in needed_sentences(study)
    )
