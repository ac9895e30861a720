"""axe-core on every page that the server draws, and nothing wider than a phone."""

import pytest

from cuewave.conduct.invitations.roster import Invitee, add_invitees
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import preset_files, preset_text
from cuewave.web.app import create_app
from tests.browser.accessibility import AXE, assert_accessible
from tests.dashboard.cast import (
    ALWAYS,
    STUDY,
    begin_robots,
    page_of,
    play,
    play_with_a_break,
    ruled_study,
)
from tests.support.servers import serve
from tests.web.admin.researcher import Researcher

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 720}
TABS = ("", "/people", "/recruitment", "/payments", "/exports", "/methods", "/setup")
BATCH = {"wave": 1, "platform": "prolific", "route": "approval"}
_OPEN_ALL = "() => document.querySelectorAll('details').forEach((each) => { each.open = true })"
_WIDTH = "document.documentElement.scrollWidth"


@pytest.fixture
def owner(app):
    return Researcher(app)


@pytest.fixture
def check(lab, context, owner):
    with serve(create_app(lab, is_demo=True)) as url:
        cookie = owner.client.get_cookie("cuewave")
        context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": url}])
        context.add_init_script(path=AXE)
        page, complaints = context.new_page(), []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda said: "Policy" in said.text and complaints.append(said.text))

        def check(*paths):
            for path in paths:
                page.set_viewport_size(DESKTOP)
                page.goto(url + path)
                page.get_by_text("Drawing…").wait_for(state="detached")
                page.evaluate(_OPEN_ALL)
                assert_accessible(page)
                page.set_viewport_size(PHONE)
                assert page.evaluate(_WIDTH) <= PHONE["width"], path
            assert complaints == []

        yield check


@pytest.mark.long
def test_empty_pages(lab, check):
    check("/admin", "/admin/access", "/admin/audit", "/admin/sign-in")
    create_study(lab, "study", preset_text("jspsych"), preset_files("jspsych"))
    check(*(STUDY + tab for tab in (*TABS, "/file", "/wording")))


@pytest.mark.long
def test_full_pages(lab, client, clock, owner, check):
    ruled_study(lab, before=("sample-worry",), after=("demographics",))
    play(client, "P1")
    play(client, "P2", go=ALWAYS)
    play_with_a_break(client, "P3")
    add_invitees(lab, "study", [Invitee("A long name for a narrow page", "someone@mail.example")])
    owner.post(page_of(lab, "P3"), action="add-pay", wave=1, amount="1", reason="For the wait")
    batch = owner.post(f"{STUDY}/batches", **BATCH, total=1200).location
    owner.post("/admin/access", label="A script")
    simulate(lab, "study", 1, seed=1)
    clock.advance(days=3)
    begin_robots(client, "P4")
    review = f"{STUDY}/batches/review?wave=1&platform=prolific&route=bonus"
    check(*(STUDY + tab for tab in TABS), f"{STUDY}?data=rehearsal", page_of(lab, "P3"))
    check(review, batch, "/admin", "/admin/access", "/admin/audit")
    owner.post(f"{STUDY}/close")
    check(f"{STUDY}/setup")


@pytest.mark.long
def test_the_manual(check):
    check("/admin/manual/", "/admin/manual/exports", "/admin/manual/walkthrough")


@pytest.mark.long
def test_participant_pages_without_a_runner(lab, check):
    ruled_study(lab)
    preview = "/s/study?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=H"
    check("/", "/s/study", preview, "/s/study/stop?key=abc", "/s/missing", "/admin/studies/missing")
