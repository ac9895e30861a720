"""Proposing an amendment, looking at what it would do, and making or dropping it."""

from flask import g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from cuewave.conduct.amendments import history, making, proposing
from cuewave.conduct.studies.lifecycle import is_frozen
from cuewave.dashboard.view import View
from cuewave.operations import file_edits
from cuewave.store.studies import Amendment
from cuewave.web.admin.editing import Version, editor, file_and_folders, uploaded_zips
from cuewave.web.admin.fields import RowId, with_fields
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing
from cuewave.web.child_process import in_child_process


@blueprint.app_template_global()
def proposed_amendment(view: View) -> Amendment | None:
    return history.proposed(view.tx, view.study)


@blueprint.app_template_global()
def can_be_amended(view: View) -> bool:
    return is_frozen(view.tx, view.study)


@with_fields
def _propose(name: str, *, text: str, version: Version, reason: str) -> str:
    text = text.removeprefix("\ufeff")
    return file_edits.propose_file(g.lab, name, text, uploaded_zips(), version, reason)


@blueprint.route("/studies/<name>/amend", methods=["GET", "POST"])
def propose_amendment(name: str) -> ResponseReturnValue:
    def values(view: View) -> dict[str, object]:
        proposal = proposed_amendment(view)
        study = history.as_amended(view.study, proposal) if proposal else view.study
        return file_and_folders(view, study) | {"proposal": proposal}

    return editor(name, "amend", _propose, values, ".review_amendment")


@blueprint.get("/studies/<name>/amendment")
def review_amendment(name: str) -> ResponseReturnValue:
    with viewing(name) as view:
        proposal = proposed_amendment(view)
    if proposal is None:
        return redirect(url_for(".setup", name=name), 303)
    about = {"name": name, "version": proposal.version, "root": request.url_root}
    preview = in_child_process(making.preview, g.lab, None, **about)
    with viewing(name) as view:
        return study_page("amendment", view, preview=preview)


@blueprint.post("/studies/<name>/amendment/make")
def make_amendment(name: str, *, proposal: RowId, fingerprint: str) -> Response:
    said = in_child_process(
        making.make, g.lab, name=name, version=proposal, fingerprint=fingerprint
    )
    return back(said, to=url_for(".methods_page", name=name, data="real"))


@blueprint.post("/studies/<name>/amendment/drop")
def drop_amendment(name: str, *, proposal: RowId) -> Response:
    proposing.drop_proposal(g.lab, name, proposal)
    return back("The proposal is dropped. The study is as it was.", url_for(".setup", name=name))
