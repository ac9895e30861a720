"""The question that comes before a change that can't be undone."""

import re

from flask import render_template, request

from cuewave.web.admin import posted

_ASK, CANCEL = "_ask", "_cancel"


def question_page() -> str | None:
    """Its form sends the same fields to the same address, without the question."""
    form = request.form
    for_button = (form.get(_ASK + value) for _, value in posted.typed())
    if not (asked := form.get(_ASK) or next(filter(None, for_button), None)):
        return None
    asked = re.sub(r"\{(\w+)\}", lambda name: form.get(name[1], name[0]), asked)
    question, mark, consequence = asked.partition("? ")
    return render_template(
        "admin/question.html",
        question=question + mark.strip(),
        consequence=consequence,
        fields=posted.typed() + posted.files_as_fields(),
    )
