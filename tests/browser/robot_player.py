"""Answers robot trials with real key presses, and notes what was on screen.

It plays in real time, unless `control_frames` was called before the page was opened.
"""

from contextlib import contextmanager
from pathlib import Path

FRAME_CLOCK = Path(__file__).with_name("frame_clock.js")

_REACH_PRESS = """async (rt) => {
  if (!window.frameClock) return "real time";
  const phase = await frameClock.until("window");
  if (phase === "window" && rt !== null) await frameClock.run(rt);
  return phase;
}"""

_READ_SCREEN = """() => {
  const part = (name) => document.querySelector(`.robot-${name}`);
  return {
    symbol: part("symbol").querySelector("[data-symbol]").dataset.symbol,
    colour: part("beam").querySelector("rect").getAttribute("fill"),
    sign: part("lamps").querySelector("[data-sign]")?.dataset.sign ?? null,
    points: Number.parseInt(part("points").textContent.replace("−", "-")),
  };
}"""

_FINISH = f"""async () => {{
  await frameClock.until("feedback");
  const seen = ({_READ_SCREEN})();
  await frameClock.until();
  return seen;
}}"""


def control_frames(page_or_context):
    """From the next page load, frames are drawn only as a test asks for them."""
    page_or_context.add_init_script(path=FRAME_CLOCK)


def play_robot(participant, trial):
    """Presses on about half the trials, at random, so practice runs to its cap."""
    return answer_robot(participant, trial, go=participant.random.random() < 0.5)


def play_robot_well(participant, trial):
    """Takes the action that brings more points, so practice ends as soon as it can."""
    show = trial["show"]
    return answer_robot(participant, trial, go=show["go_points"] > show["nogo_points"])


def answer_robot(participant, trial, *, go):
    """Returns `go`, the `rt_ms` aimed at, and the symbol, colour, sign and points shown."""
    frame = participant.frame
    window_ms = trial["show"]["timing"]["window"]
    rt_ms = participant.random.randint(window_ms // 8, window_ms * 7 // 8) if go else None
    while (phase := frame.evaluate(_REACH_PRESS, rt_ms)) == "paused":
        participant.page.keyboard.press("Space")
    if phase == "real time":
        return _answer_in_real_time(participant, go)
    if go:
        participant.page.keyboard.press("Space")
    return {"go": go, "rt_ms": rt_ms, **frame.evaluate(_FINISH)}


def wait_for_phase(participant, *names):
    return participant.wait_for(
        "(names) => names.find((name) => document.querySelector(`[data-phase=${name}]`))", names
    )


@contextmanager
def switch_window(page):
    """Really gives the keyboard to another window of Chromium, and back afterwards."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setFocusEmulationEnabled", {"enabled": False})
    other = page.context.new_page()
    other.bring_to_front()
    page.wait_for_function("() => !document.hasFocus()", polling=10)
    yield
    other.close()
    page.bring_to_front()
    page.wait_for_function("() => document.hasFocus()", polling=10)


def _answer_in_real_time(participant, go):
    while wait_for_phase(participant, "window", "paused") == "paused":
        participant.page.keyboard.press("Space")
    if go:
        participant.page.keyboard.press("Space")
    wait_for_phase(participant, "feedback")
    return {"go": go, "rt_ms": None, **participant.frame.evaluate(_READ_SCREEN)}
