"""Drives the system's Firefox over WebDriver BiDi. Playwright needs a build of its own."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
TIMEOUT_S = 60


class Firefox:
    """The few methods of Playwright's `Page` that a test needs to run in either browser."""

    def __init__(self, socket):
        self._socket = socket
        self._ids = count()
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._tab, wait="complete")

    def evaluate(self, expression):
        reply = self._send(
            "script.evaluate",
            expression=f"Promise.resolve({expression}).then((x) => JSON.stringify(x ?? null))",
            target={"context": self._tab},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def click(self, selector):
        locator = {"type": "css", "value": selector}
        nodes = self._send("browsingContext.locateNodes", context=self._tab, locator=locator)
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView(false)")
        origin = {"type": "element", "element": {"sharedId": nodes["nodes"][0]["sharedId"]}}
        self._act(
            "pointer",
            {"type": "pointerMove", "x": 0, "y": 0, "origin": origin},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        )
        # Or the next click on the same spot would count as a double click.
        self._send("input.releaseActions", context=self._tab)

    @property
    def keyboard(self):
        return self

    def press(self, key):
        value = {"Space": " ", "ArrowRight": "\ue014"}[key]
        self._act("key", {"type": "keyDown", "value": value}, {"type": "keyUp", "value": value})

    def _act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._socket.recv(TIMEOUT_S))
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def open_firefox(profile):
    # With no name look-ups it can reach a test's server by address, and none of its own services.
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            while not (announced.exists() and announced.stat().st_size):
                assert process.poll() is None, "Firefox did not start"
                time.sleep(0.05)
            port = json.loads(announced.read_text())["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
