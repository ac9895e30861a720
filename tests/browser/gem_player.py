"""Answers the gem study's trials with real keys and clicks, and notes what was on screen."""

from tests.browser.robot_player import control_frames

_REACH = """async ([name, ms]) => {
  const phase = await frameClock.until(name);
  if (phase !== name) return { paused: true };
  const cue = document.querySelector(".gem-front [data-edge]");
  const stone = cue?.querySelector(".gem-stone polygon");
  const seen = {
    edge: cue?.dataset.edge,
    drawing: stone && stone.getAttribute("points") + stone.getAttribute("fill"),
  };
  if (ms !== null) await frameClock.run(ms);
  return seen;
}"""

_FINISH = """async () => {
  await frameClock.until("feedback");
  const seen = {
    chest: document.querySelector("[data-won]").dataset.won,
    money: document.querySelector(".gem-money")?.textContent ?? null,
  };
  await frameClock.until();
  return seen;
}"""


def control_time(page):
    """Timers can then be skipped, and frames are drawn only as a test asks for them."""
    page.clock.install()
    control_frames(page)


def reach(participant, phase, ms=None):
    """Draws frames until `ms` into the phase, and returns the cue that was showing."""
    while (seen := participant.frame.evaluate(_REACH, [phase, ms])).get("paused"):
        participant.page.keyboard.press("Space")
    return seen


def play_gem(participant, trial):
    """Passes the practice, then presses on about half the trials."""
    show, random = trial["show"], participant.random
    go = show["rewarded"] == "go" if show.get("practice") else random.random() < 0.5
    rt_ms = random.randint(show["cue_ms"] // 4, show["cue_ms"] - 20) if go else None
    seen = reach(participant, "cue", rt_ms)
    if go:
        participant.page.keyboard.press("Space")
    return {"rt_ms": rt_ms, **seen, **participant.frame.evaluate(_FINISH)}


def pass_target(participant, trial):
    rt_ms = participant.random.randint(200, 900)
    reach(participant, "window", rt_ms)
    participant.page.keyboard.press("Space")
    participant.frame.evaluate("frameClock.until()")
    return {"rt_ms": rt_ms}


def _offered(participant):
    return participant.frame.evaluate(
        "[...document.querySelectorAll('.reward')].map((each) => each.textContent)"
    )


def answer_query(participant, trial):
    choice = participant.random.randrange(2)
    participant.page.keyboard.press(("ArrowLeft", "ArrowRight")[choice])
    participant.page.keyboard.press("Space")
    return {"choice": choice}


def read_the_offers(participant):
    participant.skip(300)
    participant.wait_for("() => !!document.querySelector('.reward-pair button:enabled')")


def choose_money(participant, trial, k=0.01):
    """Discounts hyperbolically without noise, going by the amounts on screen."""
    read_the_offers(participant)
    offered = _offered(participant)
    today, later = (float(text.split()[0][1:]) for text in offered)
    choice = int(later / (1 + k * int(offered[1].split()[2])) > today)
    participant.page.keyboard.press(("ArrowLeft", "ArrowRight")[choice])
    participant.skip(250)
    return {"offered": offered, "choice": choice}


def rate(participant, trial):
    tenths = participant.random.randint(1, 5)
    key, sign = participant.random.choice((("PageUp", 1), ("PageDown", -1)))
    ends = participant.frame.locator(".scale-ends .small").all_text_contents()
    for each in [key] * tenths + ["Enter"]:
        participant.page.keyboard.press(each)
    return {"value": 50 + 10 * sign * tenths, "anchors": ends}


GEM_HANDLERS = {
    "gem": play_gem,
    "gem-target": pass_target,
    "gem-query": answer_query,
    "money-choice": choose_money,
    "attractiveness": rate,
}
