"""The editor's problems and help, and the pages of versions, in a real browser."""

import pytest
from playwright.sync_api import expect

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import preset_files, preset_text
from tests.browser.accessibility import assert_accessible
from tests.browser.test_dashboard_accessibility import DESKTOP, PHONE
from tests.browser.test_dashboard_forms import save
from tests.browser.test_dashboard_journey import follow, press, sign_in
from tests.dashboard.cast import STUDY


def check(page):
    assert_accessible(page)
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(DESKTOP)


@pytest.mark.long
def test_a_slip_is_mended_with_the_help_and_the_save_is_taken_back(lab, server, page):
    create_study(lab, "study", text := preset_text("jspsych"), preset_files("jspsych"))
    page.set_viewport_size(DESKTOP)
    sign_in(page, f"{server}{STUDY}/file", lab)
    editor, beside = page.get_by_label("Study file"), page.get_by_label("Problems and help")
    editor.fill(text.replace("base_pay = ", "base_pay = $1", 1))
    save(page)
    expect(beside.get_by_text("no currency sign")).to_be_in_viewport(ratio=1)
    expect(beside).to_contain_text("It takes an amount")
    check(page)
    line = int(page.locator(".gutter [data-problem]").inner_text())
    page.keyboard.press("Enter")
    expect(page.locator(".gutter [data-problem]")).to_have_text(str(line + 1))
    beside.get_by_role("button", name="window_hours").click()
    expect(beside).to_contain_text("Unless set, it is 48")
    editor.fill(text.replace("base_pay = ", "base_pay = 1", 1))
    save(page)

    follow(page, "See the versions")
    check(page)
    follow(page, "Bring back version 1…")
    expect(page.get_by_role("cell", name="wave on day 0 › base_pay")).to_be_visible()
    page.get_by_text("line by line").click()
    check(page)
    press(page, "Bring it back")
    expect(page.get_by_role("status")).to_contain_text("Version 1 is back")
