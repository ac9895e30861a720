"""Pages that were open, or closed with answers unsent, when the server was upgraded."""

import subprocess

import pytest

from tests.browser.browsers import ROOT
from tests.browser.gem_player import GEM_HANDLERS
from tests.browser.participant import Participant
from tests.browser.robot_player import play_robot
from tests.browser.saved import arrive, assert_nothing_lost, control_time, events, queued, reach
from tests.support.studies import exported, live_study, prolific_link, short_robot

FIRST_RELEASE = "1fd1a1f"
SCRIPT = "text/javascript"
AS_THEN = 'symbols = "pictures"'


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    sources = subprocess.run(
        ["git", "archive", FIRST_RELEASE, "static", "package.json", "tsconfig.json"],
        cwd=ROOT,
        capture_output=True,
        check=False,
    )
    if sources.returncode:
        pytest.skip("the release is not in this checkout's history")
    subprocess.run(["tar", "x"], input=sources.stdout, cwd=folder, check=True)
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    subprocess.run(["node", "static/build.mjs"], cwd=folder, check=True)
    return folder / "static" / "dist"


@pytest.fixture
def old_page(released, context):
    page = control_time(context).new_page()
    page.route("**/runner.js?*", lambda route: route.fulfill(path=released / "runner.js"))
    page.route("**/runner.css?*", lambda route: route.fulfill(path=released / "runner.css"))
    # The released page asked for no other files.
    page.route("**/static/tasks/**/*.js?*", lambda route: route.fulfill(content_type=SCRIPT))
    page.route("**/static/tasks/**/*.css?*", lambda route: route.fulfill(content_type="text/css"))
    return Participant(page, GEM_HANDLERS | {"robot": play_robot}, clock=True)


@pytest.mark.long
@pytest.mark.parametrize(
    ("study", "table", "rows"),
    [
        (
            short_robot(before=["mood", "sample-worry"], after=["comments"], robot=AS_THEN),
            "robot-trials",
            8,
        ),
        ('based_on = "gem-demo-short"', "gem-trials", 16),
    ],
    ids=["robots", "gems"],
)
def test_the_released_script_finishes_a_session(lab, server, old_page, study, table, rows):
    live_study(lab, study)
    assert old_page.begin(server + prolific_link()).finish() == "finished"
    assert list(exported(lab, table).valid) == [1] * rows
    assert events(lab, "refused", "unreadable-response", "second-answer", "error") == []
    assert old_page.errors == []


@pytest.mark.long
def test_what_the_released_script_queued_is_sent_and_accepted(lab, server, context, old_page):
    live_study(lab, short_robot(robot=AS_THEN))
    reach(old_page.begin(server + prolific_link()), "robot")
    old_page.page.evaluate("void (fetch = () => Promise.reject(new TypeError('offline')))")
    old_page.play_trials(3)
    interrupted = old_page.trial()
    assert len(queued(old_page)) >= 3
    old_page.page.close()

    upgraded = arrive(context, server)
    assert upgraded.trial() == interrupted
    assert upgraded.finish() == "finished"
    assert len(exported(lab, "robot-trials")) == 8
    assert_nothing_lost(lab, old_page, upgraded)
