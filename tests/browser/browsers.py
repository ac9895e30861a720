"""Browser fixtures, which the conftest of each folder that needs them imports."""

import functools
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
# Generous, because a busy machine is no failure. Only a failing test waits this long.
TIMEOUT_MS = 30_000
WINDOW = {"width": 1280, "height": 720}
UNWANTED_FEATURES = (
    # These cost half a second for every window.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
    # Chromium reads only the last such list, so ours repeats what matters of Playwright's.
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding",
    "SuppressFullscreenFromUnfocusedView,AvoidCorsURLLoaderRestartOnRedirect",
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,AimEnabled",
    "OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch",
)

_running = ExitStack()
_WANTED_NEXT = pytest.StashKey[bool]()


@functools.cache
def build_scripts():
    subprocess.run(["node", "static/build.mjs"], cwd=ROOT, check=True)


@functools.cache
def _launch():
    build_scripts()
    expect.set_options(timeout=TIMEOUT_MS)
    _running.callback(_launch.cache_clear)
    chromium = _running.enter_context(sync_playwright()).chromium
    flags = ["--disable-gpu", f"--disable-features={','.join(UNWANTED_FEATURES)}"]
    return _running.enter_context(
        chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item, nextitem):
    same_folder = nextitem is not None and nextitem.path.parent == item.path.parent
    item.config.stash[_WANTED_NEXT] = same_folder and "browser" in nextitem.fixturenames


@pytest.fixture(scope="module")
def browser(pytestconfig):
    """Kept for the next module only if that needs it: Playwright holds the thread's event loop."""
    pytestconfig.add_cleanup(_running.close)
    yield _launch()
    if not pytestconfig.stash.get(_WANTED_NEXT, False):
        _running.close()


@pytest.fixture
def new_context(browser):
    """Makes browser profiles that share nothing. Takes the options of `Browser.new_context`."""
    contexts = []

    def make(**options):
        contexts.append(browser.new_context(**{"viewport": WINDOW, **options}))
        contexts[-1].set_default_timeout(TIMEOUT_MS)
        return contexts[-1]

    yield make
    for context in contexts:
        context.close()


@pytest.fixture
def context(new_context):
    return new_context()


@pytest.fixture
def page(context):
    return context.new_page()
