"""A form acts once. Sent again with the same content, it gets the answer that it got before."""

import json
import secrets
from hashlib import sha256

from flask import Response, current_app, flash, g, request, session
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import SQLAlchemyError

from cuewave.operations import sent_forms
from cuewave.store.states import FormState
from cuewave.web.admin import posted, refilling
from cuewave.web.admin.cookies import SIGN_IN
from cuewave.web.admin.filters import exact

# Sending one of these again should look, or sign in or out, again.
REPEATABLE = {"admin.find_person", "admin.check_before_review", "admin.sign_in", "admin.sign_out"}
_CARRIED_IN_COOKIE = (SIGN_IN, refilling.KEPT)


def new_stamp() -> str:
    return secrets.token_urlsafe(16)


def _key() -> str | None:
    """It covers the content, so a form that was changed and sent again is a new one."""
    stamp = request.form.get(posted.STAMP)
    if not stamp or request.endpoint in REPEATABLE:
        return None
    files = {field: sha256(content).hexdigest() for field, (content, _) in posted.files().items()}
    # An outcome is for its sender alone. A change of password outlasts the sign-in that sent it.
    sender = g.lab.actor if request.endpoint != "admin.change_password" else ""
    content = json.dumps([stamp, sender, request.path, posted.typed(), files], sort_keys=True)
    return sha256(content.encode()).hexdigest()


def was_sent() -> bool:
    sent = (key := _key()) and sent_forms.find(g.lab, key)
    return bool(sent and sent.state != FormState.REFUSED)


def claim() -> ResponseReturnValue | None:
    """None if this request is the one to act."""
    if not (key := _key()):
        return None
    sent_forms.forget_old(g.lab)
    while not sent_forms.claim(g.lab, key):
        if answer := earlier_answer():
            return answer
    g.claimed, g.cookie_before = key, dict(session)
    g.flashed_before = list(session.get("_flashes", ()))
    return None


def earlier_answer() -> ResponseReturnValue | None:
    key = _key()
    if not key or not (sent := sent_forms.wait_for(g.lab, key)):
        return None
    already = f"This form was already sent ({exact(sent.at)}), and was not acted on again."
    see = "See whether it took effect before you send it afresh."
    if sent.state == FormState.RUNNING:
        return refilling.back_to_form(f"{already} It has not finished. {see}", "late")
    if (outcome := sent_forms.outcome(g.lab, key, sent)) is None:
        return refilling.back_to_form(f"{already} To do it once more, send it afresh.", "late")
    if outcome["status"] >= 500:
        return refilling.back_to_form(f"{already} It ended in an error. {see}", "late")
    session.update(outcome["cookie"])
    if outcome["location"] and sent.state == FormState.DONE:
        outcome["flashes"].append(("busy", f"{already} What you see is its result."))
    for level, message in outcome["flashes"]:
        if (level, message) not in session.get("_flashes", ()):
            flash(message, level)
    headers = {"Location": outcome["location"]} if outcome["location"] else {}
    return Response(outcome["page"], outcome["status"], headers)


def record(response: Response) -> Response:
    if not (key := g.pop("claimed", None)):
        return response
    try:
        if response.mimetype != "text/html":
            # A download leaves its form on the screen, and is checked anew each time.
            sent_forms.release(g.lab, key)
            return response
        changed = (name for name in _CARRIED_IN_COOKIE if name in session)
        outcome = {
            "status": response.status_code,
            "location": response.location,
            "page": response.get_data(as_text=True),
            "flashes": session.get("_flashes", [])[len(g.flashed_before) :],
            "cookie": {n: session[n] for n in changed if session[n] != g.cookie_before.get(n)},
        }
        refused = g.get("refused", False) or 400 <= response.status_code < 500
        sent_forms.finish(g.lab, key, outcome, refused=refused)
    except SQLAlchemyError as error:
        # The change itself stands, and its answer must say so. The claim still stops a repeat.
        current_app.logger.error("A form's outcome was not stored: %s", type(error).__name__)
    return response
