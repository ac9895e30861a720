"""The list of participants, one person's page, and what can be done for them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated

from flask import flash, g, redirect, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, OnErrorOmit, create_model
from werkzeug import Response

from cuewave.conduct.sessions import measuring
from cuewave.dashboard.alerts import open_alerts_of
from cuewave.dashboard.people import PeoplePage
from cuewave.dashboard.person import PersonDetails
from cuewave.dashboard.search import look_up, why_not_found
from cuewave.errors import Refusal
from cuewave.operations.corrections import Correction, correcting, find_participant
from cuewave.store.states import REHEARSAL, Cohort, Override
from cuewave.web.admin.fields import RowId, Ticked, Wave, between, read
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, public_root, study_page, viewing


@blueprint.get("/studies/<name>/people", open_to="analysts")
def people(
    name: str, *, show: str = "all", page: OnErrorOmit[int] = 1, subject: str = ""
) -> ResponseReturnValue:
    with viewing(name) as view:
        if subject:
            for found in look_up(view, subject, by_identity=False):
                return redirect(url_for(".person", name=name, subject=found))
            flash("No participant has that subject code.", "late")
        shown = PeoplePage(view, show, page)
        return study_page("people", view, **vars(shown))


@blueprint.post("/studies/<name>/find")
def find_person(name: str, *, who: str) -> Response:
    """A POST, so that the ID stays out of addresses, histories and proxies' logs."""
    with viewing(name) as view:
        subjects = look_up(view, who, by_identity=True)
        if not subjects:
            raise Refusal(why_not_found(view, who))
    if len(subjects) > 1:
        flash(f"That fits more than one person. See also {', '.join(subjects[1:])}.", "late")
    return redirect(url_for(".person", name=name, subject=subjects[0]), 303)


@blueprint.get("/studies/<name>/people/<subject>", open_to="analysts")
def person(name: str, subject: str) -> str:
    with viewing(name, "real") as view:
        found = find_participant(view.tx, view.study, subject)
        view = view if found.cohort == Cohort.REAL else replace(view, cohorts=REHEARSAL)
        record = PersonDetails(view, found, with_identity=g.is_owner)
        alerts = open_alerts_of(view, found)
        return study_page("person", view, details=record, open_alerts=alerts, root=public_root())


_NOTHING = create_model("Nothing")
_WAVE = create_model("OfWave", wave=(Wave, ...))
_HOURS = create_model("Hours", __base__=_WAVE, hours=(Annotated[float, between(0)], ...))
_AMOUNT = create_model("Amount", __base__=_WAVE, amount=(str, ...))
_ROW = create_model("OfRow", row=(RowId, ...))
_DELETE = create_model("Delete", delete=(Ticked, False))
# What each button does, and the fields that it passes on, in order.
_CORRECTIONS: dict[str, tuple[Callable[..., None], type[BaseModel]]] = {
    "include": (partial(Correction.override, decision=Override.INCLUDE), _NOTHING),
    "exclude": (partial(Correction.override, decision=Override.EXCLUDE), _NOTHING),
    "follow-rules": (partial(Correction.override, decision=None), _NOTHING),
    "extend": (Correction.extend, _HOURS),
    "void": (Correction.void, _WAVE),
    "undo-void": (Correction.undo_void, _WAVE),
    "keep-session": (partial(Correction.override_session, decision=Override.INCLUDE), _WAVE),
    "drop-session": (partial(Correction.override_session, decision=Override.EXCLUDE), _WAVE),
    "session-follows-rules": (partial(Correction.override_session, decision=None), _WAVE),
    "add-pay": (Correction.add_pay, _AMOUNT),
    "release": (Correction.release, _ROW),
    "release-as-bonus": (partial(Correction.release, as_bonus=True), _ROW),
    "write-off": (Correction.write_off, _ROW),
    "reinstate": (Correction.reinstate, _NOTHING),
    "withdraw": (lambda c, delete: c.withdraw(delete_data=delete), _DELETE),
}


@blueprint.post("/studies/<name>/people/<subject>")
def correct(name: str, subject: str, *, action: str, reason: str) -> Response:
    if action not in _CORRECTIONS:
        raise Refusal("That is not something that can be done for a participant.")
    act, model = _CORRECTIONS[action]
    values = read(model).values()

    def transaction() -> None:
        with correcting(g.lab, name, subject, reason) as correction:
            act(correction, *values)

    measuring.run(g.lab, transaction)
    return back("Done.")
