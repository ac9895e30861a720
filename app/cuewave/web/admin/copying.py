"""Copying a study, loading one from a zip, and deleting a draft."""

from flask import g, url_for
from werkzeug import Response

from cuewave.dashboard.view import View
from cuewave.errors import Refusal
from cuewave.operations import draft_deletion, study_copies
from cuewave.web.admin import posted
from cuewave.web.admin.fields import RowId
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back
from cuewave.web.child_process import in_child_process

_LONGEST_NEWS = 2000
"""It travels in the cookie."""


@blueprint.app_template_global()
def why_it_stays(view: View) -> str | None:
    return draft_deletion.why_it_stays(view.lab, view.tx, view.study)


@blueprint.post("/studies/<name>/copy", open_to="administrators")
def copy_study(name: str, *, new_name: str) -> Response:
    new_name = new_name.strip()
    said = in_child_process(study_copies.copy_study, g.lab, name=name, new_name=new_name)
    return back(said[:_LONGEST_NEWS], url_for(".setup", name=new_name))


@blueprint.post("/study-zips")
def load_study(*, name: str) -> Response:
    if not (upload := posted.files().get("file")):
        raise Refusal("Choose the study's zip file.")
    said = study_copies.load_zip(g.lab, name := name.strip(), upload[0])
    return back(said, url_for(".setup", name=name))


@blueprint.post("/studies/<name>/delete")
def delete_draft(name: str, *, draft: RowId) -> Response:
    return back(draft_deletion.delete_draft(g.lab, name, draft), url_for(".home"))
