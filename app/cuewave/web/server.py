"""Runs the app under gunicorn."""

from collections.abc import Callable
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Any, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._app


def run(app: Flask, host: str, port: int, workers: int, when_ready: Callable[[], None]) -> None:
    app.extensions["cuewave"].db.engine.dispose()
    options = {
        "bind": f"{host}:{port}",
        "workers": workers,
        "threads": 8,
        "loglevel": "warning",
        "control_socket_disable": True,
        "when_ready": lambda arbiter: when_ready(),
    }
    _Gunicorn(app, options).run()
