"""Recruiting in a real browser: MTurk's frame without cookies, later visits, and deadlines."""

import shutil
from datetime import timedelta
from html import escape
from urllib.parse import parse_qs, urlencode

import pytest
from werkzeug.wrappers import Response

from cuewave.store.sessions import Session
from tests.browser.browsers import WINDOW
from tests.browser.participant import Participant
from tests.browser.robot_player import control_frames, play_robot_well
from tests.support.servers import serve, serve_in_thread

pytest_plugins = ["tests.support.outside"]

SANDBOX = "https://workersandbox.mturk.com"
BLOCK_COOKIES = '{"profile": {"default_content_setting_values": {"cookies": 2}}}'


@pytest.fixture
def blocked(browser, tmp_path):
    """A profile with Chromium's own "block all cookies", which can reach nothing but loopback."""
    (tmp_path / "profile" / "Default").mkdir(parents=True)
    (tmp_path / "profile" / "Default" / "Preferences").write_text(BLOCK_COOKIES)
    context = browser.browser_type.launch_persistent_context(
        tmp_path / "profile",
        executable_path=shutil.which("chromium"),
        viewport=WINDOW,
        args=[
            "--disable-gpu",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
        ],
    )
    yield context
    context.close()


@pytest.mark.long
def test_a_framed_worker_without_cookies_submits_the_right_form_and_is_known_on_day_3(
    field, blocked
):
    field.launch()
    posted = []

    def instead_of_mturk(route):
        posted.append((route.request.method, route.request.url, parse_qs(route.request.post_data)))
        route.fulfill(body="Submitted", content_type="text/html")

    blocked.route(f"{SANDBOX}/**", instead_of_mturk)
    control_frames(blocked)
    page = blocked.pages[0]

    def hit_page(environ, start_response):
        source = escape(f"{study}/s/study?{environ['QUERY_STRING']}")
        frame = f'<iframe name="task" src="{source}" width="1200" height="680"></iframe>'
        return Response(frame, mimetype="text/html")(environ, start_response)

    with serve(field.app) as study, serve_in_thread(hit_page) as other_site:
        for day in (0, 3):
            query = {"day": day, "assignmentId": f"X{day}", "hitId": "H", "workerId": "A1TEST"}
            query = urlencode(query | {"turkSubmitTo": SANDBOX})
            page.goto(f"{other_site.replace('127.0.0.1', 'localhost')}/?{query}")
            worker = Participant(page, {"robot": play_robot_well})
            worker.frame = frame = page.frame("task")
            assert frame.evaluate("() => { document.cookie = 'a=1'; return document.cookie }") == ""
            assert worker.begin().finish() == "finished"
            code = frame.inner_text(".code")
            frame.click("text=Submit the HIT")
            frame.wait_for_url(f"{SANDBOX}/**")
            form = {"assignmentId": [f"X{day}"], "code": [code]}
            assert (posted.pop(), worker.errors) == (
                ("POST", f"{SANDBOX}/mturk/externalSubmit", form),
                [],
            )
            with field.correct("A1TEST") as person:
                person.override("include")
            field.clock.advance(days=3)
    devices = [session.device for session in field.rows(Session)]
    assert [(device["framed"], device["storage"]) for device in devices] == [(True, False)] * 2
    assert field.payment_file("approval", 3, "mturk").split()[1:] == ["A1TEST,X3,4.00"]


@pytest.mark.long
def test_one_browser_starts_each_wave_and_each_copy_of_a_study_afresh(field, page):
    field.launch(name="copy").launch()
    control_frames(page)
    codes = []
    with serve(field.app) as url:
        for study, day in (("study", 0), ("study", 3), ("copy", 0)):
            person = Participant(page, {"robot": play_robot_well})
            person.begin(f"{url}/s/{study}?day={day}&PROLIFIC_PID=P1&SESSION_ID={study}{day}")
            assert person.finish() == "finished"
            assert sum(trial["kind"] == "robot" for trial in person.shown) == 4
            codes.append(page.inner_text(".code"))
            with field.correct("P1") as correction:
                correction.override("include")
            field.clock.advance(days=3)
    assert len(set(codes)) == 3


def test_the_deadline_shown_names_its_zone_and_holds_whatever_the_browsers_clock(
    field, new_context
):
    field.launch().finish("early")
    field.finish("late")
    page = new_context(timezone_id="Asia/Kolkata", locale="en-GB").new_page()
    control_frames(page)
    with serve(field.app) as url:

        def arrive(who, **wait):
            field.clock.advance(**wait)
            slow_ms = 1000 * (field.clock() - timedelta(hours=1)).timestamp()
            page.add_init_script(f"Date.now = () => {slow_ms} + Math.round(performance.now())")
            return Participant(page, {"robot": play_robot_well}).begin(
                f"{url}/s/study?day=3&PROLIFIC_PID={who}&SESSION_ID=S"
            )

        early = arrive("early", days=5, minutes=-1)
        early.trial()
        field.clock.advance(minutes=2)
        assert early.finish() == "finished"
        assert arrive("late").finish() == "too-late"
    # 15:00 UTC, five days after they finished day 0.
    assert "7 March at 20:30 India Standard Time" in page.inner_text(".ending")
