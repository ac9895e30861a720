"""Handing a study's sentences out to be edited, and saving what comes back."""

from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import find_study, push_study, study_text
from cuewave.core.words import count_of
from cuewave.study.parsing import read_study
from cuewave.study.sentence_file import (
    changed_sentences,
    read_sentence_file,
    sentence_file,
    with_sentences,
)
from cuewave.study.sentences import missing_sentences


def sentences_to_edit(lab: Lab, name: str, version: int | None = None) -> bytes:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        version = version or study.version
        study_text(tx, study, version)  # Refuses a version that there is not.
        file = lab.version(tx, study.id, version)
    return sentence_file(file, name, version)


def save_sentences(lab: Lab, name: str, content: bytes) -> str:
    """Only what was changed in the file is written, so later work on the rest stays."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        text, latest = study_text(tx, study), lab.file(tx, study)
    edited, before = read_sentence_file(latest, content), latest
    from_study, from_version = edited.source
    if from_study == name and from_version in map(str, range(1, study.version)):
        with lab.db.read() as tx:
            before = lab.version(tx, study.id, int(from_version))
    mine = changed_sentences(before, edited.texts)
    differing = changed_sentences(latest, edited.texts)
    changes = {english: words for english, words in differing.items() if english in mine}
    version, news = study.version, []
    if changes:
        text = with_sentences(text, changes)
        version = push_study(lab, name, text, based_on=study.version)
        latest = read_study(text)
    for count, one, many in (
        (len(differing) - len(changes), *_SAVED_SINCE),
        (edited.unsure, *_UNSURE),
        (len(missing_sentences(latest)), "is still missing.", "are still missing."),
    ):
        news += [count_of(count, one, many)] * bool(count)
    changed = count_of(len(changes), "sentence", "sentences")
    return " ".join([f"{changed} changed. The study file is at version {version}.", *news])


_SAVED_SINCE = (
    "was saved after this file was made, and is kept.",
    "were saved after this file was made, and are kept.",
)
_UNSURE = (
    'is marked "fuzzy" (needs work), and was passed over.',
    'are marked "fuzzy" (needs work), and were passed over.',
)
