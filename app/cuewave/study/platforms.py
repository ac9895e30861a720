"""Keeping a study file explicit about whose links it accepts."""

import tomlkit

from cuewave.study.model import StudyFile
from cuewave.study.parsing import read_study


def naming_platforms(text: str, before: StudyFile) -> str:
    """The key's default lets in MTurk's unsigned links. Stored studies rely on that, so it stays.
    Every preset names its platforms, and an edit that leaves them out has them written back."""
    if _names_them(read_study(text)) or not _names_them(before):
        return text
    document = tomlkit.parse(text)
    recruitment = document.setdefault("recruitment", tomlkit.table())
    recruitment["platforms"] = before.recruitment.platforms
    return tomlkit.dumps(document)


def _names_them(study: StudyFile) -> bool:
    return "platforms" in study.recruitment.model_fields_set
