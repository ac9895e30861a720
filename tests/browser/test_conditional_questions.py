from playwright.sync_api import expect

from cuewave.conduct.studies.lifecycle import create_study, launch_study
from tests.browser.participant import Participant
from tests.conduct.sessions.test_conditions_in_sessions import STUDY
from tests.support.studies import exported, prolific_link


def test_questions_come_and_go_with_the_answers_above_them(lab, server, page):
    create_study(lab, "study", STUDY)
    launch_study(lab, "study")
    person = Participant(page).begin(server + prolific_link())
    person.play(until=lambda trial: trial["kind"] == "form")
    count, since = page.get_by_label("How many a day?"), page.get_by_label("Since which year?")
    expect(count).to_be_hidden()

    page.get_by_label("Daily").check()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Please answer this question.")).to_be_visible()
    expect(since).to_be_hidden()
    count.fill("12")
    since.fill("2010")

    page.get_by_label("Weekly").check()
    expect(count).to_be_hidden()
    expect(since).to_be_hidden()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("heading", name="Craving")).to_be_visible()
    assert exported(lab, "surveys")[["item", "option"]].to_numpy().tolist() == [
        ["smokes", "Weekly"]
    ]
    assert person.errors == []
