"""The list of studies, and how one is going: its overview, Methods figures and exports."""

from flask import g, redirect, render_template, request, url_for
from werkzeug import Response

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.dashboard import flow
from cuewave.dashboard.alerts import open_alerts
from cuewave.dashboard.amendments import Provenance
from cuewave.dashboard.attention import playing_now
from cuewave.dashboard.exclusions import Exclusions
from cuewave.dashboard.figures import study_figures
from cuewave.dashboard.groups import screening_of
from cuewave.dashboard.methods import Methods
from cuewave.dashboard.notices import notices
from cuewave.dashboard.server import open_alerts_by_study, study_list
from cuewave.exports.catalogue import PAYMENTS, tables_of
from cuewave.study.starters import preset_files, preset_summaries, preset_text, presets_by_task
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import public_root, study_page, viewing


@blueprint.get("/", strict_slashes=False, open_to="analysts")
def home() -> str:
    starters = {"presets": preset_summaries(), "suggested": presets_by_task()[0]}
    studies, alerts = study_list(g.lab), open_alerts_by_study(g.lab)
    return render_template("admin/home.html", studies=studies, alerts=alerts, **starters)


@blueprint.post("/studies")
def new_study(*, name: str, preset: str) -> Response:
    name = name.strip()
    create_study(g.lab, name, preset_text(preset), preset_files(preset))
    return redirect(url_for(".setup", name=name), 303)


@blueprint.get("/studies/<name>", open_to="analysts")
def overview(name: str) -> str:
    with viewing(name) as view:
        return study_page(
            "overview",
            view,
            open_alerts=open_alerts(view),
            notices=notices(view),
            playing=playing_now(view),
            waves=flow.wave_counts(view),
            screening=screening_of(view),
            exclusions=Exclusions(view),
            turned_away=flow.turned_away(view),
        )


@blueprint.get("/studies/<name>/figures", open_to="analysts")
def figures(name: str) -> str:
    with viewing(name) as view:
        return study_page("figures", view, figures=study_figures(view))


@blueprint.get("/studies/<name>/methods", open_to="analysts")
def methods_page(name: str) -> str:
    with viewing(name) as view:
        more = {"screening": screening_of(view), "provenance": Provenance(view)}
        return study_page("methods", view, methods=Methods(view), **more)


@blueprint.get("/studies/<name>/exports", open_to="analysts")
def exports(name: str, *, day: str = "", included: str = "") -> str:
    with viewing(name) as view:
        days = {str(wave.day): wave.day for wave in view.file.waves}
        filters = {
            "day": days.get(day),
            "included": 1 if included else None,
            "rehearsal": None if view.is_real else 1,
        }
        filled = tables_of(view.tx, view.study, view.file)
        tables = [table for table in filled if g.is_owner or table is not PAYMENTS]
        origin = public_root().removesuffix(request.script_root)
        example = next((each.name for each in tables if each.name.endswith("-trials")), "sessions")
        return study_page(
            "exports", view, tables=tables, filters=filters, origin=origin, example=example
        )
