"""Plays with only what the `tab` fixture can do in Chromium, Firefox and WebKit alike."""

import json

import pytest
from sqlalchemy import select

from cuewave.store.sessions import IssuedTrial
from tests.browser.driven import Driven
from tests.browser.participant import Participant
from tests.browser.robot_player import FRAME_CLOCK
from tests.support.servers import wait_until

in_webkit_too = pytest.mark.parametrize("tab", ["chromium", "firefox", "webkit"], indirect=True)


def has(tab, selector):
    return tab.evaluate(f"document.querySelector({json.dumps(selector)}) !== null")


def in_task(tab, expression):
    """Evaluates it in the frame of a researcher's own experiment."""
    if isinstance(tab, Driven):
        return tab.evaluate(expression, in_frame=True)
    return tab.query_selector(".custom iframe").content_frame().evaluate(expression)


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


class SoleParticipant(Participant):
    """Reads its trials from the database, as only Playwright can listen to the network."""

    def __init__(self, tab, lab, handlers=None):
        super().__init__(tab, handlers)
        self._lab = lab

    def finish(self):
        self.play()
        last = "document.querySelector('.ending, .problem')"
        return self.page.evaluate(f"{last}.dataset.ending ?? {last}.innerText")

    def wait_for(self, function, argument=None):
        return wait_until(lambda: self.page.evaluate(function, argument))

    def _listen(self):
        pass

    def _as_issued(self, seq):
        query = select(IssuedTrial.seq, IssuedTrial.kind, IssuedTrial.show).filter_by(seq=seq)
        with self._lab.db.read() as tx:
            return tx.execute(query).one()._asdict()
