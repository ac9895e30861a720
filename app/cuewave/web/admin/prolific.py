"""The connection to Prolific, and the studies there."""

from typing import Any

from flask import g, request
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from cuewave.conduct import prolific_account, prolific_studies
from cuewave.errors import Refusal
from cuewave.overview.view import View
from cuewave.store.outreach import ProlificAccount, ProlificWave
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import (
    typed_number,
    typed_wave,
)


def prolific_card(view: View) -> dict[str, Any]:
    remotes = view.tx.scalars(select(ProlificWave).filter_by(study_id=view.study.id))
    return {
        "account": view.tx.get(ProlificAccount, view.study.id),
        "remotes": {remote.wave: remote for remote in remotes if remote.remote_id},
    }


@blueprint.post("/studies/<name>/prolific/connect")
def connect_prolific(name: str) -> ResponseReturnValue:
    form = request.form
    prolific_account.connect(g.lab, name, form["token"], form["workspace"], form.get("project", ""))
    return back("Connected to Prolific.")


@blueprint.post("/studies/<name>/prolific/disconnect")
def disconnect_prolific(name: str) -> ResponseReturnValue:
    prolific_account.disconnect(g.lab, name)
    return back("The token is deleted. The studies on Prolific are as they were.")


@blueprint.post("/studies/<name>/prolific/drafts")
def create_drafts(name: str) -> ResponseReturnValue:
    prolific_studies.create_drafts(g.lab, name, int(typed_number("places", 1)))
    return back("Each wave has a draft on Prolific. Nothing has been spent.")


@blueprint.post("/studies/<name>/prolific/publish")
def publish(name: str) -> ResponseReturnValue:
    if "agreed" not in request.form:
        raise Refusal("Publishing spends money. Tick the box to confirm it.")
    prolific_studies.publish(g.lab, name, typed_wave(name))
    return back("Published on Prolific.")
