"""The forms of Setup. One view draws any of them, again as it is filled in, and saves it."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from flask import g, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import OnErrorOmit
from werkzeug.datastructures import MultiDict

from cuewave.conduct.studies.lifecycle import is_frozen, study_text
from cuewave.dashboard.view import View
from cuewave.errors import NotFound, Refusal
from cuewave.operations import form_edits
from cuewave.operations.experiment_edits import stored_folder
from cuewave.operations.form_edits import Change, NeedsAmendment
from cuewave.parts.custom.part import Custom
from cuewave.study.forms import labels
from cuewave.study.forms.controls import Sitting
from cuewave.study.forms.merging import Clashes
from cuewave.study.forms.sheets import TOPICS, PartSheet, Sheet, TopicSheet, WaveSheet, whereabouts
from cuewave.study.forms.typed import as_typed
from cuewave.study.model import StudyFile
from cuewave.study.parsing import read_study
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.study.start_page import all_pages
from cuewave.study.toml_edits import Tables, as_tables, rewritten
from cuewave.web.admin import asking, refilling
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing
from cuewave.web.admin.previews import preview_of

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


@dataclass
class _Outcome:
    """Why a form was not saved, apart from what stands beside its fields."""

    remarks: list[Remark] = field(default_factory=list)
    clashed: bool = False
    needs_amendment: bool = False


class _NotYet(Refusal):
    """The form's own fields say why."""


def _whole_number(typed: str) -> int | None:
    return int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 10 else None


def _sheet(view: View, topic: str, sent: MultiDict[str, str], version: int) -> Sheet:
    base = as_tables(study_text(view.tx, view.study, version))
    file = view.lab.version(view.tx, view.study.id, version)
    sitting, which = Sitting(file, sent.to_dict(flat=False)), request.args.get("which", "")
    part, part_type = file.parts.get(which), request.args.get("type", "")
    if topic == "recruitment" or "questionnaire" in (part_type, part and part.type):
        sitting.others = form_edits.other_studies(view.lab, view.tx, view.study)
    if topic in TOPICS:
        return TopicSheet(base, sitting, TOPICS[topic])
    if topic == "wave" and (not which or _whole_number(which) is not None):
        return WaveSheet(base, sitting, _whole_number(which))
    if topic != "part":
        raise NotFound("Setup has no such form.")
    if isinstance(part, Custom):
        sitting.pages = all_pages(stored_folder(view.tx, view.study, part).paths)
    source = sent.get("source", request.args.get("source", ""))
    if sent.get("do") == "borrow" and sent.get("offered"):
        source = sent["offered"]
        stay = {n: v for n, v in sitting.sent.items() if n.startswith(("its.", "part.when"))}
        sitting.sent, sitting.focus = stay, "part.title"
    start = form_edits.borrowed(view.tx, dict(sitting.others), source) if source else None
    sheet = PartSheet(base, sitting, which, part_type, request.args.get("day", type=int), start)
    sheet.source = source
    return sheet


def _unsaved(view: View, sheet: Sheet, version: int) -> StudyFile | None:
    """The study as the form would have it, if that is a study."""
    with suppress(Refusal):
        tables = sheet.applied_to(sheet.base, [])
        if not sheet.has_errors:
            return read_study(rewritten(study_text(view.tx, view.study, version), tables))
    return None


def _save(
    name: str, sheet: Sheet, outcome: _Outcome, replaces: bool, reason: str | None
) -> int | None:
    def make(latest: Tables) -> Tables:
        clashes: Clashes = []
        change.tables = tables = sheet.applied_to(latest, clashes)
        if sheet.has_errors:
            # The other fields' faults are wanted in the same go.
            with suppress(_NotYet):
                _read_on(name, tables)
            raise _NotYet
        if clashes and not replaces:
            outcome.clashed = True
            change.tables = sheet.mine()
            raise StudyRefusal("", [Problem(place, _saved_since(now)) for place, now in clashes])
        return tables

    change = Change(make, removes=isinstance(sheet, PartSheet) and sheet.leaves_a_wave)
    change.with_rules = "with_rules" in request.form
    try:
        return form_edits.save(g.lab, name, change, reason)
    except StudyRefusal as refusal:
        elsewhere = (each for each in refusal.problems if not sheet.show(each, change.tables))
        outcome.remarks += [remark_on(each, name, change.tables) for each in elsewhere]
        raise _NotYet from None


def _read_on(name: str, tables: Tables) -> None:
    with viewing(name) as view:
        text = study_text(view.tx, view.study)
    try:
        read_study(rewritten(text, tables))
    except StudyRefusal:
        raise
    except Refusal:
        raise _NotYet from None


def _saved_since(now: Any) -> str:
    is_short = isinstance(now, str | int | float) or not isinstance(now, list | dict | None)
    what = f"to “{as_typed(now)[:300]}”" if is_short else "in another way"
    did = "removed" if now is None else f"changed {what}"
    return f"Since you opened this page, this was {did} in another tab or by someone else."


@blueprint.route("/studies/<name>/setup/<topic>", methods=["GET", "POST"])
def edit_settings(name: str, topic: str, *, replacing: OnErrorOmit[int] = 0) -> ResponseReturnValue:
    sent = request.form if request.method == "POST" else refilling.kept_for_this_page()
    with viewing(name) as view:
        version = _whole_number(sent.get("version", "")) or view.study.version
        sheet, latest = _sheet(view, topic, sent, version), view.study.version
    outcome, saving = _Outcome(), request.method == "POST" and "do" not in sent
    reason = sent.get("reason")
    if saving:
        try:
            saved = _save(name, sheet, outcome, replacing == latest, reason)
        except NeedsAmendment:
            outcome.needs_amendment = True
        except form_edits.RulesInTheWay as refusal:
            return ask_about_rules(refusal)
        except Refusal as refusal:
            outcome.needs_amendment = reason is not None
            if not isinstance(refusal, _NotYet):
                outcome.remarks.append(Remark("", str(refusal), None))
        else:
            if saved and reason is not None:
                return back(to=url_for(".review_amendment", name=name))
            said = f"Saved, as version {saved}." if saved else "Nothing had changed."
            return back(said, url_for(".setup", name=name))
    with viewing(name) as view:
        # Reading a form marks what is missing, which is no error before it is sent.
        trial = _sheet(view, topic, sent, version)
        page = study_page(
            "settings",
            view,
            sheet=sheet,
            topic=topic,
            version=version,
            outcome=outcome,
            refused=saving,
            frozen=is_frozen(view.tx, view.study),
            preview=preview_of(trial, lambda: _unsaved(view, trial, version)),
            library=dict(form_edits.pasted_questionnaires(dict(sheet.sitting.others))),
        )
    return page, 422 if saving else 200


def ask_about_rules(refusal: form_edits.RulesInTheWay) -> str:
    return asking.page(f"Remove some rules too? {refusal} They go with it.", with_rules="yes")
