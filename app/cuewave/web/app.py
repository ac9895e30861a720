"""The app factory."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, redirect, url_for
from werkzeug.middleware.proxy_fix import ProxyFix

from cuewave.conduct.lab import Lab
from cuewave.core.money import format_amount, format_minor
from cuewave.core.resources import TEMPLATES
from cuewave.web import (
    admin,
    api,
    assets,
    demo,
    echo,
    experiments_address,
    no_page,
    other_sites,
    participant,
    study_files,
)
from cuewave.web.context import current_lab
from cuewave.web.failures import handle_failures
from cuewave.web.headers import add_headers
from cuewave.web.messages import MAX_BODY_BYTES
from cuewave.web.prose import prose

FAILURE = "cuewave.failure"
"""The key under which the gateway hands over a request that has failed, to have its error shown."""


def create_app(lab: Lab, *, is_demo: bool = False) -> Flask:
    app = Flask("cuewave", template_folder=TEMPLATES, static_folder=None)
    app.extensions["cuewave"] = lab
    app.config.update(SECRET_KEY=lab.secret, MAX_CONTENT_LENGTH=MAX_BODY_BYTES, IS_DEMO=is_demo)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(prose=prose, amount=format_amount, minor=format_minor)

    for module in (experiments_address, other_sites, assets, echo, participant, study_files, api):
        app.register_blueprint(module.blueprint)
    app.register_blueprint(no_page.blueprint)
    admin.register(app)
    if is_demo:
        app.register_blueprint(demo.blueprint)
    else:
        app.add_url_rule("/", "front", lambda: redirect(url_for("admin.home")))
    app.add_url_rule("/healthz", view_func=health)
    app.after_request(add_headers)
    handle_failures(app)

    wsgi: Any = _showing_failures(app, app.wsgi_app)
    if prefix := urlsplit(lab.settings.public_url or "").path.rstrip("/"):
        wsgi = _under_prefix(wsgi, prefix)
    if proxies := lab.settings.trusted_proxies:
        wsgi = ProxyFix(wsgi, x_for=0, x_proto=proxies, x_host=proxies)
    app.wsgi_app = wsgi  # type: ignore[method-assign]
    return app


def _showing_failures(app: Flask, otherwise: WSGIApplication) -> WSGIApplication:
    """Only the error's handler runs, as a view or its hooks might wait for the database."""

    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if FAILURE not in environ:
            return otherwise(environ, start_response)
        with app.request_context(environ):
            try:
                raise environ.pop(FAILURE)
            except Exception as error:
                response = app.make_response(app.handle_user_exception(error))
            return add_headers(response)(environ, start_response)

    return answer


def _under_prefix(app: WSGIApplication, prefix: str) -> WSGIApplication:
    """The proxy in front takes the prefix off each request, and this puts it back into links."""
    return lambda environ, start_response: app(environ | {"SCRIPT_NAME": prefix}, start_response)


def health() -> tuple[str, dict[str, str]]:
    current_lab().db.health.check()
    return "ok\n", {"Content-Type": "text/plain"}
