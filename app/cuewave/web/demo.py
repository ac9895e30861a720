"""The demo's front page."""

import secrets

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct.invitations.roster import Invitee, add_invitees
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.parts.registry import tasks
from cuewave.study.starters import demo_names
from cuewave.web.context import current_lab

blueprint = Blueprint("demo", __name__)


@blueprint.get("/")
def front() -> str:
    lab = current_lab()
    with lab.db.read() as tx:
        files = {name: lab.file(tx, find_study(tx, name)) for name in demo_names()}
    minutes = {name: file.whole_minutes(file.waves[0]) for name, file in files.items()}
    demos = [(task, name) for task in tasks().values() for name in task.demo_files]
    full = [(task, name) for task, name in demos if not name.endswith("-short")]
    return render_template("participant/demo.html", demos=full, minutes=minutes)


@blueprint.post("/demo/<name>")
def play(name: str) -> ResponseReturnValue:
    if name not in demo_names():
        abort(404)
    [key] = add_invitees(current_lab(), name, [Invitee(f"visitor-{secrets.token_hex(4)}")])
    return redirect(url_for("participant.landing", name=name, key=key), 303)
