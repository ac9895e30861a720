"""The dashboard. Each module adds its pages to the one guarded blueprint."""

from flask import Flask

from cuewave.web.admin import (
    access,
    editing,
    erasure,
    filters,
    guard,
    overview,
    payments,
    people,
    posted,
    prolific,
    recruitment,
    setup,
)

PAGE_MODULES = (access, editing, erasure, overview, payments, people, prolific, recruitment, setup)


def register(app: Flask) -> None:
    guard.set_up_sign_in(app)
    app.jinja_env.filters.update(filters.FILTERS)
    app.jinja_env.globals.update(form_page=posted.form_page)
    app.register_blueprint(guard.blueprint)
