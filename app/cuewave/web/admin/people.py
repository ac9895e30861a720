"""The list of participants, one person's page, and what can be done for them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from flask import flash, g, redirect, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from cuewave.dashboard.people import FILTERS, list_people
from cuewave.dashboard.person import person_details
from cuewave.dashboard.search import look_up, why_not_found
from cuewave.errors import Refusal
from cuewave.operations.corrections import Correction, correcting, find_participant
from cuewave.store.states import (
    REHEARSAL,
    Cohort,
    Override,
)
from cuewave.web.admin.fields import (
    OR_DEFAULT,
    RowId,
    Ticked,
    Wave,
    between,
    read,
    with_fields,
)
from cuewave.web.admin.guard import back, blueprint, for_analysts
from cuewave.web.admin.pages import public_root, study_page, viewing


@blueprint.get("/studies/<name>/people")
@for_analysts
@with_fields
def people(
    name: str, *, show: str = "all", page: Annotated[int, OR_DEFAULT] = 1, subject: str = ""
) -> ResponseReturnValue:
    show = show if show in FILTERS else "all"
    with viewing(name) as view:
        if subject:
            for found in look_up(view, subject, by_identity=False):
                return redirect(url_for(".person", name=name, subject=found))
            flash("No participant has that subject code.", "late")
        shown = list_people(view, show, page)
        return study_page("people", view, filters=FILTERS, show=show, **shown._asdict())


@blueprint.post("/studies/<name>/find")
@with_fields
def find_person(name: str, *, who: str) -> ResponseReturnValue:
    """A POST, so that the ID stays out of addresses, histories and proxies' logs."""
    with viewing(name) as view:
        subjects = look_up(view, who, by_identity=True)
        if not subjects:
            raise Refusal(why_not_found(view, who))
    if len(subjects) > 1:
        flash(f"That fits more than one person. See also {', '.join(subjects[1:])}.", "late")
    return redirect(url_for(".person", name=name, subject=subjects[0]), 303)


@blueprint.get("/studies/<name>/people/<subject>")
@for_analysts
def person(name: str, subject: str) -> str:
    with viewing(name, "real") as view:
        found = find_participant(view.tx, view.study, subject)
        view = view if found.cohort == Cohort.REAL else replace(view, cohorts=REHEARSAL)
        record = person_details(view, found, with_identity=g.is_owner)
        return study_page("person", view, details=record, root=public_root())


class _Reasoned(BaseModel):
    reason: str


class _OfWave(_Reasoned):
    wave: Wave


class _Extension(_OfWave):
    hours: Annotated[float, between(0)]


class _Pay(_OfWave):
    amount: str


class _OfAmount(_Reasoned):
    row: RowId


class _Withdrawal(_Reasoned):
    delete: Ticked = False


# Each button's fields, and what it does with them.
_CORRECTIONS: dict[str, tuple[type[_Reasoned], Callable[[Correction, Any], None]]] = {
    "include": (_Reasoned, lambda c, _: c.override(Override.INCLUDE)),
    "exclude": (_Reasoned, lambda c, _: c.override(Override.EXCLUDE)),
    "follow-rules": (_Reasoned, lambda c, _: c.override(None)),
    "extend": (_Extension, lambda c, form: c.extend(form.wave, form.hours)),
    "void": (_OfWave, lambda c, form: c.void(form.wave)),
    "undo-void": (_OfWave, lambda c, form: c.undo_void(form.wave)),
    "keep-session": (_OfWave, lambda c, form: c.override_session(form.wave, Override.INCLUDE)),
    "drop-session": (_OfWave, lambda c, form: c.override_session(form.wave, Override.EXCLUDE)),
    "session-follows-rules": (_OfWave, lambda c, form: c.override_session(form.wave, None)),
    "add-pay": (_Pay, lambda c, form: c.add_pay(form.wave, form.amount)),
    "release": (_OfAmount, lambda c, form: c.release(form.row)),
    "release-as-bonus": (_OfAmount, lambda c, form: c.release(form.row, as_bonus=True)),
    "write-off": (_OfAmount, lambda c, form: c.write_off(form.row)),
    "reinstate": (_Reasoned, lambda c, _: c.reinstate()),
    "withdraw": (_Withdrawal, lambda c, form: c.withdraw(delete_data=form.delete)),
}


@blueprint.post("/studies/<name>/people/<subject>")
@with_fields
def correct(name: str, subject: str, *, action: str) -> ResponseReturnValue:
    if action not in _CORRECTIONS:
        raise Refusal("That is not something that can be done for a participant.")
    model, act = _CORRECTIONS[action]
    form = read(model)
    with correcting(g.lab, name, subject, form.reason) as correction:
        act(correction, form)
    return back("Done.")
