"""A task's scripts and styles: how they are served, and what the first page does without them."""

import gzip
import re
import time

import pytest
from flask import request
from playwright.sync_api import expect

from cuewave.core.resources import STATIC
from cuewave.parts.registry import tasks
from tests.browser.browsers import build_scripts
from tests.browser.either_browser import has
from tests.browser.participant import Participant
from tests.support.servers import serve, wait_until
from tests.support.studies import exported, live_study, prolific_link

ROBOT_SCRIPT = "**/robot.js?*"


@pytest.fixture(autouse=True)
def _built():
    build_scripts()


def task_files(client):
    return re.findall(r'"(/static/tasks/[^"]+)"', client.get(prolific_link()).text)


def in_place_of_the_robots(page, script):
    page.route(
        ROBOT_SCRIPT, lambda route: route.fulfill(body=script, content_type="text/javascript")
    )


def plugin_named(kind, draw="() => {}"):
    return f"""const {{ register, screenPlugin }} = cuewaveRunner;
    const info = {{ name: "{kind}", version: "1.0.0", parameters: {{}}, data: {{}} }};
    register({{ plugins: [screenPlugin(info, {draw})] }});"""


def test_the_runner_holds_no_task_and_a_task_holds_no_runner():
    runner = (STATIC / "runner.js").read_text() + (STATIC / "runner.css").read_text()
    assert not re.search(r"\b(robot|gem)-", runner)
    assert "No trial is running" in runner
    for task in ("robot", "gem"):
        assert "No trial is running" not in (STATIC / f"{task}.js").read_text()


@pytest.mark.parametrize(
    ("study", "names"),
    [
        ("robot-demo", ["robot.css", "robot.js"]),
        ("gem-demo", ["gem.css", "gem.js"]),
    ],
)
def test_only_the_studys_tasks_are_sent_compressed_and_for_good(lab, client, study, names):
    live_study(lab, f'based_on = "{study}"')
    for address, name in zip(task_files(client), names, strict=True):
        reply = client.get(address, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(reply.data) == client.get(address).data
        assert gzip.decompress(reply.data) == (STATIC / name).read_bytes()
        assert "immutable" in reply.headers["Cache-Control"]
        assert "immutable" not in client.get(address + "0").headers["Cache-Control"]


@pytest.mark.parametrize("path", ["robot/gem.js", "robot/task.py", "nothing/runner.js"])
def test_nothing_is_served_for_a_task_but_what_it_lists(client, path):
    assert client.get(f"/static/tasks/{path}").status_code == 404


@pytest.mark.long
def test_a_file_that_the_package_lacks_is_named(lab, app, tab, monkeypatch, tmp_path):
    live_study(lab)
    robots = vars(tasks()["robot"])
    built = robots["browser"]
    for name in ("unbuilt.js", "unbuilt.css"):
        monkeypatch.setitem(robots, "browser", (*built, tmp_path / name))
        with serve(app) as server:
            tab.goto(server + prolific_link())
            wait_until(lambda: has(tab, "[role=alert]"))
        assert f"The file {name} has not loaded" in tab.evaluate("document.body.innerText")
        assert has(tab, "#begin:disabled")


@pytest.mark.parametrize("tab", ["webkit"], indirect=True)
def test_begin_waits_for_a_slow_stylesheet(lab, app, tab):
    """Other browsers hold the scripts back until it has come."""
    live_study(lab)
    app.before_request(lambda: time.sleep(0.5) if request.path.endswith("robot.css") else None)
    with serve(app) as server:
        tab.goto(server + prolific_link())
        wait_until(lambda: has(tab, "#begin:enabled, [role=alert]"))
    assert not has(tab, "[role=alert]")


def test_begin_waits_for_a_slow_script(lab, server, page):
    live_study(lab)
    held = []
    page.route(ROBOT_SCRIPT, lambda route: held.append(route))
    page.goto(server + prolific_link(), wait_until="commit")
    expect(page.locator(".not-loaded")).to_contain_text("The file robot.js has not loaded")
    expect(page.locator("#begin")).to_be_disabled()
    held[0].continue_()
    expect(page.locator("#begin")).to_be_enabled()
    expect(page.get_by_text("The file")).to_have_count(0)


@pytest.mark.parametrize("name", ["robot.js", "robot.css"])
@pytest.mark.parametrize("status", [404, None], ids=["not found", "cut off"])
def test_a_missing_file_is_named_and_nobody_can_begin(lab, server, page, name, status):
    live_study(lab)
    page.route(f"**/{name}?*", lambda r: r.fulfill(status=status) if status else r.abort())
    page.goto(server + prolific_link())
    expect(page.get_by_role("alert")).to_contain_text(f"The file {name} has not loaded")
    expect(page.locator("#begin")).to_be_disabled()
    assert exported(lab, "participants").empty


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("const = 1", "The file robot.js could not run"),
        (plugin_named("robot") + "throw new Error('late')", "The file robot.js could not run"),
        (plugin_named("consent"), 'Two plugins are named "consent"'),
        (plugin_named("robots"), 'no plugin for trials of kind "robot"'),
    ],
    ids=["syntax", "throws", "name taken", "misnamed"],
)
def test_a_faulty_script_is_named_and_nobody_can_begin(lab, server, page, script, told):
    live_study(lab)
    in_place_of_the_robots(page, script)
    page.goto(server + prolific_link())
    expect(page.get_by_role("alert")).to_contain_text(told)
    expect(page.locator("#begin")).to_be_disabled()


def test_an_error_in_a_tasks_own_timer_stops_the_trial(lab, server, page):
    live_study(lab)
    draw = "() => setTimeout(() => { throw new Error('the belt jammed'); })"
    figures = """const blank = () => document.createElement("div");
    register({ plugins: [], figures: { "robot-scene": blank, "robot-lineup": blank } });"""
    in_place_of_the_robots(page, plugin_named("robot", draw) + figures)
    person = Participant(page, {"robot": lambda person, trial: None})
    person.begin(server + prolific_link()).play()
    expect(page.locator(".problem")).to_contain_text("the belt jammed")
