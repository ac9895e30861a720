"""What participants will see of a form's settings, before they are saved."""

from contextlib import suppress

from flask import render_template

from cuewave.conduct.sessions.messages import SentTrial
from cuewave.core.language import speaking
from cuewave.errors import Refusal
from cuewave.parts.registry import tasks
from cuewave.study.forms.sheets import PartSheet, Sheet, TopicSheet, WaveSheet
from cuewave.study.model import StudyFile
from cuewave.study.preview import first_screens
from cuewave.web.prose import for_display

_NEEDS_MORE = "The preview appears when the form is complete, and has no errors."


def has_a_preview(sheet: Sheet) -> bool:
    if isinstance(sheet, TopicSheet):
        return "title" in sheet.keys
    # A researcher's own script must not run with the dashboard's sign-in.
    return not (isinstance(sheet, PartSheet) and sheet.model.measured_by_browser)


def preview_of(sheet: Sheet) -> dict[str, str]:
    """A whole `page`, or a `note` on why there is none."""
    if (file := _unsaved(sheet)) is None:
        return {"note": _NEEDS_MORE}
    try:
        with speaking(file.speech):
            return {
                "page": render_template(
                    "participant/preview.html", file=file, **_shown(sheet, file)
                )
            }
    except (LookupError, ValueError, RecursionError, AssertionError):
        # Each table has been checked, but not that all which they name is there.
        return {"note": "This rests on a part or setting that the study does not have yet."}


def _unsaved(sheet: Sheet) -> StudyFile | None:
    """The study as the form would have it, if that is a study."""
    with suppress(Refusal):
        tables = sheet.applied_to(sheet.base, [])
        return None if sheet.has_errors else sheet.as_a_study(tables)
    return None


def _shown(sheet: Sheet, file: StudyFile) -> dict[str, object]:
    if not isinstance(sheet, PartSheet):
        day = sheet.new_day if isinstance(sheet, WaveSheet) else 0
        return {"wave": file.wave(file.position_of(day) or 1)}
    trials = [
        SentTrial(seq=n, kind=each.kind, part=sheet.called, show=each.show, progress=0)
        for n, each in enumerate(first_screens(file, sheet.called))
    ]
    owners = [task for task in tasks().values() if sheet.model in task.parts]
    return {"trials": for_display(trials), "tasks": owners}
