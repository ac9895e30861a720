"""All art is in the scripts, so a slow or missing file can only matter before the start."""

import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.participant import Participant
from tests.browser.robot_player import control_frames, play_robot
from tests.support.studies import exported, live_study, prolific_link, short_robot


@pytest.mark.long
def test_with_slow_assets_nothing_is_fetched_once_the_page_has_loaded(page, lab, server):
    def delay(route):
        time.sleep(0.5)
        route.continue_()

    live_study(lab, short_robot(rounds=5))
    control_frames(page)
    page.route(lambda url: "." in urlsplit(url).path, delay)
    requests = []
    page.on("request", lambda request: requests.append(request))
    participant = Participant(page, {"robot": play_robot}).begin(server + prolific_link())
    assert participant.finish() == "finished"
    fetched = [urlsplit(request.url).path for request in requests if request.method != "POST"]
    assert sorted(fetched) == [
        "/s/study",
        "/static/runner.css",
        "/static/runner.js",
        "/static/tasks/robot/robot.css",
        "/static/tasks/robot/robot.js",
    ]
    assert list(exported(lab, "robot-trials").valid) == [1] * 20


@pytest.mark.parametrize("name", ["runner.js", "runner.css", "robot.js", "robot.css"])
def test_a_missing_file_is_named_before_anyone_is_enrolled(page, lab, server, name):
    live_study(lab)
    page.route(f"**/{name}*", lambda route: route.fulfill(status=404))
    page.goto(server + prolific_link())
    if name == "runner.css":
        page.click("#begin")
    expect(page.get_by_text(f"The file {name}")).to_be_visible()
    assert exported(lab, "participants").empty
