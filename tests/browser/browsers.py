"""Browser fixtures, which the conftest of each folder that needs them imports."""

import functools
import shutil
import subprocess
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


@functools.cache
def build_scripts():
    subprocess.run(["node", "static/build.mjs"], cwd=ROOT, check=True)


# A running Playwright holds the thread's event loop, so it can't be shared by two folders'
# fixtures or left running under tests that know nothing of it.
@pytest.fixture(scope="module")
def browser():
    build_scripts()
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", f"--disable-features={','.join(UNWANTED_FEATURES)}"],
        )
        yield browser
        browser.close()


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
