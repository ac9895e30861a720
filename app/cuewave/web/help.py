"""The study's help, which every participant's page holds, so that it opens without a connection."""

from flask import current_app, request

from cuewave.study.model import StudyFile


def study_help(file: StudyFile | None = None) -> str:
    """Without the file, as on an error's page, it is what this process last saw for the study."""
    name = (request.view_args or {}).get("name") if request.blueprint == "participant" else None
    known: dict[str, str] = current_app.extensions.setdefault("help", {})
    if name and file:
        known[name] = file.speech.sentence(file.help).strip()
    return known.get(name or "", "")
