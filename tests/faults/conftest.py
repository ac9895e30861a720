from tests.browser.browsers import browser, context, new_context, page

__all__ = ["browser", "context", "new_context", "page"]
