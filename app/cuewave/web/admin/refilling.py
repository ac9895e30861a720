"""Puts what was typed back into a form that did not go through, on whichever page it is."""

from html import escape
from typing import TypedDict
from urllib.parse import unquote, urlsplit

import werkzeug
from flask import Response, flash, g, redirect, request, session
from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node
from werkzeug.datastructures import MultiDict

from cuewave.operations import sent_forms
from cuewave.web.admin import posted

KEPT = "kept"
SECRET_FIELDS = {"password", "current", "new", "token", "code"}
SIGNING_IN = ("admin.sign_in", "admin.enter_code")
_HELD = "_held"


class Draft(TypedDict):
    page: str
    action: str
    typed: list[tuple[str, str]]
    had_files: bool


def _draft() -> Draft:
    return Draft(
        page=posted.came_from(),
        action=request.script_root + request.path,
        typed=[pair for pair in posted.typed() if pair[0] not in SECRET_FIELDS],
        had_files=bool(posted.files()),
    )


def back_to_form(
    message: str = "", level: str = "failed", draft: Draft | None = None
) -> werkzeug.Response:
    draft = draft or _draft()
    if posted.STAMP in request.form and draft["typed"]:
        session[KEPT] = sent_forms.keep(g.lab, draft)
    if message:
        flash(message, level)
    if draft["had_files"]:
        flash("To send the file, choose it again.", "late")
    return redirect(draft["page"], 303)


def held_fields() -> dict[str, str]:
    """The sign-in page carries the draft itself, so that a stranger can make us store nothing."""
    if request.endpoint not in SIGNING_IN:
        return {_HELD: sent_forms.seal(g.lab, _HELD, _draft())}
    return {_HELD: request.form[_HELD]} if held_draft() else {}


def held_draft() -> Draft | None:
    draft: Draft | None = sent_forms.unseal(g.lab, _HELD, request.form.get(_HELD, ""))
    return draft


def kept_for_this_page() -> MultiDict[str, str]:
    """For a page whose fields depend on what was typed, and so can't just be filled in."""
    draft: Draft | None = sent_forms.kept(g.lab, session[KEPT]) if KEPT in session else None
    is_ours = draft and draft["action"] == request.script_root + request.path
    return MultiDict((name, value) for name, value in (draft["typed"] if draft and is_ours else ()))


def refill(response: Response) -> Response:
    if response.mimetype != "text/html" or "HX-Request" in request.headers:
        return response
    draft = None
    if request.method == "GET" and response.status_code == 200 and KEPT in session:
        draft = sent_forms.kept(g.lab, session.pop(KEPT))
    elif request.method == "POST" and response.status_code == 422:
        draft = _draft()
    if draft:
        response.set_data(_refilled(response.get_data(as_text=True), draft))
    return response


def _refilled(html: str, draft: Draft) -> str:
    typed = MultiDict((name, value) for name, value in draft["typed"])
    page = LexborHTMLParser(html)
    forms = [form for form in page.css("form[method=post]") if _address(form) == draft["action"]]
    form = max(forms, key=lambda each: _fit(each, typed), default=None)
    if form is None or not _fit(form, typed):
        return html
    if form.attrs.sget("action"):
        # A button acts on the version that its page now shows. Only an editor's text is older.
        typed.poplist("version")
    for control in form.css("input[name], select[name], textarea[name]"):
        _fill(control, typed)
    around: Node | None = form
    while around := around and around.parent:
        if around.tag == "details":
            _switch(around, "open", on=True)
    # A browser drops the first line break after the tag, as the parser did.
    for box in page.css("textarea"):
        box.inner_html = "\n" + escape(box.text())
    return page.html or html


def _address(form: Node) -> str:
    return unquote(urlsplit(form.attrs.sget("action")).path) or request.script_root + request.path


def _was_sent(control: Node, typed: MultiDict[str, str], default: str = "") -> bool:
    return (control.attrs.sget("value") or default) in typed.getlist(control.attrs.sget("name"))


def _fit(form: Node, typed: MultiDict[str, str]) -> int:
    """Forms that share an address differ in a hidden field or in their buttons."""
    sent = [each for each in form.css("[name]") if each.attrs.sget("name") in typed]
    buttons = [_was_sent(each, typed) for each in sent if each.tag == "button"]
    hidden = [_was_sent(each, typed) for each in sent if _is_fixed(each)]
    fits = all(hidden) and (any(buttons) or not buttons)
    return len({each.attrs.sget("name") for each in sent}) if fits else 0


def _is_fixed(control: Node) -> bool:
    """`version` says which text was edited, so it goes wherever that text goes."""
    return control.attrs.sget("type") == "hidden" and control.attrs.sget("name") != "version"


def _fill(control: Node, typed: MultiDict[str, str]) -> None:
    name, kind = control.attrs.sget("name"), control.attrs.sget("type")
    if kind in ("checkbox", "radio"):
        _switch(control, "checked", on=_was_sent(control, typed, "on"))
    elif name not in typed or kind in ("password", "file") or _is_fixed(control):
        return
    elif control.tag == "select":
        for option in control.css("option"):
            value = option.attributes.get("value", option.text().strip())
            _switch(option, "selected", on=value in typed.getlist(name))
    elif control.tag == "textarea":
        control.inner_html = escape(typed[name])
    else:
        control.attrs["value"] = typed[name]


def _switch(node: Node, attribute: str, *, on: bool) -> None:
    if on:
        node.attrs[attribute] = ""
    elif attribute in node.attrs:
        del node.attrs[attribute]
