"""The dashboard. Each module adds its pages to the one guarded blueprint."""

from flask import Flask

from cuewave.web.admin import (
    access,
    editing,
    filters,
    guard,
    overview,
    payments,
    people,
    recruitment,
    setup,
)

PAGE_MODULES = (access, editing, overview, payments, people, recruitment, setup)


def register(app: Flask) -> None:
    guard.set_up_sign_in(app)
    app.jinja_env.filters.update(filters.FILTERS)
    app.register_blueprint(guard.blueprint)
