"""Getting a study ready, rehearsing it, and changing its state."""

from flask import flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct import studies
from cuewave.conduct.signposts import signposts
from cuewave.conduct.simulation import simulate, unplayed_parts
from cuewave.study.launch import PROLIFIC_MINIMUM_HOURLY, estimates, most_for_one_person
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import study_page, typed_number, viewing
from cuewave.web.apart import apart

MOST_REHEARSED = 100
_CHANGES = {
    "launch": (studies.launch_study, "The study is live."),
    "pause": (studies.pause_study, "Newcomers are turned away. Follow-ups go on."),
    "close": (studies.close_study, "The study is closed. Sessions under way may finish."),
}


@blueprint.get("/studies/<name>/setup")
def setup(name: str) -> str:
    with viewing(name) as view:
        return study_page(
            "setup",
            view,
            blockers=studies.launch_blockers(g.lab, view.tx, view.study),
            estimates=estimates(view.file),
            minimum=PROLIFIC_MINIMUM_HOURLY.get(view.file.pay.currency),
            most=most_for_one_person(view.file),
            signposts=signposts(view.study, view.file, request.url_root),
            unplayed=unplayed_parts(view.file),
            most_rehearsed=MOST_REHEARSED,
        )


@blueprint.post("/studies/<name>/<any(launch, pause, close):change>")
def change_state(name: str, change: str) -> ResponseReturnValue:
    act, message = _CHANGES[change]
    act(g.lab, name)
    if change != "launch":
        return back(message)
    flash(message, "fine")
    return redirect(url_for(".recruitment", name=name), 303)


@blueprint.post("/studies/<name>/rehearse")
def rehearse(name: str) -> ResponseReturnValue:
    people = int(typed_number("people", 1, MOST_REHEARSED))
    apart(simulate, g.lab, name=name, participants=people, seed=1)
    flash(f"{people} simulated people have been through every wave.", "fine")
    return redirect(url_for(".overview", name=name, data="rehearsal"), 303)
