"""Drives WebKitGTK, which has Safari's engine, over WebDriver. It has no headless mode, so it gets
a virtual screen."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial

import httpx

from tests.browser.browsers import WINDOW
from tests.browser.driven import TIMEOUT_S, Driven
from tests.support.servers import free_port, running

DRIVER, XVFB = shutil.which("WebKitWebDriver"), shutil.which("Xvfb")


class WebKitTab(Driven):
    def __init__(self, send):
        self._send = send

    def goto(self, url):
        self._send("POST", "/url", url=url)

    def reload(self):
        self._send("POST", "/refresh")

    def _resolve(self, promise, in_frame):
        if in_frame:
            self._send("POST", "/frame", id=0)
        try:
            return self._send("POST", "/execute/sync", script=f"return {promise}", args=[])
        finally:
            if in_frame:
                self._send("POST", "/frame", id=None)

    def _element(self, selector):
        return self._send("POST", "/element", using="css selector", value=selector)

    def _perform(self, source):
        self._send("POST", "/actions", actions=[source])
        if source["type"] == "pointer":
            self._send("DELETE", "/actions")


def _send(driver, session, method, path, **body):
    reply = driver.request(method, session + path, json=body if method == "POST" else None)
    assert reply.is_success, reply.text
    return reply.json()["value"]


@contextmanager
def _new_tab(driver):
    session = _send(driver, "", "POST", "/session", capabilities={})["sessionId"]
    send = partial(_send, driver, f"/session/{session}")
    try:
        send("POST", "/window/rect", **WINDOW)
        yield WebKitTab(send)
    finally:
        send("DELETE", "")


@contextmanager
def _virtual_screen():
    # It takes a display that is free, and prints its number once it is ready.
    command = [XVFB, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            number = process.stdout.readline().decode().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            process.terminate()


@contextmanager
def open_webkit(home):
    """Yields a function that opens a tab, in a new browser each time."""
    port = free_port()
    with _virtual_screen() as display:
        variables = {"PATH": os.environ["PATH"], "HOME": str(home), "DISPLAY": display}
        # With no graphics card, compositing would be emulated at great cost.
        variables |= {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "NO_AT_BRIDGE": "1"}
        address = f"http://127.0.0.1:{port}"
        with (
            running([DRIVER, f"--port={port}"], port, env=variables),
            httpx.Client(base_url=address, trust_env=False, timeout=TIMEOUT_S) as driver,
        ):
            yield partial(_new_tab, driver)
