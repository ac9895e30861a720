"""Fills in one of Setup's forms, and sends every control as a browser would."""

from selectolax.lexbor import LexborHTMLParser
from werkzeug.datastructures import MultiDict

from cuewave.conduct.studies.lifecycle import find_study, study_text
from tests.web.admin.researcher import words


def stored_text(lab, name="study"):
    with lab.db.read() as tx:
        return study_text(tx, find_study(tx, name))


def _sent_by(control):
    attributes = control.attributes
    if control.tag == "textarea":
        return [control.text().replace("\n", "\r\n")]
    if control.tag == "select":
        chosen = control.css_first("option[selected]") or control.css_first("option")
        return [chosen.attributes["value"] or ""]
    if attributes["type"] == "checkbox" and "checked" not in attributes:
        return []
    return [(attributes["value"] or "").replace("\n", "\r\n" * (attributes["type"] == "hidden"))]


class SetupForm:
    def __init__(self, researcher, topic, study="study"):
        self.client, self.path = researcher.client, f"/admin/studies/{study}/setup/{topic}"
        self.show(self.client.get(self.path))
        assert self.status == 200, self.text

    def show(self, reply):
        self.status, self.location = reply.status_code, reply.location
        if reply.location:
            reply = self.client.get(reply.location)
        self.page, self.text = LexborHTMLParser(reply.text), words(reply.text)
        form = self.page.css_first("main form")
        controls = form.css("input[name], select[name], textarea[name]") if form else ()
        self.values = MultiDict((c.attributes["name"], v) for c in controls for v in _sent_by(c))
        return self

    def fill(self, typed):
        for name, value in typed.items():
            assert name in self.values, (name, list(self.values))
            self.values.setlist(name, value if isinstance(value, list) else [value])
        return self

    def press(self, **button):
        return self.show(
            self.client.post(
                self.path, data=MultiDict([*self.values.items(multi=True), *button.items()])
            )
        )

    def do(self, action):
        return self.press(do=action)

    def save(self, typed=None, **button):
        self.fill(typed or {}).press(**button)
        assert self.status == 303, self.errors or self.text
        return self

    def refused(self, typed=None, **button):
        self.fill(typed or {}).press(**button)
        assert self.status == 422, self.text
        return self.errors

    @property
    def errors(self):
        """By the name of the field that each stands beside."""
        faults = self.page.css("#fields .fault")
        return {each.attributes["id"].removesuffix("-error"): each.text() for each in faults}
