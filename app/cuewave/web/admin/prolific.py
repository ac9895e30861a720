"""The connection to Prolific, and the studies there."""

from typing import Annotated

from flask import g
from werkzeug import Response

from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.platforms.failure import advising
from cuewave.web.admin.fields import Ticked, Wave, between, otherwise
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back

Places = Annotated[
    int, between(1, prolific_studies.MOST_PLACES), otherwise("Give a whole number of places.")
]
Agreed = Annotated[Ticked, otherwise("Publishing spends money. Tick the box to confirm it.")]


@blueprint.post("/studies/<name>/prolific/connect")
def connect_prolific(name: str, *, token: str, workspace: str, project: str = "") -> Response:
    prolific_account.connect(g.lab, name, token, workspace, project)
    return back("Connected to Prolific.")


@blueprint.post("/studies/<name>/prolific/disconnect")
def disconnect_prolific(name: str) -> Response:
    prolific_account.disconnect(g.lab, name)
    return back("The token is deleted. The studies on Prolific are as they were.")


@blueprint.post("/studies/<name>/prolific/drafts")
def create_drafts(name: str, *, places: Places) -> Response:
    with advising("Nothing has been spent, and trying again makes no second draft."):
        prolific_studies.create_drafts(g.lab, name, places)
    return back("The drafts on Prolific are up to date. Nothing has been spent.")


@blueprint.post("/studies/<name>/prolific/publish")
def publish(name: str, *, agreed: Agreed, wave: Wave) -> Response:
    prolific_studies.publish(g.lab, name, wave)
    return back("Published on Prolific.")


@blueprint.post("/studies/<name>/prolific/balance")
def check_balance(name: str) -> Response:
    prolific_studies.check_balance(g.lab, name)
    return back("The balance and fees are up to date.")


@blueprint.post("/studies/<name>/prolific/places")
def raise_places(name: str, *, places: Places) -> Response:
    prolific_studies.raise_places(g.lab, name, places)
    return back("Day 0 has those places on Prolific.")


@blueprint.post("/studies/<name>/prolific/stop")
def stop_on_prolific(name: str) -> Response:
    prolific_studies.stop_all(g.lab, name)
    return back("Every wave is stopped on Prolific.")
