import subprocess

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from cuewave.parts.consent import Consent
from cuewave.store.sessions import StoredEntry
from tests.browser.browsers import ROOT
from tests.browser.saved import arrive, control_time, queued, stored, wait_for_retries
from tests.support.studies import live_study


@pytest.fixture(scope="module")
def script():
    command = ["node_modules/.bin/esbuild", "--bundle", "tests/browser/open_ended_runner.ts"]
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout


@pytest.fixture(autouse=True)
def open_ended_consent(monkeypatch):
    monkeypatch.setattr(Consent, "open_ended_kinds", frozenset({"consent"}))


@pytest.fixture
def person(lab, server, context, script):
    live_study(lab)
    context.route(
        "**/runner.js*", lambda route: route.fulfill(body=script, content_type="text/javascript")
    )
    person = arrive(control_time(context), server)
    person.trial()
    return person


def entries(lab):
    columns = (StoredEntry.tab, StoredEntry.number, StoredEntry.data)
    with lab.db.read() as tx:
        rows = tx.execute(select(*columns).order_by(*columns[:2]))
        return [(tab, number, data["key"]) for tab, number, data in rows]


def test_entries_survive_a_reload_and_count_from_zero_in_each_load(lab, person):
    person.page.route("**/play/save", lambda route: route.abort())
    person.page.keyboard.type("ab")
    person.page.reload()
    person.page.unroute("**/play/save")
    person.begin().trial()
    person.page.keyboard.type("c")
    wait_for_retries(person, lambda: not queued(person))
    assert entries(lab) == [(1, 0, "a"), (1, 1, "b"), (2, 0, "c")]


def test_a_stopped_trial_is_told_to_clean_up_and_gives_no_response(lab, server, context, person):
    arrive(context, server).trial()
    person.page.keyboard.type("a")
    expect(person.page.locator(".cleaned-up [data-ending=other-tab]")).to_be_visible()
    assert entries(lab) == [(1, 0, "a")]
    assert stored(lab) == {}
