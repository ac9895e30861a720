"""The question that comes before a change that can't be undone."""

import re

from flask import render_template, request

from cuewave.web.admin import posted

_ASK, CANCEL = "_ask", "_cancel"


def question() -> str:
    form = request.form
    for_button = (form.get(_ASK + value) for _, value in posted.typed())
    asked = form.get(_ASK) or next(filter(None, for_button), "")
    return re.sub(r"\{(\w+)\}", lambda name: form.get(name[1], name[0]), asked)


def page(asked: str, **answer: str) -> str:
    """Its form sends the same fields to the same address, without the question. A view that asks
    its own question names the fields that say yes."""
    heading, mark, consequence = asked.partition("? ")
    return render_template(
        "admin/question.html",
        question=heading + mark.strip(),
        consequence=consequence,
        stamp=request.form.get(posted.STAMP),
        fields=posted.typed() + posted.files_as_fields() + list(answer.items()),
    )
