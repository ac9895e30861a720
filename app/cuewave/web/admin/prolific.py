"""The connection to Prolific, and the studies there."""

from functools import partial
from typing import Any

from flask import g, request
from flask.typing import ResponseReturnValue

from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.prolific import drafts as prolific_drafts
from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.conduct.prolific import sync as prolific_sync
from cuewave.core.money import to_minor
from cuewave.dashboard.prolific_notices import notice_about
from cuewave.dashboard.view import View
from cuewave.errors import Refusal
from cuewave.store.prolific import ProlificAccount, ProlificWave
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import typed_number, typed_wave


def prolific_card(view: View) -> dict[str, Any]:
    """From what is stored, so that the tab opens while Prolific is down."""
    file, account = view.file, view.tx.get(ProlificAccount, view.study.id)
    remotes = {remote.wave: remote for remote in prolific_sync.waves_of(view.tx, view.study)}
    with_fees = 1 + ((account.fee_rate or 0) if account else 0)

    def place_cost(remote: ProlificWave) -> int:
        published = remote.reward if remote.published_at else None
        base_pay = to_minor(file.wave(remote.wave).base_pay, file.pay.currency)
        return round((published or base_pay) * with_fees)

    return {
        "account": account,
        "remotes": remotes,
        "remote_notice": partial(notice_about, view),
        "screening_reward": prolific_drafts.screening_reward(file),
        "publishing_cost": lambda remote: round(prolific_drafts.rewards(file, remote) * with_fees),
        "place_cost": place_cost,
    }


def _typed_places() -> int:
    places = typed_number("places", 1, prolific_studies.MOST_PLACES)
    if not places.is_integer():
        raise Refusal("Give a whole number of places.")
    return int(places)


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
    prolific_studies.create_drafts(g.lab, name, _typed_places())
    return back("The drafts on Prolific are up to date. Nothing has been spent.")


@blueprint.post("/studies/<name>/prolific/publish")
def publish(name: str) -> ResponseReturnValue:
    if "agreed" not in request.form:
        raise Refusal("Publishing spends money. Tick the box to confirm it.")
    prolific_studies.publish(g.lab, name, typed_wave(name))
    return back("Published on Prolific.")


@blueprint.post("/studies/<name>/prolific/balance")
def check_balance(name: str) -> ResponseReturnValue:
    prolific_studies.check_balance(g.lab, name)
    return back("The balance and fees are up to date.")


@blueprint.post("/studies/<name>/prolific/places")
def raise_places(name: str) -> ResponseReturnValue:
    prolific_studies.raise_places(g.lab, name, _typed_places())
    return back("Day 0 has those places on Prolific.")


@blueprint.post("/studies/<name>/prolific/stop")
def stop_on_prolific(name: str) -> ResponseReturnValue:
    prolific_studies.stop_all(g.lab, name)
    return back("Every wave is stopped on Prolific.")
