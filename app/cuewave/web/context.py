"""How a view reaches the lab."""

from flask import current_app

from cuewave.conduct.lab import Lab


def current_lab() -> Lab:
    lab: Lab = current_app.extensions["cuewave"]
    return lab
