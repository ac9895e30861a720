"""The question that comes before a change that can't be undone."""

import re

from flask import render_template, request

from cuewave.operations.questions import Agreed, Unasked
from cuewave.web.admin import posted

_ASK, CANCEL, _AGREED = "_ask", "_cancel", "agreed"


def question() -> str:
    form = request.form
    for_button = (form.get(_ASK + value) for _, value in posted.typed())
    asked = form.get(_ASK) or next(filter(None, for_button), "")
    return re.sub(r"\{(\w+)\}", lambda name: form.get(name[1], name[0]), asked)


def agreed() -> Agreed:
    return Agreed(request.form.getlist(_AGREED))


def about(unasked: Unasked) -> str:
    return page(str(unasked), (_AGREED, unasked.topic))


def page(asked: str, *yes: tuple[str, str]) -> str:
    """Its form sends the same fields to the same address, without the question."""
    heading, mark, consequence = asked.partition("? ")
    return render_template(
        "admin/question.html",
        question=heading + mark.strip(),
        consequence=consequence,
        stamp=request.form.get(posted.STAMP),
        fields=[*posted.typed(), *posted.files_as_fields(), *yes],
    )
