"""A researcher runs a whole study by its pages alone."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.participant import Participant
from tests.browser.robot_player import control_frames, play_robot_well
from tests.support.studies import live_study
from tests.web.admin.researcher import PASSWORD, add_account

PID = "5f00000000000000000000aa"


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def sign_in(page, url, lab):
    page.goto(url)
    page.get_by_label("E-mail").fill(add_account(lab))
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def shortened(preset):
    """As an edit by hand would: one wave of consent and eight robots, and no rules."""
    top, parts = preset[: preset.index("[[waves]]")], preset.index("[parts.consent]")
    consent = preset[parts : preset.index("\n[parts.", parts + 1)]
    return f"""{top}[[waves]]
day = 0
base_pay = 4.00
parts = ["consent", "robot"]

{consent}
[parts.robot]
type = "robot"
blocks = 1
rounds = 2
practice = false
quiz_attempts = 0
"""


def take_part(context, link, clock):
    def play_robot(participant, trial):
        clock.advance(seconds=5)
        return play_robot_well(participant, trial)

    control_frames(context)
    participant = Participant(context.new_page(), {"robot": play_robot})
    context.route("https://**", lambda route: route.abort())
    assert participant.begin(link).finish() == "finished"
    return [given["go"] for given in participant.answered.values() if "go" in given]


@pytest.mark.long
def test_from_a_new_study_to_its_csv_and_a_paid_batch(lab, clock, server, page, new_context):
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.url.startswith(server) or problems.append(sent.url))
    sign_in(page, f"{server}/admin", lab)

    page.get_by_label("Name").fill("first")
    press(page, "Create the study")
    expect(page.get_by_role("button", name="Launch")).to_be_disabled()

    follow(page, "Edit the study file")
    editor = page.get_by_label("Study file")
    text = shortened(editor.input_value())
    editor.fill(text.replace("rounds = 2", "ronds = 2"))
    press(page, "Save")
    marked = page.locator(".gutter [data-problem]")
    expect(marked).to_have_text(str(text.splitlines().index("rounds = 2") + 1))
    expect(marked).to_have_attribute("data-problem", re.compile("Did you mean"))
    editor.fill(text)
    press(page, "Save")

    follow(page, "Paste in wording")
    page.get_by_label("Name of the lab").fill("The test lab")
    page.get_by_label("E-mail address").fill("lab@example.org")
    page.get_by_label("Consent form").fill("This is a test of the software.")
    press(page, "Save")
    press(page, "Launch")
    press(page, "Yes")
    link = page.locator("code", has_text="PROLIFIC_PID").first.text_content()
    assert link.startswith(server)

    page.clock.install()
    follow(page, "Overview")
    expect(page.get_by_text("Figures appear once")).to_be_visible()
    pressed = take_part(new_context(), re.sub(r"\{\{%.*?%\}\}", PID, link), clock)
    page.clock.fast_forward(61_000)
    expect(page.get_by_text("is waiting to be paid")).to_be_visible()
    expect(page.get_by_role("img", name="Robot learning curves, day 0")).to_be_visible()

    follow(page, "People")
    page.get_by_label("Platform or submission ID").fill(PID)
    press(page, "Find")
    expect(page.get_by_text("with 8 task trials")).to_be_visible()
    person = page.url

    follow(page, "Exports")
    with page.expect_download() as download:
        follow(page, "robot-trials.csv")
    assert pd.read_csv(download.value.path()).choice.tolist() == pressed

    for _ in ("base pay", "bonus"):
        follow(page, "Payments")
        press(page, "Review")
        press(page, "Confirm")
        with page.expect_download() as download:
            press(page, "Download the list")
        assert PID in download.value.path().read_text()
        press(page, "Mark as paid")
        press(page, "Yes")
        expect(page.get_by_role("status")).to_contain_text("Marked as paid")
    page.goto(person)
    expect(page.locator(".figures")).to_contain_text(re.compile(r"Owed\s*\$0.00\s*Paid\s*\$[45]\."))
    assert problems == []


def test_an_overview_that_cannot_refresh_says_so_until_it_can(lab, server, page):
    live_study(lab)
    page.clock.install()
    sign_in(page, f"{server}/admin/studies/study", lab)
    expect(page.get_by_text("Figures appear once")).to_be_visible()
    for offline, alerts in ((True, 1), (False, 0)):
        page.context.set_offline(offline)
        page.clock.fast_forward(16_000)
        expect(page.get_by_role("alert")).to_have_count(alerts)
