"""Editing the study file, pasting in its wording, and replacing its folders."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flask import flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct.studies.lifecycle import push_study, study_files, study_paths, study_text
from cuewave.core.words import count_of
from cuewave.dashboard.view import View
from cuewave.errors import Refusal
from cuewave.study.folder import read_zip
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.study.wording import blanks, changed_blanks, with_wording
from cuewave.web.admin import posted
from cuewave.web.admin.crossing import changed_lines, undoes_later_work
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import study_page, typed_number, uploaded, viewing

_ZIP = "zip:"


def _edited_version(view: View) -> int:
    return int(typed_number("version", 1, view.study.version))


def _refuse_to_undo(view: View) -> None:
    """Unless they have seen what was saved since, and chose to replace it."""
    if request.form.get("replacing") != str(view.study.version):
        raise Refusal(
            f"Someone saved version {view.study.version} while you edited version "
            f"{_edited_version(view)}. Saving yours would undo some of that work."
        )


def _with_zips(view: View, zips: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """All of the study's files, and a sentence on each folder that was replaced."""
    files, news = study_files(view.tx, view.study), []
    for folder, content in zips.items():
        if not any(folder in part.folders() for part in view.file.parts.values()):
            raise Refusal("Choose a zip file for one of the study's folders.")
        new = read_zip(content, folder)
        files = {path: old for path, old in files.items() if not path.startswith(f"{folder}/")}
        files |= new
        news.append(f"{folder} now holds {count_of(len(new), 'file', 'files')}.")
    return files, news


def _save_file(name: str) -> str:
    text = request.form["text"].removeprefix("\ufeff")
    zips = {field.removeprefix(_ZIP): file[0] for field, file in posted.files().items()}
    if "upload" in request.form and not zips:
        raise Refusal("Choose a zip file to upload.")
    with viewing(name) as view:
        edited = study_text(view.tx, view.study, _edited_version(view))
        if undoes_later_work(edited, study_text(view.tx, view.study), text):
            _refuse_to_undo(view)
        files, news = _with_zips(view, zips) if zips else (None, [])
    version = push_study(g.lab, name, text, files, based_on=view.study.version)
    return " ".join([f"Saved. The study file is at version {version}.", *news])


def _save_wording(name: str) -> str:
    with viewing(name) as view:
        text = study_text(view.tx, view.study)
        edited = g.lab.version(view.tx, view.study.id, _edited_version(view))
    # Only what was changed on the page is written, so later work on the rest stays.
    mine = changed_blanks(edited, request.form)
    later = changed_blanks(edited, {blank.key: blank.value for blank in blanks(view.file)})
    if later.keys() & changed_blanks(view.file, mine).keys():
        _refuse_to_undo(view)
    text = with_wording(text, view.file, mine)
    version = push_study(g.lab, name, text, based_on=view.study.version)
    kept = " Other wording was saved since you opened the page, and is kept."
    return f"Saved. The study file is at version {version}." + kept * bool(later.keys() - mine)


def _editor(
    name: str, template: str, save: Callable[[str], str], values: Callable[[View], dict[str, Any]]
) -> ResponseReturnValue:
    problems: Sequence[Problem] = ()
    if request.method == "POST":
        try:
            flash(save(name), "fine")
            return redirect(url_for(".setup", name=name), 303)
        except StudyRefusal as refusal:
            problems = refusal.problems
        except Refusal as refusal:
            problems = [Problem((), str(refusal))]
        if posted.files():
            problems = [*problems, Problem((), "The zip file was not stored: choose it again.")]
    with viewing(name) as view:
        since: list[str] = []
        if 0 < (edited := request.form.get("version", 0, type=int)) < view.study.version:
            since = changed_lines(*(study_text(view.tx, view.study, n) for n in (edited, None)))
        page = study_page(template, view, problems=problems, since=since, **values(view))
    return page, 422 if problems else 200


@blueprint.route("/studies/<name>/file", methods=["GET", "POST"])
def edit_file(name: str) -> ResponseReturnValue:
    def values(view: View) -> dict[str, Any]:
        paths = study_paths(view.tx, view.study)
        folders = {
            folder: [path for path in paths if path.startswith(f"{folder}/")]
            for part in view.file.parts.values()
            for folder in part.folders()
        }
        return {"text": study_text(view.tx, view.study), "folders": folders}

    return _editor(name, "file", _save_file, values)


@blueprint.route("/studies/<name>/wording", methods=["GET", "POST"])
def edit_wording(name: str) -> ResponseReturnValue:
    return _editor(name, "wording", _save_wording, lambda view: {"blanks": [*blanks(view.file)]})


@blueprint.post("/studies/<name>/folder")
def replace_folder(name: str) -> ResponseReturnValue:
    """For a page that has a form for the folder alone."""
    if not (upload := uploaded()):
        raise Refusal("Choose a zip file for one of the study's folders.")
    with viewing(name) as view:
        text = study_text(view.tx, view.study)
        files, news = _with_zips(view, {request.form["folder"]: upload[0]})
    push_study(g.lab, name, text, files, based_on=view.study.version)
    return back(*news)
