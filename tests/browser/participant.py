"""Plays a session in a real browser, and remembers what it answered and what was acknowledged."""

from random import Random

POLL_MS = 10

# Watches for the end of the trial, since the one after it may have the same number.
SCREEN = """() => {
  const stage = document.querySelector("#stage");
  if (stage?.dataset.seq === undefined) {
    return stage?.querySelector(".ending, .problem") && { seq: null };
  }
  const watched = (window.watchedTrial = { over: false });
  new MutationObserver((_, observer) => {
    watched.over = true;
    observer.disconnect();
  }).observe(stage, { attributeFilter: ["data-seq"] });
  return { seq: Number(stage.dataset.seq) };
}"""


class Participant:
    """A handler takes this and the issued trial, answers it on screen, and returns its answer.

    With `clock`, the page has Playwright's clock installed, and waits on screen are skipped.

    Add a page's first route before `begin`, or while it is idle: Playwright reports no response
    to a request that was on its way at that moment.
    """

    def __init__(self, page, handlers=None, *, seed=0, clock=False):
        self.page = page
        self.frame = page.main_frame
        self.handlers = {**COMMON_HANDLERS, **(handlers or {})}
        self.random = Random(seed)
        self.clock = clock
        self.shown = []
        """Every trial that it answered, as issued, in order."""
        self.answered = {}
        """By `seq`, what the handler returned."""
        self.acknowledged = {}
        """By `seq`, the data of the first whole response that the server answered with a 200."""
        self.errors = []
        """Uncaught errors, and breaches of the content security policy."""
        self._issued = {}
        self._steps = []
        self._listen()

    def begin(self, url=None):
        """Open the link, unless the page is already there, and click Begin."""
        if url:
            self.page.goto(url)
        self.frame.click("#begin")
        return self

    def trial(self):
        """Wait for a trial and return it as issued, or None at an ending or a problem."""
        seq = self.wait_for(SCREEN)["seq"]
        return None if seq is None else self._as_issued(seq)

    def answer(self, trial):
        """Answer the trial that `trial()` has just returned, and wait until it is over."""
        self.answered[trial["seq"]] = self.handlers[trial["kind"]](self, trial)
        self.shown.append(trial)
        self.wait_for("() => window.watchedTrial.over")

    def play(self, until=None):
        """Play to the end, or return the first trial that `until` accepts, unanswered."""
        while (trial := self.trial()) and not (until and until(trial)):
            self.answer(trial)
        return trial

    def play_trials(self, count):
        for _ in range(count):
            self.answer(self.trial())

    def finish(self):
        """Play to the end, and return the name of the ending."""
        self.play()
        last = self.frame.locator(".ending, .problem")
        name = last.get_attribute("data-ending")
        assert name, last.inner_text()
        return name

    def wait_for(self, function, argument=None):
        # Polled by timer, because some tests hold animation frames back.
        return self.frame.wait_for_function(function, arg=argument, polling=POLL_MS).json_value()

    def skip(self, ms):
        if self.clock:
            self.page.clock.fast_forward(ms)

    def _listen(self):
        self.page.on("response", self._note_reply)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_message)

    def _as_issued(self, seq):
        if self._steps:
            # More can arrive while this one is being read.
            latest, self._steps = self._steps[-1], []
            self._issued |= {trial["seq"]: trial for trial in latest.json()["trials"]}
        return self._issued[seq]

    def _note_reply(self, response):
        if response.status != 200 or response.request.method != "POST":
            return
        if "json" not in response.headers.get("content-type", ""):
            return
        request = response.request.post_data_json or {}
        if request.keys() == {"token", "tab"}:
            self._steps.append(response)
        for item in request.get("responses", ()):
            earlier = self.acknowledged.get(item["seq"], {})
            if "entry" not in item and earlier.get("duration_ms") is None:
                self.acknowledged[item["seq"]] = item["data"]

    def _note_message(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)


def read_pages(participant, trial):
    for _ in trial["show"]["pages"]:
        participant.page.keyboard.press("ArrowRight")
    return {}


def rest(participant, trial):
    participant.skip(1000 * trial["show"]["seconds"] + 300)
    participant.wait_for("() => !!document.querySelector('.pause.ready')")
    participant.page.keyboard.press("Space")
    return {}


def agree(participant, trial):
    participant.frame.click(".consent .primary")
    return {"agreed": True}


def rate_mood(participant, trial):
    participant.skip(500)
    participant.wait_for("() => !!document.querySelector('.mood[data-state=ready]')")
    tenths = participant.random.randint(1, 4)
    for key in [*["PageUp"] * tenths, "Enter"]:
        participant.page.keyboard.press(key)
    participant.skip(1000)
    return {"value": (5 + tenths) / 10}


def fill_questionnaire(participant, trial, answers=None):
    """At random, unless given `answers` in the order displayed."""
    show = trial["show"]
    answers = answers or [participant.random.randrange(len(show["options"])) for _ in show["items"]]
    for item, answer in enumerate(answers):
        participant.frame.press(f"[name=item-{item}][value='{answer}']", "Space")
    participant.frame.press(".questionnaire .primary", "Enter")
    return {"answers": answers}


def fill_form(participant, trial, answers=None):
    """Fields that `answers` does not name are answered at random. None leaves one out."""
    given = {}
    for field in trial["show"]["fields"]:
        name = field["name"]
        given[name] = (answers or {}).get(name, _any_answer(field, participant.random))
        _enter(participant.frame.locator(f".field[data-name='{name}']"), field, given[name])
    participant.frame.press(".form .primary", "Enter")
    return {"answers": given}


def _any_answer(field, random):
    if field["type"] == "number":
        return next((n for n in (field["minimum"], field["maximum"]) if n is not None), 30)
    if not field["options"]:
        return "a few words"[: field["max_length"]].strip()
    index = random.randrange(len(field["options"]))
    return [index] if field["type"] == "checkboxes" else index


def _enter(element, field, answer):
    if answer is None:
        return
    if not field["options"]:
        element.locator("input, textarea").fill(str(answer))
        return
    for index in answer if isinstance(answer, list) else [answer]:
        element.locator("input").nth(index).press("Space")


COMMON_HANDLERS = {
    "pages": read_pages,
    "pause": rest,
    "consent": agree,
    "mood": rate_mood,
    "questionnaire": fill_questionnaire,
    "form": fill_form,
}
