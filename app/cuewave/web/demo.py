"""The demo's front page."""

import secrets

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct.roster import Invitee, add_invitees
from cuewave.study.starters import demo_names
from cuewave.web.context import current_lab

blueprint = Blueprint("demo", __name__)


@blueprint.get("/")
def front() -> str:
    return render_template("participant/demo.html")


@blueprint.post("/demo/<name>")
def play(name: str) -> ResponseReturnValue:
    if name not in demo_names():
        abort(404)
    [key] = add_invitees(current_lab(), name, [Invitee(f"visitor-{secrets.token_hex(4)}")])
    return redirect(url_for("participant.landing", name=name, key=key), 303)
