"""Downloading a study's sentences, and taking them back."""

from flask import g
from werkzeug import Response

from cuewave.dashboard.language import language_used
from cuewave.errors import Refusal
from cuewave.operations.sentence_edits import save_sentences, sentences_to_edit
from cuewave.study.language_notes import language_notes
from cuewave.web.admin import posted
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back

blueprint.add_app_template_global(language_notes)
blueprint.add_app_template_global(language_used)


@blueprint.get("/studies/<name>/sentences.po")
def download_sentences(name: str) -> Response:
    content = sentences_to_edit(g.lab, name)
    headers = {"Content-Disposition": f"attachment; filename={name}.po"}
    return Response(content, mimetype="text/x-gettext-translation", headers=headers)


@blueprint.post("/studies/<name>/sentences")
def upload_sentences(name: str) -> Response:
    if not (upload := posted.files().get("file")):
        raise Refusal("Choose the .po file that you edited.")
    return back(save_sentences(g.lab, name, upload[0]))
