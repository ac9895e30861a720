"""A person in Chromium who plays any jsPsych experiment, and what jsPsych itself recorded."""

import asyncio
import json
import shutil
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Error, async_playwright

from tests.browser.browsers import UNWANTED_FEATURES

SCRIPTS = ("clock.js", "witness.js", "sending.js", "controls.js", "player.js")
SCREEN = {"width": 1600, "height": 1000}
ROWS = "jsPsych's rows "
SENT = "Sent "
FLAGS = (
    "--disable-gpu",
    f"--disable-features={','.join(UNWANTED_FEATURES)}",
    # A stranger's experiment must not send made-up data to its author's real server.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, "
    "EXCLUDE *.localhost",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
)


@asynccontextmanager
async def open_browser():
    async with async_playwright() as playwright:
        path = shutil.which("chromium")
        async with await playwright.chromium.launch(executable_path=path, args=FLAGS) as browser:
            yield browser


class Person:
    """`hint` is a function in JavaScript, as the command's help describes."""

    def __init__(self, page, hint=None, patience=60):
        self.page, self.hint, self.patience = page, hint or "() => {}", patience
        self.version = ""
        self.at = "the start"
        self.errors = []
        self.other_hosts = []
        self.sent = []
        self._pages = {}
        page.on("console", self._note_message)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("requestfailed", self._note_failure)
        page.on("dialog", lambda dialog: dialog.accept("30"))

    @property
    def rows(self):
        return [json.loads(text) for rows in self._pages.values() for text in rows]

    async def open(self, url, where="window !== top"):
        """By default only frames are played, since cuewave's own page has a jsPsych too."""
        code = "".join((Path(__file__).parent / name).read_text() for name in SCRIPTS)
        await self.page.add_init_script(f"if ({where}) {{ {code}; startPlayer({self.hint}); }}")
        await self.page.goto(url)

    async def play(self, is_over, limit):
        """Whether `is_over()` came true, in `limit` seconds and with no trial taking too long."""
        began = moved = time.monotonic()
        while not await is_over():
            before = self.at
            # A frame may go at any moment, and then input to it is never answered.
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._take_turn(), 15)
                await self._leave_last_page(in_doubt=time.monotonic() - moved > self.patience / 3)
            now = time.monotonic()
            moved = moved if self.at == before else now
            if now - moved > self.patience or now - began > limit:
                return False
        return True

    async def _take_turn(self):
        for frame in reversed(self.page.frames):
            if state := await frame.evaluate("window.player?.next()"):
                self.at, self.version = state["at"], state["version"]
                if state["kind"]:
                    try:
                        await self._give_input(frame, state)
                    finally:
                        await frame.evaluate("player.done()")
                return
        await asyncio.sleep(0.1)

    async def _leave_last_page(self, in_doubt):
        """Where cuewave is unsure that the task has ended, only once nothing else is left to do."""
        notes = ".task-note" if in_doubt else ".task-note[data-note=last]"
        if await (button := self.page.locator(f"{notes} button")).count():
            await button.click(timeout=3000)

    async def _give_input(self, frame, state):
        if state["kind"] == "key":
            await self.page.keyboard.press(state["key"])
            return
        target = await frame.evaluate_handle("player.target()")
        if state["kind"] == "click":
            await target.click(timeout=5000, no_wait_after=True)
            return
        await target.hover(position={"x": 20, "y": 20}, timeout=5000)
        await self.page.mouse.down()
        await target.hover(position={"x": 90, "y": 60}, timeout=5000)
        await self.page.mouse.up()

    def _note_message(self, message):
        if message.text.startswith(ROWS):
            news = json.loads(message.text.removeprefix(ROWS))
            rows = self._pages.setdefault(news["page"], [])
            rows[:] = [*rows, *[None] * news["count"]][: news["count"]]
            for place, text in news["changed"].items():
                rows[int(place)] = text
        elif message.text.startswith(f'{SENT}"'):
            self.sent.append(json.loads(message.text.removeprefix(SENT)))
        elif message.type == "error" or message.text.startswith("The player failed"):
            self.errors.append(f"{message.text} ({message.location['url']})")

    def _note_failure(self, request):
        if "NAME_NOT_RESOLVED" in request.failure:
            self.other_hosts.append(request.url)
