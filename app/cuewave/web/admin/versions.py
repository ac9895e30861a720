"""A study's versions: the list, the difference between two, and bringing one back."""

from collections.abc import Sequence
from typing import Annotated

from flask import g, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, OnErrorOmit

from cuewave.conduct.studies.versions import last_number
from cuewave.dashboard.versions import compare, list_versions
from cuewave.operations.bringing_back import bring_back
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.web.admin.editing import Version
from cuewave.web.admin.fields import between
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing
from cuewave.web.child_process import in_child_process

_A_PAGE = 25
_Stored = Annotated[int, between(1, lambda view: last_number(view.tx, view.study))]


@blueprint.get("/studies/<name>/versions")
def versions(name: str, *, up_to: OnErrorOmit[Annotated[int, Field(gt=0)]] = 10**9) -> str:
    with viewing(name) as view:
        last = last_number(view.tx, view.study)
    shown = range(min(up_to, last), 0, -1)[:_A_PAGE]
    listed = in_child_process(list_versions, g.lab, name=name, numbers=shown)
    with viewing(name) as view:
        return study_page("versions", view, listed=listed, last=last)


@blueprint.get("/studies/<name>/changes")
def changes(name: str, *, old: _Stored | None = None, new: _Stored | None = None) -> str:
    return _changes_page(name, old, new)


def _changes_page(
    name: str, old: int | None, new: int | None, problems: Sequence[Problem] = ()
) -> str:
    comparison = in_child_process(compare, g.lab, name=name, old=old, new=new)
    with viewing(name) as view:
        last = last_number(view.tx, view.study)
        return study_page("changes", view, comparison=comparison, last=last, problems=problems)


@blueprint.post("/studies/<name>/bring-back")
def bring_back_version(
    name: str, *, earlier: _Stored, version: Version, reason: str = ""
) -> ResponseReturnValue:
    try:
        done = bring_back(g.lab, name, earlier, reason, based_on=version)
    except StudyRefusal as refusal:
        return _changes_page(name, version, earlier, refusal.problems), 422
    return back(
        done.said, url_for(".review_amendment" if done.proposal else ".versions", name=name)
    )
