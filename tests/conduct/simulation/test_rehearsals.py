import re
from dataclasses import replace
from html import unescape

import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study, push_study
from cuewave.errors import Refusal
from cuewave.store.database import Database
from cuewave.study.starters import derive
from tests.support.servers import environment_for
from tests.support.studies import exported, short_robot
from tests.support.visitor import Visitor
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

STUDY = "/admin/studies/study"


def people(lab):
    return exported(lab, "participants", rehearsal=True)


def pilot_links(owner):
    found = re.findall(r'href="http://localhost(/s/.*?)"', owner.get(f"{STUDY}/setup").text)
    return [unescape(link) for link in found]


@pytest.fixture
def draft(lab):
    create_study(lab, "study", derive(short_robot((0, 3, 7), rounds=1)))


@pytest.fixture
def replica(lab, settings):
    """It shares nothing with `lab` but the database."""
    other = replace(lab, db=Database(settings.database()), _versions={})
    yield other
    other.db.engine.dispose()


def test_a_second_rehearsal_is_refused_while_one_runs(lab, replica, draft):
    def meanwhile():
        with pytest.raises(Refusal, match="is running"):
            simulate(replica, "study", 1, seed=2)

    simulate(lab, "study", 2, seed=1, on_person=meanwhile)
    assert len(people(lab)) == 2
    simulate(replica, "study", 1, seed=2)
    assert len(people(lab)) == 1


def test_a_rehearsal_that_has_gone_silent_gives_way_and_adds_nobody_after(
    lab, replica, draft, clock
):
    def stall():
        clock.advance(minutes=2)
        simulate(replica, "study", 1, seed=2)

    with pytest.raises(Refusal, match="another has taken its place"):
        simulate(lab, "study", 3, seed=1, on_person=stall)
    assert len(people(lab)) == 1


def test_a_rehearsal_that_was_cut_short_says_so_and_blocks_no_other(lab, app, draft):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(lab, "study", 2, seed=1, on_person=interrupt)
    owner = Researcher(app)
    assert "stopped early" in owner.read(STUDY)
    assert "stopped early" not in owner.submit(f"{STUDY}/rehearse", people=1)


@pytest.mark.parametrize("days", [(0, 7), (0,)])
@pytest.mark.long
def test_a_rehearsal_of_an_earlier_design_says_so_wherever_it_is_shown(
    lab, app, settings, draft, days
):
    simulate(lab, "study", 2, seed=1)
    assert set(exported(lab, "sessions", rehearsal=True).day) == {0, 3, 7}
    push_study(lab, "study", derive(short_robot(days, rounds=1)))
    owner = Researcher(app)
    persons = [f"/people/{subject}" for subject in people(lab).subject]
    for page in ("", "/people", "/payments", "/exports", "/methods", "/setup", *persons):
        said = owner.read(f"{STUDY}{page}?data=rehearsal")
        assert "out of date: 2 simulated people" in said, page
        assert "Day ?" not in said, page
    assert "Day 3" in owner.read(f"{STUDY}/payments?data=rehearsal")
    tables = ("participants", "sessions", "payments", "robot-trials", "verdicts", "events")
    for file in (*(f"{table}.csv" for table in tables), "psych-ds.zip", "robot-report.html"):
        with owner.get(f"/api/studies/study/{file}?rehearsal=1") as reply:
            assert "outdated" in reply.headers["Content-Disposition"], file
    command = ["export", "study", "sessions", "--rehearsal", "-o", "-"]
    assert "out of date" in CliRunner().invoke(main, command, env=environment_for(settings)).stderr


def test_new_wording_leaves_a_rehearsal_up_to_date(lab, app, draft):
    simulate(lab, "study", 1, seed=1)
    push_study(lab, "study", derive(short_robot((0, 3, 7), rounds=1, more='title = "New"')))
    assert "out of date" not in Researcher(app).read(STUDY)


def test_discarding_keeps_only_the_pilots_of_the_present_design(lab, app, client, draft):
    owner = Researcher(app)
    simulate(lab, "study", 1, seed=1)
    Visitor(client, pilot_links(owner)[0]).finish()
    push_study(lab, "study", derive(short_robot()))
    Visitor(client, pilot_links(owner)[0]).finish()
    page = Page(owner, f"{STUDY}/setup")
    assert "1 simulated person and 1 pilot" in page.text
    assert "out of date" not in page.press("Discard").text
    assert list(exported(lab, "sessions", rehearsal=True).version) == [2]


def test_a_pilot_link_starts_a_new_pilot_at_each_click_and_a_reload_does_not(
    lab, app, client, draft
):
    link = pilot_links(Researcher(app))[0]
    for _ in range(2):
        address = client.get(link, follow_redirects=True).request.full_path
        pilot = Visitor(client, address).enter()
        assert Visitor(client, address).enter().token == pilot.token
        pilot.enter().finish()
    assert len(people(lab)) == 2
