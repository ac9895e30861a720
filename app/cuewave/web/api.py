"""Downloads, for a signed-in researcher or a script with a token."""

import re
from collections.abc import Callable
from typing import IO

from flask import Blueprint, Response, abort, g, render_template, request, send_file, url_for
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.simulation.rehearsals import rehearsal_warning
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.scratch import scratch_file
from cuewave.errors import NotFound, Refusal
from cuewave.exports.catalogue import PAYMENTS
from cuewave.exports.downloads import CUSTOM_FILES, PSYCH_DS, download
from cuewave.exports.export import tables_as_csv
from cuewave.exports.scope import Selection
from cuewave.operations.study_copies import download_study
from cuewave.parts.registry import tasks
from cuewave.web.admin import caller, posted
from cuewave.web.child_process import in_child_process

blueprint = Blueprint("api", __name__, url_prefix="/api/studies/<name>")

_SWITCHES = {"": False, "0": False, "false": False, "1": True, "true": True}


@blueprint.before_request
def _authorise() -> None:
    offered = request.authorization
    caller.identify((offered.token or "") if offered and offered.type == "bearer" else None)
    if not g.lab.actor:
        advice = "Sign in, or send a working token as `Authorization: Bearer TOKEN`."
        raise Unauthorized(advice, www_authenticate=WWWAuthenticate("bearer"))
    caller.check_study()
    if (request.view_args or {}).get("table") == PAYMENTS.name and not g.is_owner:
        abort(403, "payments holds platform IDs, so only a signed-in owner can download it.")
    if request.endpoint == "api.study_zip" and not g.is_owner:
        abort(403, "A study's zip is for its signed-in owners, as the study file is.")


@blueprint.after_request
def _offer_a_way_back(response: Response) -> Response:
    """A script gets its failure as text. Someone who followed a link gets a page."""
    in_browser = g.get("user") or "text/html" in request.headers.get("Accept", "")
    if response.status_code < 400 or request.authorization or not in_browser:
        return response
    message, way_back = response.get_data(as_text=True).strip(), posted.came_from()
    if response.status_code == 401:
        message = "You are not signed in."
        way_back = url_for("admin.sign_in", next=way_back.removeprefix(request.script_root))
    page = render_template("admin/download_failed.html", message=message, way_back=way_back)
    response.set_data(page)
    response.mimetype = "text/html"
    return response


def _selection() -> Selection:
    """A mistyped filter is refused, as ignoring it would hand over the wrong rows."""
    if unknown := request.args.keys() - {"day", "included", "rehearsal"}:
        raise Refusal(f'There is no filter "{min(unknown)}". Use day, included or rehearsal.')
    if any(len(values) > 1 for values in request.args.listvalues()):
        raise Refusal("Give each filter once. For several waves, leave day out.")
    day = request.args.get("day", "")
    switches = [
        _SWITCHES.get(request.args.get(key, "").lower()) for key in ("rehearsal", "included")
    ]
    if None in switches or (day and not (day.isascii() and day.isdigit() and len(day) < 6)):
        raise Refusal("day takes a wave's day, and included and rehearsal take 0 or 1.")
    return Selection(bool(switches[0]), int(day) if day else None, bool(switches[1]))


def _send(work: Callable[..., object], name: str, what: str, suffix: str) -> Response:
    """Written in full first, so that its length is sent and a cut-off download shows as one."""
    selection, file = _selection(), scratch_file()
    try:
        in_child_process(work, g.lab, file, name=name, what=what, selection=selection)
        # That can take minutes, in which access may have been taken away.
        _authorise()
    except BaseException:
        file.close()
        raise
    size = file.tell()
    file.seek(0)
    # A filtered file says so in its name, so that it can't pass for the whole table.
    warning = rehearsal_warning(g.lab, name) if selection.rehearsal else None
    label = re.sub(r"\W+", "-", f"{name}{selection}") + ("-outdated" if warning else "")
    response = send_file(file, as_attachment=True, download_name=f"{label}-{what}{suffix}")
    response.content_length = size
    response.headers["Cache-Control"] = "no-store"
    if warning:
        response.headers["Cuewave-Warning"] = warning
    return response


@blueprint.get("/<table>.csv")
def table(name: str, table: str) -> Response:
    return _send(download, name, table, ".csv")


@blueprint.get("/psych-ds.zip")
def psych_ds(name: str) -> Response:
    return _send(download, name, PSYCH_DS, ".zip")


@blueprint.get("/custom-files.zip")
def custom_files(name: str) -> Response:
    return _send(download, name, CUSTOM_FILES, ".zip")


@blueprint.get("/study.zip")
def study_zip(name: str) -> Response:
    return _send(_write_study, name, "study", ".zip")


def _write_study(lab: Lab, name: str, output: IO[bytes], **_filters: object) -> None:
    download_study(lab, name, output)


@blueprint.app_template_global()
def reporting_tasks() -> dict[str, str]:
    """Each task that has a report, with the table of trials that it reads."""
    return {name: task.trials.name for name, task in tasks().items() if task.report and task.trials}


@blueprint.get("/<task>-report.html")
def report(name: str, task: str) -> Response:
    if task not in reporting_tasks():
        raise NotFound(f"There are reports for {' and '.join(reporting_tasks())}.")
    return _send(_write_report, name, task, "-report.html")


def _write_report(lab: Lab, name: str, what: str, output: IO[bytes], selection: Selection) -> None:
    from cuewave.analysis.dispatch import TaskAnalysis, report_of  # With pandas and matplotlib.

    tables = tables_as_csv(lab, name, TaskAnalysis(what, "report").tables, selection)
    results = report_of(what, tables, rehearsal=selection.rehearsal)
    if selection.rehearsal and (warning := rehearsal_warning(lab, name)):
        results.page.warnings.insert(0, warning)
    output.write(results.html().encode())
    with lab.db.read() as tx:
        study = find_study(tx, name)
    audit.record_if_possible(lab, f"exported the {what} report", study)
