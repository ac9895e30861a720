"""The dashboard. Each module adds its pages to the one guarded blueprint."""

from importlib import import_module
from pkgutil import iter_modules

from flask import Flask

from cuewave.web.admin import cookies, filters, guard, once, posted


def register(app: Flask) -> None:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    cookies.set_up(app)
    app.jinja_env.filters.update(filters.FILTERS)
    app.jinja_env.globals.update(form_page=posted.form_page, new_stamp=once.new_stamp)
    app.register_blueprint(guard.blueprint)
