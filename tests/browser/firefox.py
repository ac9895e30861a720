"""Drives the system's Firefox over WebDriver BiDi."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from itertools import count

from websockets.sync.client import connect

from tests.browser.driven import TIMEOUT_S, Driven
from tests.support.servers import wait_until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = """
// With no name look-ups it can reach a test's server by address, and none of its own services.
user_pref("network.dns.disabled", true);
// The driver's key presses don't reach a frame that has a process of its own.
user_pref("fission.webContentIsolationStrategy", 0);
"""


class FirefoxTab(Driven):
    def __init__(self, send, context):
        self._send = send
        self._tab = context

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._tab, wait="complete")

    def _resolve(self, promise, in_frame):
        context = self._tab
        if in_frame:
            [page] = self._send("browsingContext.getTree", root=context)["contexts"]
            context = page["children"][0]["context"]
        target = {"context": context}
        reply = self._send("script.evaluate", expression=promise, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return reply["result"]["value"]

    def _element(self, selector):
        locator = {"type": "css", "value": selector}
        nodes = self._send("browsingContext.locateNodes", context=self._tab, locator=locator)
        return {"type": "element", "element": {"sharedId": nodes["nodes"][0]["sharedId"]}}

    def _perform(self, source):
        self._send("input.performActions", context=self._tab, actions=[source])
        if source["type"] == "pointer":
            self._send("input.releaseActions", context=self._tab)


def _send(socket, ids, method, **params):
    number = next(ids)
    socket.send(json.dumps({"id": number, "method": method, "params": params}))
    # An earlier test may have given up on its reply.
    while (reply := json.loads(socket.recv(TIMEOUT_S))).get("id") != number:
        pass
    assert reply["type"] == "success", reply
    return reply["result"]


@contextmanager
def _new_tab(send):
    user = send("browser.createUserContext")["userContext"]
    yield FirefoxTab(send, send("browsingContext.create", type="tab", userContext=user)["context"])
    send("browser.removeUserContext", userContext=user)


@contextmanager
def open_firefox(profile):
    """Yields a function that opens tabs, which share no storage."""
    (profile / "user.js").write_text(PREFERENCES)
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            wait_until(lambda: process.poll() is not None or _has_text(announced))
            assert process.poll() is None, "Firefox did not start"
            port = json.loads(announced.read_text())["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                send = partial(_send, socket, count())
                send("session.new", capabilities={})
                yield partial(_new_tab, send)
        finally:
            process.terminate()


def _has_text(path):
    return path.exists() and path.stat().st_size
