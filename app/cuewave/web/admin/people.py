"""The list of participants, one person's page, and what can be done for them."""

from collections.abc import Callable
from dataclasses import replace

from flask import flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct.payments.ledger import KINDS
from cuewave.dashboard.people import FILTERS, PAGE_SIZE, list_people
from cuewave.dashboard.person import person_details
from cuewave.dashboard.search import look_up, why_not_found
from cuewave.errors import Refusal
from cuewave.operations.corrections import Correction, correcting, find_participant
from cuewave.platforms.links import PLATFORMS
from cuewave.store.people import REAL, REHEARSAL
from cuewave.web.admin.guard import back, blueprint, for_analysts
from cuewave.web.admin.pages import public_root, study_page, typed_number, viewing


@blueprint.get("/studies/<name>/people")
@for_analysts
def people(name: str) -> ResponseReturnValue:
    show = request.args.get("show", "all")
    show = show if show in FILTERS else "all"
    page = request.args.get("page", 1, type=int)
    with viewing(name) as view:
        if typed := request.args.get("subject"):
            for subject in look_up(view, typed, by_identity=False):
                return redirect(url_for(".person", name=name, subject=subject))
            flash("No participant has that subject code.", "late")
        total, page, listed = list_people(view, show, page)
        paging = {"page": page, "pages": -(-total // PAGE_SIZE)}
        return study_page(
            "people", view, filters=FILTERS, show=show, total=total, listed=listed, **paging
        )


@blueprint.post("/studies/<name>/find")
def find_person(name: str) -> ResponseReturnValue:
    """A POST, so that the ID stays out of addresses, histories and proxies' logs."""
    with viewing(name) as view:
        subjects = look_up(view, request.form["who"], by_identity=True)
        if not subjects:
            raise Refusal(why_not_found(view, request.form["who"]))
    if len(subjects) > 1:
        flash(f"That fits more than one person. See also {', '.join(subjects[1:])}.", "late")
    return redirect(url_for(".person", name=name, subject=subjects[0]), 303)


@blueprint.get("/studies/<name>/people/<subject>")
@for_analysts
def person(name: str, subject: str) -> str:
    with viewing(name, "real") as view:
        found = find_participant(view.tx, view.study, subject)
        view = view if found.cohort == REAL else replace(view, cohorts=REHEARSAL)
        record = person_details(view, found, with_identity=g.is_owner)
        labels = {"kinds": KINDS, "platforms": PLATFORMS}
        return study_page("person", view, details=record, root=public_root(), **labels)


def _wave(correction: Correction) -> int:
    return int(typed_number("wave", 1, len(correction.file.waves)))


def _row() -> int:
    return int(typed_number("row", 1))


_CORRECTIONS: dict[str, Callable[[Correction], None]] = {
    "include": lambda c: c.override("include"),
    "exclude": lambda c: c.override("exclude"),
    "follow-rules": lambda c: c.override(None),
    "extend": lambda c: c.extend(_wave(c), typed_number("hours")),
    "void": lambda c: c.void(_wave(c)),
    "undo-void": lambda c: c.undo_void(_wave(c)),
    "keep-session": lambda c: c.override_session(_wave(c), "include"),
    "drop-session": lambda c: c.override_session(_wave(c), "exclude"),
    "session-follows-rules": lambda c: c.override_session(_wave(c), None),
    "add-pay": lambda c: c.add_pay(_wave(c), request.form["amount"]),
    "release": lambda c: c.release(_row()),
    "release-as-bonus": lambda c: c.release(_row(), as_bonus=True),
    "write-off": lambda c: c.write_off(_row()),
    "reinstate": lambda c: c.reinstate(),
    "withdraw": lambda c: c.withdraw(delete_data="delete" in request.form),
}


@blueprint.post("/studies/<name>/people/<subject>")
def correct(name: str, subject: str) -> ResponseReturnValue:
    if (act := _CORRECTIONS.get(request.form["action"])) is None:
        raise Refusal("That is not something that can be done for a participant.")
    with correcting(g.lab, name, subject, request.form["reason"]) as correction:
        act(correction)
    return back("Done.")
