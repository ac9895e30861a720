"""Who may do what. A page is for owners unless it says otherwise, and every change needs its
CSRF token."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, TypeVar

from flask import (
    Blueprint,
    Flask,
    Request,
    abort,
    current_app,
    flash,
    g,
    redirect,
    request,
    url_for,
)
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user
from flask_wtf import CSRFProtect
from flask_wtf.csrf import CSRFError
from sqlalchemy import select

from cuewave.conduct.accounts import OWNER
from cuewave.errors import NotFound, Refusal
from cuewave.store.access import User
from cuewave.study.folder import MAX_FOLDER_BYTES
from cuewave.web.admin import asking
from cuewave.web.admin.posted import came_from
from cuewave.web.context import current_lab
from cuewave.web.failures import refused

MAX_UPLOAD_BYTES = MAX_FOLDER_BYTES
RESEARCHER_PATHS = ("/admin", "/api/")
_LONGEST_MESSAGE = 1200

blueprint = Blueprint("admin", __name__, url_prefix="/admin")

F = TypeVar("F", bound=Callable[..., Any])
_OPEN_TO: dict[Callable[..., Any], str] = {}


def for_analysts(view: F) -> F:
    _OPEN_TO[view] = "analysts"
    return view


def for_strangers(view: F) -> F:
    _OPEN_TO[view] = "strangers"
    return view


@dataclass
class SignedIn(UserMixin):  # type: ignore[misc]
    id: str
    email: str
    role: str


def signed_in(user: User) -> SignedIn:
    return SignedIn(user.login_key, user.email, user.role)


def _load_user(login_key: str) -> SignedIn | None:
    with current_lab().db.read() as tx:
        user = tx.scalar(select(User).filter_by(login_key=login_key))
        return signed_in(user) if user else None


class _ResearchersCookie(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        # Participants have no cookie, so their requests skip the work of checking one.
        if request.path.startswith(RESEARCHER_PATHS):
            return super().open_session(app, request)
        return None

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"


def carries_sign_in(app: Flask, environ: dict[str, Any]) -> bool:
    """Whether its cookie is one that we signed for a user. Only then is a large upload read."""
    session = app.session_interface.open_session(app, Request(environ, populate_request=False))
    return bool(session and "_user_id" in session)


def set_up_sign_in(app: Flask) -> None:
    app.config.update(
        SESSION_COOKIE_NAME="cuewave",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(hours=12),
        # Or a page that refreshes itself would keep a sign-in alive, and could undo a sign-out.
        SESSION_REFRESH_EACH_REQUEST=False,
        # It keeps a hash of the IP address, and signs out anyone whose address changes.
        SESSION_PROTECTION=None,
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,
        # Behind a proxy that we were not told of, our own host's name is not known for sure.
        WTF_CSRF_SSL_STRICT=False,
    )
    app.session_interface = _ResearchersCookie()
    CSRFProtect(app)
    LoginManager(app, add_context_processor=False).user_loader(_load_user)


@blueprint.before_request
def _check_access() -> ResponseReturnValue | None:
    open_to = _OPEN_TO.get(current_app.view_functions[request.endpoint or ""])
    g.user = current_user if current_user.is_authenticated else None
    g.is_owner = bool(g.user) and g.user.role == OWNER
    if not g.user and open_to != "strangers":
        if "HX-Request" in request.headers:
            return "", 401, {"HX-Refresh": "true"}
        wanted = request.full_path.rstrip("?") if request.method == "GET" else None
        return redirect(url_for("admin.sign_in", next=wanted))
    if not (open_to or g.is_owner):
        abort(403, "This is for owners. Your account can look at studies and download their data.")
    if g.is_owner:
        request.max_content_length = MAX_UPLOAD_BYTES
        request.max_form_memory_size = 8 * 2**20
    try:
        current_app.extensions["csrf"].protect()
    except CSRFError:
        abort(400, "That form has expired, so nothing was changed. Reload its page and try again.")
    if any("\0" in value for value in request.values.values()):
        abort(400, "The form holds a NUL character, which is not text.")
    g.lab = replace(current_lab(), actor=g.user.email if g.user else "")
    if asking.CANCEL in request.form:
        return back()
    return asking.question_page()


@blueprint.errorhandler(Refusal)
def _explain(refusal: Refusal) -> ResponseReturnValue:
    """A change that is refused leads back to the page that asked for it."""
    if request.method == "GET" or (isinstance(refusal, NotFound) and not request.referrer):
        return refused(refusal)
    # The message travels in the cookie, which a browser drops if it passes 4 KB.
    flash(str(refusal)[:_LONGEST_MESSAGE], "failed")
    return back()


def back(message: str | None = None) -> ResponseReturnValue:
    if message:
        flash(message, "fine")
    return redirect(came_from(), 303)
