"""What Methods says of a study's language."""

from dataclasses import dataclass
from itertools import pairwise

from cuewave.conduct.studies.versions import launched_versions
from cuewave.dashboard.view import View
from cuewave.study.sentences import MODEL_TRANSLATED, is_model_translated, missing_sentences


@dataclass(frozen=True)
class LanguageUsed:
    model_translated: str | None
    """The sentence that says so, if any version since the launch was."""
    missing: int
    corrections: list[tuple[int, int]]
    """Each version since the launch that changed sentences, and how many."""


def language_used(view: View) -> LanguageUsed:
    versions = launched_versions(view.lab, view.tx, view.study)
    corrections = []
    for (_, old), (number, new) in pairwise(versions.items()):
        either = old.sentences | new.sentences
        if count := sum(old.sentences.get(each) != new.sentences.get(each) for each in either):
            corrections.append((number, count))
    by_model = any(map(is_model_translated, versions.values()))
    warning = MODEL_TRANSLATED.format(view.file.speech.name) if by_model else None
    return LanguageUsed(warning, len(missing_sentences(view.file)), corrections)
