"""Keeping a study file explicit about whose links it accepts."""

import tomlkit

from cuewave.study.model import StudyFile
from cuewave.study.parsing import read_study


def naming_platforms(text: str, before: StudyFile | None = None) -> str:
    """The key's default lets in MTurk's unsigned links. Stored studies rely on that, so it stays,
    and any other file that leaves the key out has it written in."""
    if _names_them(read_study(text)) or (before and not _names_them(before)):
        return text
    document = tomlkit.parse(text)
    recruitment = document.setdefault("recruitment", tomlkit.table())
    recruitment["platforms"] = before.recruitment.platforms if before else ["prolific"]
    return tomlkit.dumps(document)


def _names_them(study: StudyFile) -> bool:
    return "platforms" in study.recruitment.model_fields_set
