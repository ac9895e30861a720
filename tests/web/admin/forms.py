"""Presses a page's buttons as a browser would, sending the hidden fields that the page holds."""

import re
from html import unescape

from tests.web.admin.researcher import words


class Page:
    def __init__(self, researcher, path):
        self.researcher = researcher
        self.open(path)

    def open(self, path=None):
        return self._show(self.researcher.client.get(path or self.path))

    def press(self, label, /, which=0, *, agree=True, **typed):
        """`label` is how the button's words begin. If the form asks first, `question` holds what
        it asked, and the answer is yes; with `agree=False` the page stays at the question."""
        self.send(self.filled(label, which, **typed))
        asked = re.search(r'id="question">(.*?)</section>', self.html, re.DOTALL)
        self.question = asked and words(asked[1])
        return self.send(self.filled("Yes")) if asked and agree else self

    def filled(self, label, /, which=0, **typed):
        """The request that the button makes, to be sent later or more than once."""
        forms = re.findall(r"<form.*?</form>", self.html, re.DOTALL)
        button = re.compile(rf"<button([^>]*)>\s*{re.escape(label)}")
        form = [f for f in forms if button.search(f)][which]
        hidden = re.findall(r'type="hidden" name="(.*?)" value="(.*?)"', form, re.DOTALL)
        hidden += re.findall(r'name="(.*?)" value="(.*?)"', button.search(form)[1])
        action = re.search(r'<form[^>]* action="(.*?)"', form)
        return {
            "path": unescape(action[1]) if action else self.path,
            "data": {name: unescape(value) for name, value in hidden} | typed,
            "headers": {"Referer": f"http://localhost{self.path}"},
        }

    def send(self, filled):
        reply = self.researcher.client.post(**filled)
        return self.open(reply.location) if reply.location else self._show(reply)

    def _show(self, reply):
        if reply.mimetype == "text/html":
            self.path, self.html = reply.request.full_path, reply.text
            self.text = words(self.html)
        else:
            self.download = reply.text
        return self
