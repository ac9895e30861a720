"""The app factory."""

from flask import Flask
from sqlalchemy import select
from werkzeug.middleware.proxy_fix import ProxyFix

from cuewave.conduct.lab import Lab
from cuewave.money import format_amount, format_minor
from cuewave.resources import TEMPLATES
from cuewave.store.studies import Study
from cuewave.web import assets, participant
from cuewave.web.context import current_lab
from cuewave.web.failures import handle_failures
from cuewave.web.headers import add_headers
from cuewave.web.messages import MAX_BODY_BYTES
from cuewave.web.prose import prose


def create_app(lab: Lab) -> Flask:
    app = Flask("cuewave", template_folder=TEMPLATES, static_folder=None)
    app.extensions["cuewave"] = lab
    app.config.update(SECRET_KEY=lab.secret, MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(prose=prose, amount=format_amount, minor=format_minor)

    app.register_blueprint(assets.blueprint)
    app.register_blueprint(participant.blueprint)
    app.add_url_rule("/healthz", view_func=health)
    app.after_request(add_headers)
    handle_failures(app)

    if proxies := lab.settings.trusted_proxies:
        app.wsgi_app = ProxyFix(  # type: ignore[method-assign]
            app.wsgi_app, x_for=0, x_proto=proxies, x_host=proxies, x_prefix=proxies
        )
    return app


def health() -> tuple[str, dict[str, str]]:
    with current_lab().db.reading() as connection:
        connection.execute(select(Study.id).limit(1))
    return "ok\n", {"Content-Type": "text/plain"}
