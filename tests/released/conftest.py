from tests.browser.browsers import browser, context, new_context, page, pytest_runtest_teardown

__all__ = ["browser", "context", "new_context", "page", "pytest_runtest_teardown"]
