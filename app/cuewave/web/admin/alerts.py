"""A study's alerts, and recording what was done about one."""

from flask import g
from werkzeug import Response

from cuewave.conduct.alerts.resolving import LONGEST_NOTE, resolve
from cuewave.dashboard.alerts import Alerts, cause_of
from cuewave.web.admin.fields import RowId
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing

_MOST_SHOWN = 100


@blueprint.get("/studies/<name>/alerts", open_to="analysts")
def alerts(name: str) -> str:
    with viewing(name) as view:
        waiting = Alerts(view, is_open=True, most=_MOST_SHOWN)
        return study_page(
            "alerts",
            view,
            waiting=waiting,
            causes={each.alert.id: cause_of(view, each) for each in waiting.shown},
            done=Alerts(view, is_open=False, most=_MOST_SHOWN),
            longest_note=LONGEST_NOTE,
        )


@blueprint.post("/studies/<name>/alerts")
def resolve_alert(name: str, *, row: RowId, note: str) -> Response:
    resolve(g.lab, name, row, note)
    return back("Recorded.")
