"""Editing the study file, pasting in its wording, and replacing its folders."""

from collections.abc import Sequence

from flask import flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct.studies import push_study, study_files, study_paths, study_text
from cuewave.errors import Refusal
from cuewave.study.folder import read_zip
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.study.wording import blanks, with_wording
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import study_page, typed_number, uploaded, viewing
from cuewave.words import count_of


def _problems(refusal: Refusal) -> Sequence[Problem]:
    return refusal.problems if isinstance(refusal, StudyRefusal) else [Problem((), str(refusal))]


def _saved(name: str, text: str) -> ResponseReturnValue:
    version = push_study(g.lab, name, text, based_on=int(typed_number("version")))
    flash(f"Saved. The study file is at version {version}.", "fine")
    return redirect(url_for(".setup", name=name), 303)


@blueprint.route("/studies/<name>/file", methods=["GET", "POST"])
def edit_file(name: str) -> ResponseReturnValue:
    problems: Sequence[Problem] = ()
    if request.method == "POST":
        try:
            return _saved(name, request.form["text"].removeprefix("\ufeff"))
        except Refusal as refusal:
            problems = _problems(refusal)
    with viewing(name) as view:
        paths = study_paths(view.tx, view.study)
        page = study_page(
            "file",
            view,
            text=request.form.get("text", study_text(view.tx, view.study)),
            problems=problems,
            folders={
                folder: [path for path in paths if path.startswith(f"{folder}/")]
                for part in view.file.parts.values()
                for folder in part.folders()
            },
        )
    return page, 422 if problems else 200


@blueprint.route("/studies/<name>/wording", methods=["GET", "POST"])
def edit_wording(name: str) -> ResponseReturnValue:
    problems: Sequence[Problem] = ()
    with viewing(name) as view:
        text = study_text(view.tx, view.study)
    if request.method == "POST":
        try:
            return _saved(name, with_wording(text, view.file, request.form))
        except Refusal as refusal:
            problems = _problems(refusal)
    page = study_page("wording", view, blanks=list(blanks(view.file)), problems=problems)
    return page, 422 if problems else 200


@blueprint.post("/studies/<name>/folder")
def replace_folder(name: str) -> ResponseReturnValue:
    folder, upload = request.form["folder"], uploaded()
    with viewing(name) as view:
        text, files = study_text(view.tx, view.study), study_files(view.tx, view.study)
    if not upload or not any(folder in part.folders() for part in view.file.parts.values()):
        raise Refusal("Choose a zip file for one of the study's folders.")
    kept = {path: content for path, content in files.items() if not path.startswith(f"{folder}/")}
    new = read_zip(upload[0], folder)
    push_study(g.lab, name, text, kept | new, based_on=view.study.version)
    return back(f"{folder} now holds {count_of(len(new), 'file', 'files')}.")
