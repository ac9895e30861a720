"""The manual, and the guide to each page of the dashboard. It takes a sign-in, as it would tell a
participant how people are screened and excluded."""

from mimetypes import guess_type

from flask import abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from cuewave.web import assets
from cuewave.web.admin.guard import blueprint
from cuewave.web.manual import files, pages

_GUIDE_OF_A_TAB = {
    "overview": "dashboard",
    "alerts": "care#alerts",
    "people": "people",
    "recruitment": "recruitment",
    "payments": "payments",
    "exports": "exports",
    "methods_page": "dashboard#write-your-methods-section",
    "ethics_page": "privacy",
    "setup": "setup",
}
_GUIDE_OF_A_VIEW = {
    "access": "access",
    "account": "access",
    "audit_log": "access#the-audit-log",
    "set_up_codes": "access#one-time-codes",
    "backups": "backups",
    "edit_file": "study-file#editing-the-text",
    "versions": "versions",
    "changes": "versions#seeing-what-changed",
    "start_page": "own-experiment",
    "propose_amendment": "amendments",
    "review_amendment": "amendments",
}


@blueprint.app_template_global()
def guide_url(tab: str | None) -> str:
    view = (request.endpoint or "").removeprefix("admin.")
    guide = _GUIDE_OF_A_VIEW.get(view) or _GUIDE_OF_A_TAB.get(tab or "", files.FRONT)
    return url_for("admin.manual") + guide


@blueprint.get("/manual/", open_to="analysts")
def manual() -> ResponseReturnValue:
    return manual_page(files.FRONT)


@blueprint.get("/manual/<path:page>", open_to="analysts")
def manual_page(page: str) -> ResponseReturnValue:
    path = files.path_at(page) or abort(404, "The manual has no such page.")
    if not path.endswith(".md"):
        file = files.on_disk(path)
        kind = "text/plain" if file.suffix == ".py" else guess_type(file)[0]
        return assets.send(file.open("rb"), kind, str(file.stat().st_mtime_ns), compressed=False)
    root = url_for(".manual")
    contents = pages.page("docs/index.md", root).links
    shown = pages.page(path, root)
    return render_template("admin/manual.html", page=shown, contents=contents, here=root + page)
