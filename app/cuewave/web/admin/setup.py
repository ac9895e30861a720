"""Getting a study ready, and changing its state."""

from flask import g, render_template, request, url_for
from werkzeug import Response

from cuewave.conduct.amendments import history
from cuewave.conduct.prolific import sync as prolific_sync
from cuewave.conduct.prolific.drafts import screening_reward
from cuewave.conduct.sessions.devices import kinds_used
from cuewave.conduct.studies import lifecycle
from cuewave.conduct.studies.links import wave_links
from cuewave.conduct.studies.measure_checks import advice
from cuewave.conduct.studies.versions import raised_waves
from cuewave.dashboard.ethics import Ethics
from cuewave.dashboard.picture import spare_parts, wave_columns
from cuewave.operations.doctor import examine
from cuewave.study.device_notes import devices_in_words
from cuewave.study.forms.sheets import TOPICS
from cuewave.study.launch import cost, estimates
from cuewave.study.platforms import PROLIFIC_MINIMUM_HOURLY
from cuewave.study.screening import who_fits
from cuewave.study.toml_edits import as_tables
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing
from cuewave.web.admin.setup_forms import remark_on

_CHANGES = {
    "pause": (lifecycle.pause_study, "Newcomers are turned away. Follow-ups go on."),
    "close": (lifecycle.close_study, "The study is closed. Sessions under way may finish."),
}

blueprint.add_app_template_global(who_fits)
blueprint.add_app_template_global(kinds_used)
blueprint.add_app_template_global(devices_in_words)


@blueprint.get("/studies/<name>/setup")
def setup(name: str) -> str:
    with viewing(name) as view:
        study, proposal = view.study, history.proposed(view.tx, view.study)
        amended = g.lab.version(view.tx, study.id, proposal.version) if proposal else None
        columns = wave_columns(view.file, amended)
        blockers = lifecycle.launch_blockers(g.lab, view.tx, study)
        tables = as_tables(lifecycle.study_text(view.tx, study)) if blockers else {}
        return study_page(
            "setup",
            view,
            blockers=[remark_on(each, name, tables) for each in blockers],
            unready={each.place[1:2] for each in blockers if each.place[:1] == ("parts",)},
            columns=columns,
            spare=spare_parts(view.file),
            topics=TOPICS,
            estimates=[each.estimate for each in columns if not each.is_proposed],
            minimum=PROLIFIC_MINIMUM_HOURLY.get(view.file.pay.currency),
            cost=cost(view.file),
            screening_pay=view.file.groups and screening_reward(view.file),
            advice=advice(g.lab, view.tx, study),
            raised=raised_waves(view.tx, study, view.file),
            wave_links=wave_links(study, view.file, request.url_root),
        )


@blueprint.get("/studies/<name>/server")
def server_check(name: str) -> str:
    """Loaded into Setup, which must not wait for other machines."""
    with viewing(name) as view:
        study = view.study
    return render_template("admin/server_check.html", study=study, findings=examine(g.lab, name))


@blueprint.get("/studies/<name>/ethics")
def ethics_page(name: str) -> str:
    with viewing(name, "real") as view:
        return study_page("ethics", view, ethics=Ethics(view), estimates=estimates(view.file))


@blueprint.post("/studies/<name>/launch")
def launch(name: str, *, version: int | None = None) -> Response:
    lifecycle.launch_study(g.lab, name, seen=version)
    message = "The study is live." + prolific_sync.follow_state(g.lab, name)
    return back(message, to=url_for(".recruitment", name=name))


@blueprint.post("/studies/<name>/<any(pause, close):change>")
def change_state(name: str, change: str) -> Response:
    act, message = _CHANGES[change]
    act(g.lab, name)
    return back(message + prolific_sync.follow_state(g.lab, name))
