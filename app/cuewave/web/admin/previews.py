"""What participants will see of a form's settings, before they are saved."""

from collections.abc import Callable

from flask import render_template

from cuewave.conduct.sessions.messages import SentTrial
from cuewave.core.language import speaking
from cuewave.parts.registry import part_types, tasks
from cuewave.study.forms.sheets import PartSheet, Sheet, TopicSheet, WaveSheet
from cuewave.study.model import StudyFile
from cuewave.study.preview import first_screens
from cuewave.web.prose import for_display

_NEEDS_MORE = "The preview appears when the form is complete, and has no errors."


def preview_of(sheet: Sheet, unsaved: Callable[[], StudyFile | None]) -> dict[str, str] | None:
    """A whole `page`, or a `note` on why there is none. None if the form shows people nothing."""
    if isinstance(sheet, TopicSheet) and "title" not in sheet.keys:
        return None
    if isinstance(sheet, PartSheet) and sheet.model.measured_by_browser:
        # A researcher's own script must not run with the dashboard's sign-in.
        return None
    if (file := unsaved()) is None:
        return {"note": _NEEDS_MORE}
    with speaking(file.speech):
        if not isinstance(sheet, PartSheet):
            day = sheet.new_day if isinstance(sheet, WaveSheet) else 0
            wave = file.wave(file.position_of(day) or 1)
            if not set(file.parts) >= {name for each in file.waves for name in each.part_names}:
                return {"note": _NEEDS_MORE}
            return {"page": render_template("participant/preview.html", file=file, wave=wave)}
        try:
            trials = [
                SentTrial(seq=n, kind=each.kind, part=sheet.called, show=each.show, progress=0)
                for n, each in enumerate(first_screens(file, sheet.called))
            ]
        except (LookupError, ValueError, RecursionError, AssertionError):
            return {"note": "This part builds on others that are not set up for it yet."}
        owners = [task for task in tasks().values() if part_types()[sheet.type] in task.parts]
        shown = {"trials": for_display(trials), "tasks": owners}
        return {"page": render_template("participant/preview.html", file=file, **shown)}
