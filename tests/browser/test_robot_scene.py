import pytest
from playwright.sync_api import expect

from tests.browser.robot_player import control_frames
from tests.browser.robot_script import begin_script, figure_page, robot

_EACH_FRAME = """async (count) => {
  const scene = document.querySelector(".robot");
  const opacity = (name) => Number(scene.querySelector(`.robot-${name}`).style.opacity);
  const frames = [];
  while (frames.length < count) {
    await frameClock.run(frameClock.frameMs + 1e-6);
    frames.push({
      phase: frameClock.phase(),
      standing: scene.isConnected,
      cue: ["symbol", "beam", "lamps"].map(opacity),
      points: scene.querySelector(".robot-points").textContent,
    });
  }
  return frames;
}"""


@pytest.fixture(autouse=True)
def _controlled(page):
    control_frames(page)


def test_the_scene_never_blanks_and_gives_nothing_away_early(page):
    begin_script(page, [robot(first=True), robot(), robot()]).trial()
    frames = page.evaluate(_EACH_FRAME, 6 + 480)
    assert all(frame["standing"] for frame in frames)
    seen = {phase: [] for phase in ("ready", "belt", "still", "fade", "window", "feedback")}
    for frame in frames:
        assert len(set(frame["cue"])) == 1
        assert frame["points"] == ("+1" if frame["phase"] == "feedback" else "")
        seen[frame["phase"]].append(frame["cue"][0])
    assert set(seen["ready"] + seen["belt"] + seen["still"]) == {0}
    assert seen["fade"] == pytest.approx([step / 9 for step in range(9)] * 2, abs=1e-4)
    assert set(seen["window"] + seen["feedback"]) == {1}


def test_the_scene_makes_way_for_the_next_screen(page):
    participant = begin_script(page, [robot(), figure_page(None), robot(first=True)])
    participant.play_trials(1)
    assert page.locator(".robot").count() == 0
    participant.play_trials(1)
    expect(page.locator(".robot")).to_be_visible()
    expect(page.locator(".robot-leaving")).to_be_hidden()


@pytest.mark.parametrize(("width", "height"), [(800, 500), (1024, 600), (2560, 1440), (700, 1000)])
def test_the_scanner_and_caption_fit_the_window(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    caption = "Find out what works for this robot: repair (space bar) or ignore (do nothing)."
    begin_script(page, [robot(caption=caption)]).trial()
    page.evaluate("frameClock.until('feedback')")
    boxes = {
        name: page.locator(f".robot-{name}").bounding_box()
        for name in ("points", "lamps", "symbol", "belt", "caption")
    }
    for box in boxes.values():
        assert 0 <= box["x"] <= width - box["width"]
        assert 36 <= box["y"] <= height - box["height"]
    assert boxes["symbol"]["height"] >= min(width, height) / 8
    assert boxes["caption"]["y"] >= boxes["belt"]["y"] + boxes["belt"]["height"]


def test_a_caption_stays_text(page):
    begin_script(page, [robot(caption="<b>Press</b>")]).trial()
    expect(page.locator(".robot-caption")).to_have_text("<b>Press</b>")


def test_an_unknown_symbol_is_named_instead_of_shown_blank(page):
    begin_script(page, [robot(symbol="set5-A")])
    expect(page.locator(".problem")).to_contain_text('no robot symbol "set5-A"')


def test_a_figure_says_in_words_what_it_shows(page):
    scene = {"light": "red", "domain": "lose", "symbol": "practice-C", "points": -1}
    begin_script(page, [figure_page({"name": "robot-scene", **scene})])
    expect(page.get_by_role("img")).to_have_accessible_name(
        "A robot in the scanner. Its symbol: three. The light is red. "
        "The scanner shows a warning triangle. The display reads −1."
    )
