"""Every form acts once, keeps what was typed, and may ask first."""

from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher


def test_a_form_that_asks_does_nothing_until_the_answer_is_yes(app):
    page = Page(Researcher(app), "/admin/access").press("Make a token", label="R & <me>")
    page.press("Revoke", agree=False)
    assert page.question.startswith("Revoke the token “R & <me>”? Scripts that use it")
    assert "R & <me>" in page.press("No").text
    assert "The token no longer works." in page.press("Revoke").text
    assert "R & <me>" not in page.text
