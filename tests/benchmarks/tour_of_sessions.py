"""The pages whose work may grow with a study's sessions, on `specimens.three_studies`."""

import re
import time
from urllib.parse import urlencode

from sqlalchemy import select

from cuewave.dashboard.people import FILTERS
from cuewave.store.people import Identity
from tests.benchmarks.specimens import THRESHOLDS, play_own_experiment
from tests.support.amendments import edited
from tests.support.experiments import Experimenter
from tests.support.studies import prolific_link
from tests.support.visitor import Visitor
from tests.web.admin.forms import Page

STUDY = "/admin/studies/study"
_OF_EACH_STUDY = ("", "/figures", "/methods", "/setup")
_OF_THE_FIRST = ("people", "alerts", "recruitment", "payments", "exports", "ethics", "server")


def tour(site):
    for visit in (_server, _studies, _downloads, _participants, _people, _payments, _amendment):
        visit(site)
    # Last, as they leave work for the background, whose CPU time would count towards other pages.
    _erasure(site)
    _rehearsal(site)


def _server(site):
    for page in ("", "access", "access/accounts/1", "audit", "backups", "codes", "manual/"):
        site.view(f"/admin/{page}", f"/admin/{page}")
    site.view("the manual's walkthrough", "/admin/manual/walkthrough")
    site.view("the manual's list of keys", "/admin/manual/reference/study-file")


def _studies(site):
    for study in ("study", "gems", "own"):
        for page in _OF_EACH_STUDY:
            site.view(f"{study}{page or ' (overview)'}", f"/admin/studies/{study}{page}")
    for page in _OF_THE_FIRST:
        site.view(f"study/{page}", f"{STUDY}/{page}")
    site.view("study/setup/groups", f"{STUDY}/setup/groups")


def _downloads(site):
    """Commands time the other tables and reports, which the same code writes."""
    for path in (
        "study/participants.csv",
        "study/robot-trials.csv",
        "own/psych-ds.zip?day=0",
        "own/custom-files.zip",
        "study/robot-report.html?day=0",
    ):
        site.view(f"API: {path}", f"/api/studies/{path}", views=1)


def _participants(site):
    client, now = site.app.test_client(), int(time.time())
    site.view("participant: first page", prolific_link("newcomer"))
    site.view("participant: stop e-mails", "/s/study/stop")
    site.view("participant: calendar", f"/s/study/visit.ics?opens={now}&closes={now + 60}")
    site.view("participant: the runner", "/static/runner.js")
    # The first round is not kept, as it compiles queries. Those who fit no group stop early.
    finished, numbers = 0, iter(range(100))
    while finished < 2:
        person = Visitor(client, prolific_link(f"new{next(numbers)}"))
        with site.timing("participant: enrol"):
            person.enter()
        with site.timing("participant: first step"):
            person.next()
        with site.timing("participant: all other steps and saves, and finish"):
            finished += person.finish().outcome == "finished"
    with site.timing("participant: withdraw"):
        person.withdraw()
    for number in range(2):
        own = Experimenter(client, link=prolific_link(f"new{number}", study="own"))
        site.view("participant: an own experiment's page", f"{own.folder_url}index.html")
        with site.timing("participant: save an own experiment's rows"):
            play_own_experiment(own, number)
        with site.timing("participant: finish"):
            assert own.finish().outcome == "finished"


def _people(site):
    for show in (*FILTERS, "screened-out", "group-anxious"):
        page = site.view(f"study/people: {show}", f"{STUDY}/people?show={show}")
    path = re.findall(f'"({STUDY}/people/.*?)"', page)[-1]
    site.view("one person", path)
    with site.lab.db.read() as tx:
        platform_id = tx.scalar(select(Identity.platform_id).filter_by(platform="prolific"))
    site.submit("find a person", f"{STUDY}/find", platform_id, who=platform_id)
    site.submit("exclude a person", path, "Done.", action="exclude", reason="A test")
    alerts = site.researcher.get(f"{STUDY}/alerts").text
    row = re.search('name="row" value="(.*?)"', alerts)[1]
    site.submit("close an alert", f"{STUDY}/alerts", "Recorded.", row=row, note="Rang them")
    listed = "id,email\n" + "".join(f"lab{n},p{n}@example.org\n" for n in range(100))
    site.submit("add 100 people", f"{STUDY}/recruitment", "links: 100", people=listed)
    site.view("personal links", f"{STUDY}/personal-links.csv")


def _payments(site):
    group = urlencode({"wave": 1, "platform": "prolific", "route": "bonus"})
    site.view("review a batch", f"{STUDY}/batches/review?{group}")
    review = Page(site.researcher, f"{STUDY}/batches/review?{group}")
    with site.timing("confirm a batch"):
        review.press("Confirm")
    site.view("one batch", batch := review.path.rstrip("?"))
    with site.timing("take its list"):
        assert site.researcher.post(f"{batch}/list").mimetype == "text/csv"
    site.submit("mark it paid", f"{batch}/paid", "Marked as paid.")


def _amendment(site):
    site.view("study/amend", f"{STUDY}/amend")
    page = Page(site.researcher, f"{STUDY}/amend")
    with site.timing("amendment: propose and preview"):
        page.press("Show the difference", text=edited(site.lab, THRESHOLDS), reason="Stricter")
    with site.timing("amendment: make"):
        page.press("Make the amendment")
    assert page.path.startswith(f"{STUDY}/methods"), page.text
    site.view("study/methods, once amended", f"{STUDY}/methods")


def _erasure(site):
    """Of a newcomer, as pay that is owed, or an open alert, would stand in the way."""
    Visitor(site.app.test_client(), prolific_link("to-be-erased")).enter()
    path = site.researcher.post(f"{STUDY}/find", who="to-be-erased").location
    site.submit("erase a person", f"{path}/erase", "removed", confirm=path.split("/")[-1])


def _rehearsal(site):
    site.submit("pause the study", f"{STUDY}/pause", "Newcomers are turned away")
    site.submit("start a rehearsal", f"{STUDY}/rehearse", "Stop", people=1000)
    site.researcher.post(f"{STUDY}/stop-rehearsal")
    site.view("its progress", f"{STUDY}/rehearsal-progress")
