"""What the dashboard's views share."""

from contextlib import AbstractContextManager
from typing import Any

from flask import flash, g, redirect, render_template, request
from werkzeug import Response

from cuewave.conduct.payments.ledger import KINDS
from cuewave.dashboard.view import View, open_view
from cuewave.platforms.links import PLATFORMS
from cuewave.store.states import REHEARSAL, Cohort
from cuewave.web.admin import posted

_COHORTS = {"real": (Cohort.REAL,), "rehearsal": REHEARSAL}


def viewing(name: str, data: str | None = None) -> AbstractContextManager[View]:
    return open_view(g.lab, name, _COHORTS.get(data or request.args.get("data", "")))


def study_page(template: str, view: View, **values: Any) -> str:
    data = "real" if view.is_real else "rehearsal"
    shared = {"view": view, "study": view.study, "file": view.file, "data": data}
    labels = {"kinds": KINDS, "platforms": PLATFORMS}
    return render_template(f"admin/{template}.html", **shared, **labels, **values)


def public_root() -> str:
    return str(g.lab.settings.public_url or request.url_root).rstrip("/")


def csv_download(name: str, content: str | bytes) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
    return Response(content, mimetype="text/csv", headers=headers)


def back(message: str | None = None, to: str | None = None) -> Response:
    if message:
        flash(message, "fine")
    return redirect(to or posted.came_from(), 303)
