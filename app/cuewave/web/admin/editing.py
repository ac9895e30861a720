"""Editing the study file, pasting in its wording, and replacing its folders."""

from collections.abc import Callable, Sequence
from typing import Annotated

from flask import g, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import OnErrorOmit
from werkzeug import Response

from cuewave.conduct.studies.lifecycle import study_paths, study_text
from cuewave.dashboard.view import View
from cuewave.errors import Refusal
from cuewave.operations import file_edits
from cuewave.store.studies import Study
from cuewave.study.keys import key_help
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.study.wording import blanks
from cuewave.web.admin import asking, posted
from cuewave.web.admin.fields import Ticked, between, with_fields
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing

Version = Annotated[int, between(1, lambda view: view.study.version)]

blueprint.add_app_template_global(key_help)


def uploaded_zips() -> dict[str, bytes]:
    """By folder."""
    return {field.removeprefix("zip:"): file[0] for field, file in posted.files().items()}


def file_and_folders(view: View, study: Study) -> dict[str, object]:
    paths = study_paths(view.tx, study)
    folders = {
        folder: [path for path in paths if path.startswith(f"{folder}/")]
        for part in view.lab.file(view.tx, study).parts.values()
        for folder in part.folders()
    }
    return {"text": study_text(view.tx, study), "folders": folders}


@with_fields
def _save_file(
    name: str, *, text: str, version: Version, replacing: int | None = None, upload: Ticked = False
) -> str:
    zips = uploaded_zips()
    if upload and not zips:
        raise Refusal("Choose a zip file to upload.")
    text = text.removeprefix("\ufeff")
    return file_edits.save_file(g.lab, name, text, zips, version, replacing, asking.agreed())


@with_fields
def _save_wording(name: str, *, version: Version, replacing: int | None = None) -> str:
    """The study file names the other fields."""
    return file_edits.save_wording(g.lab, name, request.form, version, replacing, asking.agreed())


@with_fields
def editor(
    name: str,
    template: str,
    save: Callable[[str], str],
    values: Callable[[View], dict[str, object]],
    then: str = ".setup",
    *,
    version: OnErrorOmit[int] = 0,
) -> ResponseReturnValue:
    problems: Sequence[Problem] = ()
    if request.method == "POST":
        try:
            return back(save(name), to=url_for(then, name=name))
        except StudyRefusal as refusal:
            problems = refusal.problems
        except Refusal as refusal:
            problems = [Problem((), str(refusal))]
        if posted.files():
            problems = [*problems, Problem((), "The zip file was not stored: choose it again.")]
    with viewing(name) as view:
        since = file_edits.saved_since(view.tx, view.study, version) if problems else []
        page = study_page(template, view, problems=problems, since=since, **values(view))
    return page, 422 if problems else 200


@blueprint.route("/studies/<name>/file", methods=["GET", "POST"])
def edit_file(name: str) -> ResponseReturnValue:
    return editor(name, "file", _save_file, lambda view: file_and_folders(view, view.study))


@blueprint.route("/studies/<name>/wording", methods=["GET", "POST"])
def edit_wording(name: str) -> ResponseReturnValue:
    return editor(name, "wording", _save_wording, lambda view: {"blanks": [*blanks(view.file)]})


@blueprint.post("/studies/<name>/folder")
def replace_folder(name: str, *, folder: str) -> Response:
    """For a page that has a form for the folder alone."""
    if not (upload := posted.files().get("file")):
        raise Refusal(file_edits.CHOOSE_A_ZIP)
    return back(file_edits.replace_folder(g.lab, name, folder, upload[0]))
