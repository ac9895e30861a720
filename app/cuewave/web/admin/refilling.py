"""Puts what was typed back into a form that did not go through, on whichever page it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser
from typing import TypedDict
from urllib.parse import unquote, urlsplit

from flask import Response, flash, g, redirect, request, session
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from cuewave.operations import sent_forms
from cuewave.web.admin import posted

KEPT = "kept"
SECRET_FIELDS = {"password", "current", "new", "token"}
# It says which text was edited, so it goes wherever that text goes.
_VERSION = "version"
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
) -> ResponseReturnValue:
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
    if request.endpoint != "admin.sign_in":
        return {_HELD: sent_forms.seal(g.lab, _HELD, _draft())}
    return {_HELD: request.form[_HELD]} if held_draft() else {}


def held_draft() -> Draft | None:
    draft: Draft | None = sent_forms.unseal(g.lab, _HELD, request.form.get(_HELD, ""))
    return draft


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


@dataclass
class _Tag:
    name: str
    attributes: dict[str, str | None]
    start: int
    end: int

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def rewritten(self, **changes: str | bool) -> tuple[int, int, str]:
        pairs = (self.attributes | changes).items()
        written = "".join(
            f' {name}="{escape(value)}"' if isinstance(value, str) else f" {name}"
            for name, value in pairs
            if value is not False
        )
        return self.start, self.end, f"<{self.name}{written}>"


@dataclass
class _Form:
    action: str
    folded_in: list[_Tag]
    tags: list[_Tag] = field(default_factory=list)

    def fit(self, typed: MultiDict[str, str]) -> int:
        """Forms that share an address differ in a hidden field or in their buttons."""
        named = [tag for tag in self.tags if tag.get("name")]
        sent = [tag for tag in named if tag.get("name") in typed]
        hidden = [t for t in sent if t.get("type") == "hidden" and t.get("name") != _VERSION]
        buttons = [tag for tag in sent if tag.name == "button"]
        if not all(_is_among(tag, typed) for tag in hidden):
            return 0
        if buttons and not any(_is_among(tag, typed) for tag in buttons):
            return 0
        return len({tag.get("name") for tag in sent})


def _is_among(tag: _Tag, typed: MultiDict[str, str], default: str = "") -> bool:
    return (tag.get("value") or default) in typed.getlist(tag.get("name"))


class _Forms(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[_Form] = []
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", page))]
        self._details: list[_Tag] = []
        self._form: _Form | None = None
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        line, column = self.getpos()
        start = self._line_starts[line - 1] + column
        found = _Tag(tag, dict(attrs), start, start + len(self.get_starttag_text() or ""))
        if tag == "details":
            self._details.append(found)
        elif tag == "form" and found.get("method") == "post":
            path = unquote(urlsplit(found.get("action")).path)
            self._form = _Form(path or request.script_root + request.path, [*self._details])
            self.found.append(self._form)
        elif self._form:
            self._form.tags.append(found)

    def handle_endtag(self, tag: str) -> None:
        if tag == "details" and self._details:
            self._details.pop()
        elif tag == "form":
            self._form = None


def _refilled(page: str, draft: Draft) -> str:
    typed = MultiDict((name, value) for name, value in draft["typed"])
    forms = [form for form in _Forms(page).found if form.action == draft["action"]]
    form = max(forms, key=lambda each: each.fit(typed), default=None)
    if form is None or not form.fit(typed):
        return page
    for start, end, text in sorted(_edits(page, form, typed), reverse=True):
        page = page[:start] + text + page[end:]
    return page


def _edits(page: str, form: _Form, typed: MultiDict[str, str]) -> Iterator[tuple[int, int, str]]:
    yield from (details.rewritten(open=True) for details in form.folded_in)
    chosen: list[str] = []
    for tag in form.tags:
        name, kind = tag.get("name"), tag.get("type")
        if kind in ("checkbox", "radio"):
            yield tag.rewritten(checked=_is_among(tag, typed, "on"))
        elif tag.name == "select":
            chosen = typed.getlist(name)
        elif tag.name == "option" and chosen:
            label = page[tag.end : page.index("<", tag.end)].strip()
            yield tag.rewritten(selected=tag.attributes.get("value", label) in chosen)
        elif name not in typed or kind in ("password", "file"):
            continue
        elif tag.name == "textarea":
            # A browser drops the first line break after the tag.
            yield tag.end, page.index("</textarea", tag.end), "\n" + escape(typed[name])
        elif tag.name == "input" and (kind != "hidden" or name == _VERSION):
            yield tag.rewritten(value=typed[name])
