"""An administrator hands one study to a colleague, who needs one-time codes, and takes it back."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.test_dashboard_accessibility import DESKTOP, PHONE
from tests.browser.test_dashboard_journey import follow, press, sign_in
from tests.support.authenticator import app_shows
from tests.support.studies import live_study
from tests.web.admin.researcher import PASSWORD

ANN = "ann@lab.example"


def check(page, heading):
    expect(page.get_by_role("heading", name=heading).first).to_be_visible()
    page.wait_for_load_state()
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(DESKTOP)
    assert_accessible(page)


def shown(page):
    return page.locator(".copyable code").first.text_content()


def give_code(page, code):
    page.get_by_label("One-time code").fill(code)
    page.keyboard.press("Enter")


@pytest.mark.long
def test_from_a_new_account_to_the_end_of_its_access(lab, clock, server, page, new_context):
    for name in ("robots", "other"):
        live_study(lab, name=name)
    sign_in(page, f"{server}/admin/access", lab)
    follow(page, "Set up one-time codes")
    check(page, "Set up one-time codes")
    assert page.get_by_alt_text("QR code").evaluate("(image) => image.naturalWidth") > 100
    page.get_by_label("Current password").fill(PASSWORD)
    give_code(page, app_shows(shown(page), clock))
    check(page, "Keep these recovery codes")
    follow(page, "I have kept them")

    page.get_by_label("Label").fill("A laptop")
    press(page, "Make a token")
    expect(page.get_by_text("The token “A laptop”")).to_be_visible()
    page.get_by_label("E-mail").fill(ANN)
    page.get_by_label("Role").select_option("owner")
    page.get_by_label("Require one-time codes").check()
    page.get_by_label("robots").first.check()
    press(page, "Add the account")
    expect(page.get_by_text(f"The password of {ANN}")).to_be_visible()
    page.locator("summary").first.click()
    check(page, "Accounts")
    password, ann = shown(page), new_context().new_page()

    def give_password():
        ann.get_by_label("E-mail").fill(ANN)
        ann.get_by_label("Password").fill(password)
        ann.keyboard.press("Enter")

    ann.clock.install()
    ann.goto(f"{server}/admin")
    give_password()
    check(ann, "Set up one-time codes")
    give_code(ann, app_shows(key := shown(ann), clock))
    follow(ann, "I have kept them")
    expect(ann.locator("tbody a")).to_have_text(["robots"])
    follow(ann, "Access")
    check(ann, "Your studies")

    ann.goto(f"{server}/admin/studies/robots/wording")
    ann.get_by_label("Name of the lab").fill("Ann's lab")
    follow(page, ANN)
    check(page, ANN)
    expect(page.get_by_role("cell", name="Chrome on").first).to_be_visible()
    press(page, "End all")
    expect(page.get_by_text("not signed in anywhere")).to_be_visible()
    press(ann, "Save")
    give_password()
    give_code(ann, app_shows(key, clock))
    expect(ann.get_by_role("alert")).to_contain_text("has been used")
    check(ann, "Give your code")
    clock.advance(seconds=30)
    give_code(ann, app_shows(key, clock))
    expect(ann.get_by_label("Name of the lab")).to_have_value("Ann's lab")

    ann.goto(f"{server}/admin/studies/robots")
    expect(ann.get_by_text("Figures appear once")).to_be_visible()
    page.get_by_label("robots").uncheck()
    press(page, "Save the studies")
    expect(page.get_by_role("status")).to_contain_text("0 studies")
    ann.clock.fast_forward(16_000)
    expect(ann.get_by_text('There is no study called "robots"')).to_be_visible()
