import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.saved import (
    arrive,
    assert_nothing_lost,
    control_time,
    events,
    queued,
    reach,
    stored,
)
from tests.support.studies import exported, live_study, short_robot


@pytest.fixture
def person(lab, server, context):
    live_study(lab, short_robot(rounds=1))
    return arrive(control_time(context), server)


def withdraw(page, choice, reason=""):
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("dialog")).to_contain_text("You keep what you have earned")
    page.get_by_label(choice).check()
    page.get_by_label("Why are you leaving?").press_sequentially(reason)
    page.dblclick("dialog .danger")


@pytest.mark.long
def test_the_bar_comes_after_consent_and_shows_progress(person):
    person.trial()
    assert person.page.locator(".bar").count() == 0
    trial = reach(person, "robot")
    assert 0 < person.page.evaluate("document.querySelector('progress').value") == trial["progress"]
    bar, stage = (person.page.locator(part).bounding_box() for part in (".bar", "#stage"))
    assert stage["y"] == bar["height"]
    assert stage["y"] + stage["height"] == pytest.approx(person.page.viewport_size["height"], abs=1)


def test_rereading_the_consent_form_leaves_the_keyboard_with_the_task(person):
    page, pause = person.page, reach(person, "pause")
    person.skip(1000)
    page.click("text=Consent form")
    expect(page.locator("dialog")).to_contain_text("This is a demonstration")
    page.keyboard.press("Space")
    assert person.trial() == pause
    page.click("text=Back to the study")
    person.answer(pause)
    assert page.locator("dialog").count() == 0

    page.focus(".bar >> text=Withdraw")
    page.keyboard.press("Space")
    assert page.locator("dialog").count() == 0


def test_withdrawing_sends_the_queue_first(lab, context, person):
    reach(person, "robot")
    context.set_offline(True)
    person.play_trials(2)
    withdraw(person.page, "may keep them", "too long")
    assert person.page.evaluate("frameClock.pending()") == 0
    context.set_offline(False)

    expect(person.page.locator("[data-ending=withdrawn]")).to_be_visible()
    assert len(exported(lab, "robot-trials")) == 2
    assert [event.detail for event in events(lab, "withdrew")] == ["too long"]
    assert_nothing_lost(lab, person)


def test_withdrawing_needs_a_choice_about_the_data_and_can_be_cancelled(lab, person):
    trial = reach(person, "pages")
    person.page.click(".bar >> text=Withdraw")
    person.page.click("dialog .danger")
    person.page.click("text=Stay in the study")
    assert person.trial() == trial
    assert events(lab, "withdrew") == []


def test_someone_who_finished_can_withdraw_and_have_their_data_deleted(lab, person):
    assert person.finish() == "finished"
    withdraw(person.page, "Delete them")
    expect(person.page.locator(".ending")).to_contain_text("Your answers have been deleted")
    assert person.page.get_by_role("button", name="Withdraw").count() == 0
    assert (stored(lab), queued(person)) == ({}, [])


def test_someone_who_withdrew_can_still_have_their_data_deleted(lab, person):
    reach(person, "pages")
    withdraw(person.page, "may keep them")
    person.page.click("text=Have my answers deleted")
    assert_accessible(person.page)
    assert stored(lab) != {}
    person.page.click("dialog .danger")
    expect(person.page.locator(".ending")).to_contain_text("Your answers have been deleted")
    assert stored(lab) == {}
