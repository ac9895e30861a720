"""Double clicks, Back and a lapsed sign-in, as a real browser does them."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import preset_files, preset_text
from tests.browser.test_dashboard_journey import follow, press, sign_in
from tests.dashboard.cast import STUDY, page_of, play, ruled_study
from tests.web.admin.researcher import PASSWORD
from tests.web.admin.test_editing import stored
from tests.web.admin.test_forms import times


@pytest.fixture
def setup(lab, server, page):
    create_study(lab, "study", preset_text("jspsych"), preset_files("jspsych"))
    sign_in(page, f"{server}{STUDY}/setup", lab)
    return page


def save(page):
    with page.expect_navigation():
        press(page, "Save")


def go_back_to(page, ending):
    for _ in range(10):
        page.go_back()
        if urlsplit(page.url).path.endswith(ending):
            return
    pytest.fail(f"No earlier page ends in {ending}")


def retitle(page, title):
    follow(page, "Paste in wording")
    page.get_by_label("Title").fill(title)
    save(page)
    expect(page.get_by_role("status")).to_contain_text("Saved")


@pytest.mark.long
def test_back_to_the_editor_and_save_does_not_undo_later_wording(lab, setup):
    follow(setup, "Edit the study file")
    editor = setup.get_by_label("Study file")
    mine = editor.input_value() + "# mine\n"
    editor.fill(mine)
    save(setup)
    retitle(setup, "Later title")
    go_back_to(setup, "/file")
    expect(editor).to_have_value(mine)
    editor.fill(mine + "# more\n")
    save(setup)
    assert "Later title" in stored(lab)
    expect(setup.locator(".changes")).to_contain_text("Later title")
    expect(editor).to_have_value(mine + "# more\n")


@pytest.mark.long
def test_back_to_a_form_says_that_its_file_must_be_chosen_again(setup):
    follow(setup, "Edit the study file")
    chosen = {"name": "new.zip", "mimeType": "application/zip", "buffer": b"PK"}
    setup.locator("[type=file]").set_input_files(chosen)
    with setup.expect_navigation():
        follow(setup, "Cancel")
    go_back_to(setup, "/file")
    expect(setup.get_by_text("To send the file, choose it again.")).to_be_visible()


@pytest.mark.long
def test_back_to_the_wording_and_save_does_not_undo_a_later_title(lab, setup):
    retitle(setup, "First title")
    retitle(setup, "Later title")
    go_back_to(setup, "/wording")
    go_back_to(setup, "/wording")
    expect(setup.get_by_label("Title")).to_have_value("First title")
    setup.get_by_label("Description").fill("Mine")
    save(setup)
    assert "Later title" in stored(lab)
    expect(setup.get_by_label("Description")).to_have_value("Mine")


def test_unsaved_text_is_there_after_going_back_until_one_signs_out(setup, server):
    follow(setup, "Paste in wording")
    setup.get_by_label("Consent form").press_sequentially("Unsaved")
    typed = setup.get_by_label("Consent form").input_value()
    setup.goto(f"{server}/admin/")
    setup.go_back()
    expect(setup.get_by_label("Consent form")).to_have_value(typed)
    with setup.expect_navigation():
        press(setup, "Sign out")
    assert "Unsaved" not in setup.evaluate("JSON.stringify(sessionStorage)")


def test_a_save_after_the_sign_in_has_lapsed_loses_nothing(lab, setup):
    follow(setup, "Paste in wording")
    setup.get_by_label("Consent form").fill("Pasted\nand Precious")
    setup.context.clear_cookies(name="cuewave")
    save(setup)
    setup.get_by_label("E-mail").fill("administrator@lab.example")
    setup.get_by_label("Password").fill(PASSWORD)
    press(setup, "Sign in")
    expect(setup.get_by_label("Consent form")).to_have_value("Pasted\nand Precious")
    save(setup)
    assert "and Precious" in stored(lab)


def test_a_double_click_and_a_reload_show_the_one_new_password(lab, setup):
    follow(setup, "Access")
    setup.get_by_label("E-mail").fill("ann@lab.example")
    # The second click falls while the first one's password is being hashed.
    setup.get_by_role("button", name="Add the account").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 30); }"
    )
    password = setup.locator(".copyable code").text_content()
    setup.reload()
    expect(setup.locator(".copyable code")).to_have_text(password)
    assert times(lab, "added an analyst") == 1


@pytest.mark.long
def test_back_and_the_same_button_extends_a_window_once(lab, client, server, page):
    def extend():
        with page.expect_navigation():
            page.get_by_role("button", name="Extend", exact=True).click()
        if page.locator("#question").count():
            press(page, "Yes")
        expect(page.locator(".note.fine")).to_be_visible()

    ruled_study(lab)
    play(client, "P1")
    sign_in(page, server + page_of(lab, "P1"), lab)
    page.get_by_text("Extend a window").click()
    page.locator("details[open]").get_by_label("Reason").fill("Was ill")
    entries = page.evaluate("history.length")
    extend()
    with page.expect_navigation():
        page.evaluate("entries => history.go(entries - history.length)", entries)
    extend()
    expect(page.get_by_text("already sent")).to_be_visible()
    assert times(lab, "extend") == 1
