"""Amending the study called "study" by replacing pieces of its text."""

from cuewave.conduct.amendments import making, proposing
from cuewave.conduct.studies.lifecycle import find_study, study_text


def edited(lab, *replacements, add=""):
    with lab.db.read() as tx:
        text = study_text(tx, find_study(tx, "study"))
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    return f"{text}\n{add}" if add else text


def propose(lab, *replacements, add="", files=None, reason="A test"):
    """Gives the preview."""
    text = edited(lab, *replacements, add=add)
    return making.preview(lab, "study", proposing.propose(lab, "study", text, files, reason=reason))


def confirm(lab, preview):
    return making.make(lab, "study", preview.version, preview.fingerprint)


def amend(lab, *replacements, **more):
    confirm(lab, preview := propose(lab, *replacements, **more))
    return preview
