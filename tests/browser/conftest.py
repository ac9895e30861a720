import pytest

from tests.browser.browsers import browser, context, new_context, page, pytest_runtest_teardown
from tests.browser.firefox import FIREFOX, open_firefox

__all__ = ["browser", "context", "new_context", "page", "pytest_runtest_teardown"]


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, browser, tmp_path):
    if request.param == "chromium":
        yield request.getfixturevalue("page")
    elif FIREFOX is None:
        pytest.skip("Firefox is not on the PATH")
    else:
        with open_firefox(tmp_path) as firefox:
            yield firefox
