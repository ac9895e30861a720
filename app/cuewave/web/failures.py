"""Errors as the caller can use them: JSON for the runner, text for scripts, else a page."""

import errno
import secrets
from pathlib import PurePosixPath
from urllib.parse import quote

from flask import Flask, Response, current_app, make_response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import HTTPException, MethodNotAllowed, RequestEntityTooLarge

from cuewave.core.language import ENGLISH, N_, _, speaking
from cuewave.core.tracebacks import frames_and_types
from cuewave.errors import NotFound, Refusal, TaskMissing
from cuewave.store.waiting import OUTAGES, cause_of
from cuewave.web.language import language_of_request
from cuewave.web.messages import reply
from cuewave.web.time_limits import limit_waits


def handle_failures(app: Flask) -> None:
    limit_waits(app)
    app.register_error_handler(Refusal, refused)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(MethodNotAllowed, _no_such_method)
    for outage in OUTAGES:
        app.register_error_handler(outage, _database_away)
    app.register_error_handler(Exception, _crashed)


def _respond(message: str, status: int, *, may_wait: bool = False, **values: object) -> Response:
    """A participant is told in the study's language."""
    is_theirs = request.blueprint == "participant" or request.path.startswith("/s/")
    language = language_of_request(may_wait=may_wait) if is_theirs else ENGLISH
    with speaking(language):
        return _as_asked_for(_(message, **values), status)


def _as_asked_for(message: str, status: int) -> Response:
    if request.blueprint == "participant" and request.method == "POST":
        return reply({"error": message}, status)
    if status == 404 and request.path.startswith("/s/"):
        return make_response(render_template("participant/no_study.html"), status)
    if request.path.startswith(("/api/", "/healthz")):
        return Response(f"{message}\n", status, mimetype="text/plain")
    return make_response(render_template("failure.html", message=message, status=status), status)


def refused(refusal: Refusal) -> Response:
    if isinstance(refusal, TaskMissing) and request.blueprint == "participant":
        # On a 503 the runner keeps its answers, and tries again.
        message = N_(
            "This study is not available just now. Please try again later, or tell the researcher "
            "through the site or message that invited you."
        )
        return _respond(message, 503)
    # Other failures may be the database's, which must not be waited for again.
    status = 404 if isinstance(refusal, NotFound) else 400
    return _respond(str(refusal), status, may_wait=not request.view_args)


def _no_such_method(error: MethodNotAllowed) -> ResponseReturnValue:
    """Back can ask for the address that a form was sent to. It gets the page above that."""
    if request.method != "GET" or not request.path.startswith("/admin/"):
        return _http_error(error)
    routes = current_app.url_map.bind_to_environ(request.environ)
    above = (str(each) for each in PurePosixPath(request.path).parents)
    page = next((each for each in above if routes.test(each, "GET")), "/admin")
    return redirect(request.script_root + quote(page), 303)


def _http_error(error: HTTPException) -> Response:
    message = error.description or error.name
    if isinstance(error, RequestEntityTooLarge):
        message = f"The request is too large: the limit is {request.max_content_length:,} bytes."
    response = _respond(message, error.code or 500)
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _database_away(error: DBAPIError) -> Response:
    current_app.logger.error("The database is not available: %s", cause_of(error))
    message = N_("The database is not available just now. Please try again shortly.")
    if request.blueprint == "admin" and request.method == "POST":
        message += "\nYour change may or may not have been made, so look before you repeat it."
    if request.blueprint == "admin":
        message += (
            "\nParticipants' browsers keep their answers until it is back. If this lasts, run "
            "cuewave doctor on the server, which names the cause."
        )
    response = _respond(message, 503)
    response.retry_after = 1
    return response


def _crashed(error: Exception) -> Response:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        current_app.logger.error("A disk is full: %s failed.", request.url_rule)
        return _respond(N_("The server's disk is full. Please try again later."), 503)
    if current_app.testing:
        raise error
    code = secrets.token_hex(4)
    current_app.logger.error("Error %s on %s:\n%s", code, request.url_rule, frames_and_types(error))
    return _respond(
        N_("Something went wrong on our side. If you write to us, quote {code}."), 500, code=code
    )
