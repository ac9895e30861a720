"""Plays with only what the `tab` fixture can do in both Chromium and Firefox."""

import json

from tests.browser.robot_player import FRAME_CLOCK
from tests.support.servers import wait_until


def has(tab, selector):
    return tab.evaluate(f"document.querySelector({json.dumps(selector)}) !== null")


def begin(tab):
    """On the first page. From here on, frames are drawn only as the test asks for them."""
    tab.evaluate(FRAME_CLOCK.read_text().rstrip(";\n"))
    wait_until(lambda: has(tab, "#begin:enabled"))
    tab.click("#begin")


def reach_the_game(tab, url):
    tab.goto(url)
    begin(tab)
    wait_until(lambda: has(tab, ".consent .primary:enabled"))
    tab.click(".consent .primary")

    def move_on():
        if has(tab, "#stage[data-kind=pause] .ready"):
            tab.keyboard.press("Space")
        elif has(tab, "#stage[data-kind=pages], #stage[data-kind=money-choice]"):
            tab.keyboard.press("ArrowRight")
        return has(tab, "[data-phase]")

    wait_until(move_on)
