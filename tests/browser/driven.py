"""The few methods of Playwright's `Page` that a test needs to run in a browser that Playwright
can't drive. It needs builds of its own of Firefox and WebKit."""

import json
from abc import ABC, abstractmethod

from tests.support.servers import wait_until

TIMEOUT_S = 60
# WebDriver's codes. Any other key is its own character.
_KEYS = {
    "Space": " ",
    "Enter": "\ue006",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "ArrowLeft": "\ue012",
    "ArrowRight": "\ue014",
}


class Driven(ABC):
    @abstractmethod
    def goto(self, url): ...

    @abstractmethod
    def reload(self): ...

    @abstractmethod
    def _resolve(self, promise, in_frame):
        """The text that this JavaScript promise gives, in the page or in its first frame."""

    @abstractmethod
    def _element(self, selector):
        """As the origin of a pointer's move."""

    @abstractmethod
    def _perform(self, source):
        """Does the actions of one input device, and then resets it, or the next click on the same
        spot would count as a double click."""

    def evaluate(self, expression, argument=None, *, in_frame=False):
        """As in Playwright, an expression that is a function is called."""
        promise = f"""Promise.resolve(({expression}))
          .then((x) => (typeof x === "function" ? x({json.dumps(argument)}) : x))
          .then((x) => JSON.stringify(x ?? null))"""
        return json.loads(self._resolve(promise, in_frame))

    def click(self, selector):
        in_view = """(selector) => {
          const element = document.querySelector(selector);
          element?.scrollIntoView(false);
          return element?.matches(":not(:disabled)");
        }"""
        wait_until(lambda: self.evaluate(in_view, selector))
        self._act(
            "pointer",
            {"type": "pointerMove", "x": 0, "y": 0, "origin": self._element(selector)},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        )

    @property
    def keyboard(self):
        return self

    @property
    def main_frame(self):
        return self

    def press(self, key):
        value = _KEYS.get(key, key)
        self._act("key", {"type": "keyDown", "value": value}, {"type": "keyUp", "value": value})

    def _act(self, device, *actions):
        self._perform({"type": device, "id": device, "actions": actions})
