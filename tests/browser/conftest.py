import pytest

from tests.browser.browsers import (
    browser,
    context,
    new_context,
    page,
    pytest_runtest_teardown,
)
from tests.browser.firefox import FIREFOX, open_firefox
from tests.browser.webkit import DRIVER, XVFB, open_webkit

__all__ = ["browser", "context", "new_context", "page", "pytest_runtest_teardown"]


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not FIREFOX:
        pytest.skip("Firefox is not on the PATH")
    with open_firefox(tmp_path_factory.mktemp("firefox")) as new_tab:
        yield new_tab


@pytest.fixture(scope="module")
def webkit(tmp_path_factory):
    if not (DRIVER and XVFB):
        pytest.skip("WebKit needs WebKitWebDriver and Xvfb on the PATH")
    with open_webkit(tmp_path_factory.mktemp("webkit")) as new_tab:
        yield new_tab


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, browser):
    if request.param == "chromium":
        yield request.getfixturevalue("page")
    else:
        with request.getfixturevalue(request.param)() as opened:
            yield opened
