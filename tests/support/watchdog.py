"""Ends a process that pytest-timeout could not free, and prints where each thread stood.

That plugin interrupts a test once, and not at all after a failure. Cleaning up, or Python's exit,
may then wait for ever for a thread. xdist reports the test as failed, and starts another worker.
"""

import faulthandler
import os
import sys

import pytest

_GRACE_S = 60
_STDERR = pytest.StashKey[int]()


def pytest_configure(config):
    config.stash[_STDERR] = os.dup(sys.__stderr__.fileno())


def _wind_up(config, seconds):
    faulthandler.dump_traceback_later(seconds, exit=True, file=config.stash[_STDERR])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    marker, given = item.get_closest_marker("timeout"), item.config.getoption("timeout")
    usual = float(item.config.getini("timeout") or 0) if given is None else given
    if (limit := marker.args[0] if marker else usual) and not item.config.getoption("usepdb"):
        _wind_up(item.config, limit + _GRACE_S)
    else:
        faulthandler.cancel_dump_traceback_later()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """pytest stops faulthandler's timer at a failure."""
    pytest_runtest_setup(item)


def pytest_runtest_logfinish():
    faulthandler.cancel_dump_traceback_later()


def pytest_unconfigure(config):
    _wind_up(config, _GRACE_S)
