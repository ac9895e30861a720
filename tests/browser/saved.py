"""Short sessions for the tests of saving, and what the database holds after them."""

from sqlalchemy import select

from cuewave.store.sessions import Event, Session, StoredResponse
from tests.browser.participant import Participant
from tests.browser.robot_player import control_frames, play_robot
from tests.support.studies import prolific_link

SAVES = "**/play/save"
BLOCKED_STORAGE = """Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("Access is denied", "SecurityError"); },
})"""

_LET_ROBOTS_PASS = """async (count) => {
  for (let i = 0; i < count; i++) await frameClock.until();
}"""


def control_time(context):
    """Timers jump on `Participant.skip`, and frames are drawn as the robot player asks."""
    context.clock.install()
    control_frames(context)
    return context


def arrive(context, server, pid="P1", *, day=0, link=None, seed=0):
    """Opens the link in a new tab of a context under `control_time`, and clicks Begin."""
    participant = Participant(context.new_page(), {"robot": play_robot}, seed=seed, clock=True)
    return participant.begin(link or server + prolific_link(pid, day))


def reach(participant, kind):
    trial = participant.play(until=lambda trial: trial["kind"] == kind)
    assert trial, f"the session ended before any {kind}"
    return trial


def let_robots_pass(participant, count):
    """Far quicker than playing them. They have no entry in `answered`."""
    participant.frame.evaluate(_LET_ROBOTS_PASS, count)


def set_hidden(participant, hidden):
    """A headless browser never hides a tab by itself."""
    participant.frame.evaluate(
        """(value) => {
          Object.defineProperty(document, "hidden", { value, configurable: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def freeze_timers(page):
    """From here on, time passes only when the test says so."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)


def wait_for_retries(participant, condition, step_ms=500):
    """Hurries the runner's timers along, without outrunning a request that is under way."""
    for _ in range(600):
        if condition():
            return
        participant.skip(step_ms)
        participant.page.wait_for_timeout(50)
    raise AssertionError("it never happened")


def queued(participant):
    """The responses that the browser is keeping."""
    return participant.frame.evaluate(
        """Object.keys(localStorage).filter((key) => key.startsWith("cuewave:queue:"))
             .map((key) => JSON.parse(localStorage[key]).response).filter(Boolean)"""
    )


def session_ids(lab):
    with lab.db.read() as tx:
        return tx.scalars(select(Session.id).order_by(Session.id)).all()


def stored(lab, session=0):
    """By `seq`, the responses of the nth session."""
    query = select(StoredResponse.seq, StoredResponse.data)
    query = query.filter_by(session_id=session_ids(lab)[session])
    with lab.db.read() as tx:
        return dict(tx.execute(query.order_by(StoredResponse.seq)).all())


def events(lab, *kinds):
    query = select(Event.kind, Event.seq, Event.detail).where(Event.kind.in_(kinds))
    with lab.db.read() as tx:
        return tx.execute(query.order_by(Event.tab, Event.id)).all()


def assert_nothing_lost(lab, *tabs, session=0):
    """What is stored is what these tabs had acknowledged, and what was really done in them."""
    rows = stored(lab, session)
    assert list(rows) == list(range(1, len(rows) + 1))
    assert rows == {seq: data for tab in reversed(tabs) for seq, data in tab.acknowledged.items()}
    for seq, answer in {k: v for tab in reversed(tabs) for k, v in tab.answered.items()}.items():
        if "go" in answer:
            assert (rows[seq]["rt_ms"] and round(rows[seq]["rt_ms"])) == answer["rt_ms"]
        else:
            assert {key: rows[seq][key] for key in answer} == answer
    assert [error for tab in tabs for error in tab.errors] == []


class HeldSaves:
    """Keeps saves from the server, unanswered, until they are released."""

    def __init__(self, page, when=lambda responses: True):
        self.routes = []
        self._page, self._when = page, when
        page.route(SAVES, self._hold)

    def _hold(self, route):
        if self._when(route.request.post_data_json["responses"]):
            self.routes.append(route)
        else:
            route.continue_()

    def release(self):
        self._when = lambda responses: False
        for route in self.routes:
            route.continue_()
