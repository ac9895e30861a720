import time

import pytest
from playwright.sync_api import expect

from cuewave.parts.gem.lottery import LotteryResult
from cuewave.parts.titration.part import Titration
from cuewave.parts.titration.reward_ratings import RewardRatings
from tests.browser.browsers import ROOT
from tests.browser.gem_player import GEM_HANDLERS, control_time, reach, read_the_offers
from tests.browser.robot_script import begin_script, responses
from tests.parts.gem.walk import gem_context, gem_task, walk

TASK, CONTEXT = gem_task(lottery_chance=0.0125), gem_context()
ANSWERS = walk(TASK, CONTEXT)
CHOICE = Titration(type="titration").next_step(CONTEXT, [])[1]
REWARD_RATING = RewardRatings(type="reward-ratings").next_step(CONTEXT, [])[0]

_OVERFLOW = """() => {
  const stage = document.querySelector("#stage");
  const card = stage.querySelector(".card").getBoundingClientRect();
  const below = Math.max(card.bottom - innerHeight, stage.scrollHeight - stage.clientHeight);
  return Math.max(below, stage.scrollWidth - stage.clientWidth);
}"""


def first(kind, **show):
    trials = (answer.trial for answer in ANSWERS)
    return next(t for t in trials if t.kind == kind and show.items() <= t.show.items())


def begin(page, *trials):
    control_time(page)
    person = begin_script(page, [{"kind": trial.kind, "show": trial.show} for trial in trials])
    person.handlers |= GEM_HANDLERS
    person.clock = True
    person.trial()
    return person


def untimed_screens():
    drawn = gem_context(
        earlier={"gem": TASK.measure(CONTEXT, ANSWERS)}, answers_of=lambda _: ANSWERS
    )
    lottery = LotteryResult(type="lottery-result").next_step(drawn, [])
    return [CHOICE, REWARD_RATING, *map(first, ("attractiveness", "pages", "gem-query")), *lottery]


@pytest.mark.parametrize("size", [(800, 500), (1024, 600), (2560, 1440)])
def test_untimed_screens_fit_without_scrolling(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    person = begin(page, *untimed_screens())
    while trial := person.trial():
        assert page.evaluate(_OVERFLOW) <= 0, trial["kind"]
        person.answer(trial)


def test_untimed_screens_have_no_accessibility_violations(page):
    person = begin(page, *untimed_screens())
    page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text("utf-8"))
    while trial := person.trial():
        page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")
        assert page.evaluate("async () => (await axe.run('#stage')).violations") == [], trial[
            "kind"
        ]
        person.answer(trial)


def test_a_double_click_or_a_held_arrow_makes_one_choice(page):
    person = begin(page, CHOICE, CHOICE, CHOICE)
    read_the_offers(person)
    page.clock.pause_at(time.time() + 60)
    page.get_by_role("button", name="in 117 days").dblclick()
    page.clock.resume()
    page.wait_for_selector("[data-seq='1']")
    read_the_offers(person)
    page.keyboard.down("ArrowLeft")
    page.wait_for_selector("[data-seq='2']")
    read_the_offers(person)
    page.keyboard.down("ArrowLeft")
    expect(page.locator(".chosen")).to_have_count(0)
    page.keyboard.up("ArrowLeft")
    assert [response["choice"] for response in responses(person)] == [1, 0, 0]


def test_a_press_before_the_offers_could_be_read_chooses_nothing(page):
    person = begin(page, CHOICE, CHOICE)
    read_the_offers(person)
    page.clock.pause_at(time.time() + 60)
    page.keyboard.press("ArrowLeft")
    page.clock.run_for(400)
    page.wait_for_selector("[data-seq='1']")
    page.keyboard.press("ArrowRight")
    assert page.locator(".chosen").count() == 0
    page.clock.resume()
    assert [response["choice"] for response in responses(person)] == [0, 0]


def test_a_slider_has_no_default_answer_but_can_be_left_at_the_middle(page):
    person = begin(page, REWARD_RATING)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Move the slider")).to_be_visible()
    page.get_by_role("slider").click()
    page.get_by_role("button", name="Continue").click()
    assert [response["value"] for response in responses(person)] == [50]


def test_a_query_waits_for_an_answer_then_reminds_and_keeps_the_first_answer(page):
    person = begin(page, first("gem-query", answer=1))
    for key in ("Space", "ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".gem-query [role=status]")).to_contain_text("it pays €28 in 120 days")
    expect(page.locator(".chosen")).to_contain_text("€28")
    page.keyboard.press("Space")
    assert [response["choice"] for response in responses(person)] == [0]


@pytest.mark.parametrize(("reward", "label"), [("immediate", "today"), ("delayed", "in 120 days")])
def test_the_money_flies_from_the_centre_into_its_own_chest(page, reward, label):
    def middle(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2

    reach(begin(page, first("gem", reward=reward, rewarded="no-go")), "feedback")
    money = page.locator(".gem-money")
    assert middle(money) == pytest.approx(page.viewport_size["width"] / 2, abs=2)
    page.evaluate("frameClock.run(1000)")
    assert middle(money) == pytest.approx(middle(page.get_by_text(label, exact=True)), abs=2)


def test_the_gem_stays_for_its_whole_time_after_a_press(page):
    person = begin(page, first("gem"))
    reach(person, "cue", 200)
    page.keyboard.press("Space")
    page.evaluate("frameClock.run(380)")
    expect(page.locator(".gem-stone")).to_be_visible()
    page.evaluate("frameClock.until()")
    (response,) = responses(person)
    assert (response["rt_ms"], response["phases_ms"]["cue"]) == (200, 600)


def test_a_press_while_the_target_shows_is_reported_as_early(page):
    person = begin(page, first("gem-target"))
    reach(person, "target", 500)
    page.keyboard.press("Space")
    page.evaluate("frameClock.until()")
    (response,) = responses(person)
    assert (response["early_presses"], response["rt_ms"]) == (1, None)
    assert response["phases_ms"]["window"] == pytest.approx(1500, abs=17)
