"""Erasing a person, and unlinking a study."""

from flask import flash, g, redirect, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct.erasure import erase, unlink
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import confirmed


@blueprint.post("/studies/<name>/people/<subject>/erase")
def erase_person(name: str, subject: str) -> ResponseReturnValue:
    confirmed(subject, "erase this person")
    erase(g.lab, name, subject)
    flash("The person is erased.", "fine")
    return redirect(url_for(".people", name=name), 303)


@blueprint.post("/studies/<name>/unlink")
def unlink_study(name: str) -> ResponseReturnValue:
    confirmed(name, "unlink the study")
    unlink(g.lab, name)
    return back("Every platform ID and e-mail address is deleted. The data are kept.")
