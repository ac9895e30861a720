"""Runs the app under gunicorn."""

import gc
import logging
import resource
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from cuewave.conduct.lab import load_ahead
from cuewave.errors import Refusal
from cuewave.web import child_process
from cuewave.web.gateway import Gateway
from cuewave.web.worker import Worker

_MOST_FILES = 65_536


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Gateway:
        # A save changes threads a few times. While a page is drawn, each change waits this long.
        sys.setswitchinterval(0.0005)
        # A full collection visits every connection, which for a crowd takes 100 ms or more.
        gc.set_threshold(*gc.get_threshold()[:2], 100)
        child_process.enable(self._app)
        return Gateway(self._app)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise Refusal(
            f"Can't listen on {host}, port {port} ({cause}): stop what is using it, or choose "
            "another with --port or --host."
        ) from error


def _is_ours_to_mend(record: logging.LogRecord) -> bool:
    """Anyone can send malformed requests, and must not be able to fill the log with them."""
    return not record.getMessage().startswith(("Invalid HTTP", "Unsupported up", "No supported"))


def run(app: Flask, listener: socket.socket, workers: int, when_ready: Callable[[], None]) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = _MOST_FILES if most < 0 else min(most, _MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    logging.getLogger("uvicorn.error").addFilter(_is_ours_to_mend)
    load_ahead()
    # Workers must not share connections, nor spend pauses collecting what start-up loaded.
    app.extensions["cuewave"].db.engine.dispose()
    gc.freeze()
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": Worker,
        "keepalive": 10,
        "graceful_timeout": 20,
        "loglevel": "warning",
        "control_socket_disable": True,
        "when_ready": lambda arbiter: when_ready(),
    }
    _Gunicorn(app, options).run()
