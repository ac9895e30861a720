"""Errors as the caller can use them: JSON for the runner, text for scripts, else a page."""

import secrets

from flask import Flask, Response, current_app, make_response, render_template, request
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from cuewave.core.tracebacks import frames_and_types
from cuewave.errors import NotFound, Refusal, TaskMissing
from cuewave.web.messages import reply


def handle_failures(app: Flask) -> None:
    app.register_error_handler(Refusal, refused)
    app.register_error_handler(HTTPException, _http_error)
    for outage in (OperationalError, InterfaceError, PoolTimeout):
        app.register_error_handler(outage, _database_away)
    app.register_error_handler(Exception, _crashed)


def _respond(message: str, status: int) -> Response:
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
        advice = "or tell the researcher through the site or message that invited you"
        message = f"This study is not available just now. Please try again later, {advice}."
        return _respond(message, 503)
    return _respond(str(refusal), 404 if isinstance(refusal, NotFound) else 400)


def _http_error(error: HTTPException) -> Response:
    message = error.description or error.name
    if isinstance(error, RequestEntityTooLarge):
        message = f"The request is too large: the limit is {request.max_content_length:,} bytes."
    response = _respond(message, error.code or 500)
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _database_away(error: Exception) -> Response:
    cause = error.orig if isinstance(error, DBAPIError) else error
    current_app.logger.error("The database is not available: %s", str(cause).partition("\n")[0])
    response = _respond("The database is not available just now. Please try again shortly.", 503)
    response.retry_after = 1
    return response


def _crashed(error: Exception) -> Response:
    if current_app.testing:
        raise error
    code = secrets.token_hex(4)
    current_app.logger.error("Error %s on %s:\n%s", code, request.url_rule, frames_and_types(error))
    return _respond(f"Something went wrong on our side. If you write to us, quote {code}.", 500)
