"""A researcher's two cookies. One holds the key of a sign-in, which the server can end. The other
outlasts it, and says only that this browser has signed in before."""

from datetime import timedelta
from typing import Any

from flask import Flask, Request, Response, after_this_request, current_app, g, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask_wtf import CSRFProtect
from itsdangerous import BadData, URLSafeSerializer

from cuewave.operations import accounts
from cuewave.store.access import User
from cuewave.web.context import current_lab

RESEARCHER_PATHS = ("/admin", "/api/")
SIGN_IN = "_user_id"
_DEVICE = "cuewave_device"
_DEVICE_LASTS = timedelta(days=400)
_ACCOUNTS_A_DEVICE = 10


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


def set_up(app: Flask) -> None:
    app.config.update(
        SESSION_COOKIE_NAME="cuewave",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(hours=12),
        # Or a page that refreshes itself would keep a sign-in alive.
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,
        # Behind a proxy that we were not told of, our own host's name is not known for sure.
        WTF_CSRF_SSL_STRICT=False,
    )
    app.session_interface = _ResearchersCookie()
    CSRFProtect(app)


def current_user() -> User | None:
    return accounts.signed_in(current_lab(), session[SIGN_IN]) if SIGN_IN in session else None


def begin_sign_in(user: User) -> None:
    end_sign_in()
    session.permanent = True
    session[SIGN_IN] = accounts.begin_sign_in(g.lab, user)
    marks = [accounts.mark_device(g.lab, user)]
    marks += [mark for mark in device_marks() if not accounts.is_for(g.lab, mark, user.email)]

    @after_this_request
    def remember_device(response: Response) -> Response:
        response.set_cookie(
            _DEVICE,
            _signer(current_app).dumps(marks[:_ACCOUNTS_A_DEVICE]),
            max_age=_DEVICE_LASTS,
            path=f"{request.script_root}/admin",
            secure=request.is_secure,
            httponly=True,
            samesite="Strict",
        )
        return response


def end_sign_in() -> None:
    if SIGN_IN in session:
        accounts.end_sign_in(g.lab, session[SIGN_IN])
    session.clear()


def _signer(app: Flask) -> URLSafeSerializer:
    return URLSafeSerializer(app.config["SECRET_KEY"], salt=_DEVICE)


def device_marks(app: Flask = current_app, sent: Request = request) -> list[str]:
    try:
        return list(_signer(app).loads(sent.cookies.get(_DEVICE, "")))
    except BadData:
        return []


def from_a_researcher(app: Flask, environ: dict[str, Any]) -> bool:
    """Whether it has a cookie that we signed for a user. Only then is a large upload read."""
    sent = Request(environ, populate_request=False)
    cookie = app.session_interface.open_session(app, sent)
    return bool((cookie and SIGN_IN in cookie) or device_marks(app, sent))
