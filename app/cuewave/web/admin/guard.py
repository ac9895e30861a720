"""What every request to the dashboard passes. Unless it says otherwise, a study's page is for that
study's owners, and any other for administrators. A change needs its CSRF token, may ask first, acts
once, and keeps what was typed if it is refused."""

from collections.abc import Callable
from typing import Any, Literal

import werkzeug
from flask import (
    Blueprint,
    Response,
    abort,
    current_app,
    g,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError

from cuewave.errors import NotFound, Refusal
from cuewave.operations.questions import Unasked
from cuewave.study.folder import MAX_FOLDER_BYTES
from cuewave.web.admin import asking, caller, cookies, once, posted, refilling
from cuewave.web.admin.fields import with_fields
from cuewave.web.failures import refused

OpenTo = Literal["administrators", "owners", "analysts", "halfway", "strangers"]

MAX_UPLOAD_BYTES = MAX_FOLDER_BYTES
_LONGEST_MESSAGE = 1200
_OPEN_TO: dict[str, str] = {}


class _Dashboard(Blueprint):
    def route(
        self, rule: str, open_to: OpenTo | None = None, **options: Any
    ) -> Callable[[Any], Any]:
        """`open_to` is the lowest role that may come. Someone "halfway" has given their password
        but not yet a code. A view's keyword-only parameters are the fields of its form."""
        of_a_study = rule.startswith("/studies/<name>")
        open_to = open_to or ("owners" if of_a_study else "administrators")
        could_name_a_study = "<" in rule and not rule.startswith("/manual/")
        if could_name_a_study and not of_a_study and open_to != "administrators":
            raise ValueError(f"{rule} could reach any study. Put it under /studies/<name>.")

        def add(view: Callable[..., Any]) -> Callable[..., Any]:
            _OPEN_TO[f"{self.name}.{view.__name__}"] = open_to
            self.add_url_rule(rule, view_func=with_fields(view), **options)
            return view

        return add


blueprint = _Dashboard("admin", __name__, url_prefix="/admin")
# These run last first, so the page that is recorded has been refilled.
blueprint.after_request(once.record)
blueprint.after_request(refilling.refill)
blueprint.register_error_handler(Unasked, asking.about)


@blueprint.before_request
def _check_access() -> ResponseReturnValue | None:
    open_to = _OPEN_TO.get(request.endpoint or "", "administrators")
    caller.identify()
    if g.is_owner or (not g.user and cookies.device_marks()):
        request.max_content_length = MAX_UPLOAD_BYTES
        request.max_form_memory_size = 8 * 2**20
    if open_to == "halfway":
        g.halfway = cookies.halfway_user()
        if not g.halfway:
            return _sign_in_afresh()
    elif open_to != "strangers":
        if not g.user:
            return _ask_to_sign_in()
        _check_role(open_to)
        if answer := _repeated("admin.delete_draft"):
            return answer
        caller.check_study()
    if any("\0" in value for value in request.values.values()):
        abort(400, "The form holds a NUL character, which is not text.")
    return None


def _check_role(open_to: str) -> None:
    if not g.is_admin and open_to == "administrators":
        abort(403, "This is for the server's administrators.")
    if not g.is_owner and open_to != "analysts":
        abort(403, "This is for owners. Your account can look at studies and download their data.")


@blueprint.after_request
def _reload_once_shut_out(response: Response) -> Response:
    """A page that refreshes itself would otherwise go on showing what it had."""
    if "HX-Request" in request.headers and response.status_code in (401, 403, 404):
        response.headers["HX-Refresh"] = "true"
    return response


def _ask_to_sign_in() -> ResponseReturnValue:
    if "HX-Request" in request.headers:
        return "", 401
    if posted.is_from_our_form() and request.endpoint != "admin.sign_out":
        if answer := _repeated("admin.change_password"):
            return answer
        return render_template("admin/sign_in.html", held=refilling.held_fields()), 401
    wanted = request.full_path.rstrip("?") if request.method == "GET" else None
    return redirect(url_for("admin.sign_in", next=wanted))


def _repeated(endpoint: str) -> ResponseReturnValue | None:
    """For a form whose first click ends what the second one needs: the sign-in, or the study."""
    is_repeat = request.endpoint == endpoint and once.was_sent()
    return once.earlier_answer() if is_repeat else None


@blueprint.before_request
def _check_form() -> ResponseReturnValue | None:
    if request.method != "POST":
        return None
    try:
        current_app.extensions["csrf"].protect()
    except CSRFError:
        return _expired()
    if asking.CANCEL in request.form:
        return refilling.back_to_form()
    question = asking.question()
    return asking.page(question) if question and not once.was_sent() else once.claim()


def _expired() -> ResponseReturnValue:
    """The page is from before a sign-in, perhaps one in another tab."""
    if not posted.is_from_our_form():
        abort(400, "That form has expired, so nothing was changed. Reload its page and try again.")
    if request.endpoint not in refilling.SIGNING_IN:
        message = "That page was from an earlier sign-in, so nothing was changed. Please try again."
        return _repeated("admin.change_password") or refilling.back_to_form(message, "late")
    return _sign_in_afresh()


def _sign_in_afresh() -> ResponseReturnValue:
    if g.user:
        return after_sign_in()
    problem = "That page had expired. Please sign in again."
    return render_template("admin/sign_in.html", problem=problem, held=refilling.held_fields()), 400


def after_sign_in() -> werkzeug.Response:
    """A form that was held is shown again, never sent on: its sender was not signed in."""
    if draft := refilling.held_draft():
        message = "You had been signed out, so nothing is saved yet. Please send the form again."
        return refilling.back_to_form(message, "late", draft)
    wanted = request.args.get("next", "")
    ours = wanted.startswith("/admin/") and wanted.isprintable()
    return redirect(request.script_root + wanted if ours else url_for("admin.home"), 303)


@blueprint.errorhandler(Refusal)
def _explain(refusal: Refusal) -> ResponseReturnValue:
    """A change that is refused leads back to the page that asked for it."""
    if request.method == "GET" or (isinstance(refusal, NotFound) and not request.referrer):
        return refused(refusal)
    g.refused = True
    # The message travels in the cookie, which a browser drops if it passes 4 KB.
    return refilling.back_to_form(str(refusal)[:_LONGEST_MESSAGE])
