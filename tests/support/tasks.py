"""Changing which tasks are installed, as a restart after `pip install` or `uninstall` would."""

from importlib.metadata import EntryPoint, entry_points

import pytest

from cuewave.parts import registry
from cuewave.study.parsing import load_study, read_study


def _forget():
    for cached in (registry.installed, load_study, read_study):
        cached.cache_clear()


@pytest.fixture
def reinstall(monkeypatch):
    """Takes the tasks to hide, and further entry points as `(name, "module:attribute")`."""

    def reinstall(*more, without=()):
        kept = [each for each in entry_points(group="cuewave.tasks") if each.name not in without]
        added = [EntryPoint(name, value, "cuewave.tasks") for name, value in more]
        monkeypatch.setattr(registry, "entry_points", lambda group: [*added, *kept])
        _forget()

    yield reinstall
    _forget()
