"""The forms of Setup. One view draws any of them, again as it is filled in, and saves it."""

from dataclasses import dataclass

from flask import flash, g, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import OnErrorOmit
from werkzeug.datastructures import MultiDict

from cuewave.conduct.amendments import history
from cuewave.conduct.studies.lifecycle import is_frozen, study_text
from cuewave.conduct.studies.links import pilot_link
from cuewave.dashboard.view import View
from cuewave.errors import NotFound
from cuewave.operations import form_edits
from cuewave.operations.experiment_edits import stored_folder
from cuewave.operations.form_edits import Outcome
from cuewave.parts.custom.part import Custom
from cuewave.store.studies import Amendment
from cuewave.study.forms import labels
from cuewave.study.forms.controls import FormContext
from cuewave.study.forms.sheets import TOPICS, PartSheet, Sheet, TopicSheet, WaveSheet, whereabouts
from cuewave.study.problems import Problem
from cuewave.study.start_page import all_pages
from cuewave.study.toml_edits import Tables
from cuewave.web.admin import asking, refilling
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing
from cuewave.web.admin.previews import has_a_preview, preview_of

blueprint.add_app_template_filter(labels.for_a_form)


@dataclass(frozen=True)
class Remark:
    """A problem, with the form where it can be mended."""

    where: str
    message: str
    address: str | None


def remark_on(problem: Problem, name: str, tables: Tables) -> Remark:
    at = whereabouts(problem.place, tables)
    address = at.topic and url_for(".edit_settings", name=name, topic=at.topic, which=at.which)
    return Remark(at.words, labels.for_a_form(problem.message), address or None)


def proposal_in_hand(view: View) -> Amendment | None:
    """A wave that is only proposed is changed within its proposal, by addresses that say so."""
    return history.proposed(view.tx, view.study) if "proposed" in request.args else None


def _whole_number(typed: str) -> int | None:
    return int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 10 else None


def _sheet(view: View, topic: str, sent: MultiDict[str, str], version: int) -> Sheet:
    text = study_text(view.tx, view.study, version)
    file = view.lab.version(view.tx, view.study.id, version)
    context, which = FormContext(file, sent.to_dict(flat=False)), request.args.get("which", "")
    part, part_type = file.parts.get(which), request.args.get("type", "")
    if topic == "recruitment" or "questionnaire" in (part_type, part and part.type):
        context.others = form_edits.other_studies(view.lab, view.tx, view.study)
    if topic in TOPICS:
        return TopicSheet(text, context, TOPICS[topic])
    if topic == "wave" and (not which or _whole_number(which) is not None):
        return WaveSheet(text, context, _whole_number(which))
    if topic != "part":
        raise NotFound("Setup has no such form.")
    if isinstance(part, Custom):
        context.pages = all_pages(stored_folder(view.tx, view.study, part).paths)
    source = sent.get("source", request.args.get("source", ""))
    if sent.get("do") == "borrow" and sent.get("offered"):
        source = sent["offered"]
        stay = {n: v for n, v in context.sent.items() if n.startswith(("its.", "part.when"))}
        context.sent, context.focus = stay, "part.title"
    start = form_edits.borrowed(view.tx, dict(context.others), source) if source else None
    sheet = PartSheet(text, context, which, part_type, request.args.get("day", type=int), start)
    sheet.source = source
    return sheet


@blueprint.route("/studies/<name>/setup/<topic>", methods=["GET", "POST"])
def edit_settings(name: str, topic: str, *, replacing: OnErrorOmit[int] = 0) -> ResponseReturnValue:
    sent = request.form if request.method == "POST" else refilling.kept_for_this_page()
    with viewing(name) as view:
        proposal, latest = proposal_in_hand(view), view.study.version
        version = _whole_number(sent.get("version", "")) or (proposal or view.study).version
        sheet = _sheet(view, topic, sent, version)
    reason, saving = sent.get("reason"), request.method == "POST" and "do" not in sent
    outcome = Outcome(needs_amendment=bool(proposal) or reason is not None)
    if saving:
        outcome = form_edits.save_sheet(
            g.lab, name, sheet, reason, replaces=replacing == latest, agreed=asking.agreed()
        )
    if outcome.is_saved:
        return _after_saving(name, sheet, outcome)
    with viewing(name) as view:
        page = study_page(
            "settings",
            view,
            sheet=sheet,
            topic=topic,
            version=version,
            outcome=outcome,
            remarks=[remark_on(each, name, outcome.tables) for each in outcome.problems],
            refused=saving,
            frozen=is_frozen(view.tx, view.study),
            # Reading a form marks what is missing, which is no error before it is sent.
            preview=preview_of(_sheet(view, topic, sent, version))
            if has_a_preview(sheet)
            else None,
            pilot=_pilot_link(view, sheet),
            library=dict(form_edits.pasted_questionnaires(dict(sheet.context.others))),
        )
    return page, 422 if saving else 200


def _after_saving(name: str, sheet: Sheet, outcome: Outcome) -> ResponseReturnValue:
    if not outcome.version:
        return back("Nothing had changed.", url_for(".setup", name=name))
    for caution in sheet.cautions():
        flash(caution, "late")
    if outcome.needs_amendment:
        return back(to=url_for(".review_amendment", name=name))
    return back(f"Saved, as version {outcome.version}.", url_for(".setup", name=name))


def _pilot_link(view: View, sheet: Sheet) -> str | None:
    part = sheet.called if isinstance(sheet, PartSheet) and not sheet.is_new else None
    wave = next((each for each in view.file.waves if part in each.part_names), None)
    return f"{pilot_link(view.study, wave, request.url_root)}&part={part}" if wave else None
