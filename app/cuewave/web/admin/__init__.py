"""The dashboard. Each module adds its pages to the one guarded blueprint."""

from flask import Flask

from cuewave.web.admin import (
    access,
    cookies,
    editing,
    erasure,
    filters,
    guard,
    once,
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
    cookies.set_up(app)
    app.jinja_env.filters.update(filters.FILTERS)
    app.jinja_env.globals.update(form_page=posted.form_page, new_stamp=once.new_stamp)
    app.register_blueprint(guard.blueprint)
