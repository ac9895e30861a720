"""Walks the route table, so that a new route is covered without anyone remembering to add it."""

from dataclasses import replace

import pytest
from sqlalchemy import func, select

from cuewave.operations import accounts
from cuewave.store.access import AuditEntry
from tests.dashboard.cast import STUDY, play, ruled_study, subject_of
from tests.support.prolific import FakeProlific
from tests.web.admin.researcher import Researcher

SIGN_IN = "admin.sign_in"
ENTER_CODE = "admin.enter_code"
OWN_ACCOUNT = {
    f"admin.{name}"
    for name in [
        "sign_out",
        "change_password",
        "turn_on_codes",
        "turn_off_codes",
        "end_own_sign_ins",
    ]
}
ANALYSTS_PAGES = {
    f"admin.{name}"
    for name in [
        "home",
        "access",
        "overview",
        "alerts",
        "figures",
        "people",
        "person",
        "methods_page",
        "exports",
        "sign_in",
        "set_up_codes",
        "manual",
        "manual_page",
    ]
}


@pytest.fixture
def lab(lab, clock):
    """Some routes can call Prolific."""
    with FakeProlific(clock) as prolific:
        yield replace(lab, settings=lab.settings.model_copy(update={"prolific_url": prolific.url}))


@pytest.fixture
def routes(app, lab, client):
    ruled_study(lab)
    play(client, "P1")
    examples = {"name": "study", "subject": subject_of(lab, "P1"), "change": "close"}
    examples |= {"table": "sessions", "task": "robot", "page": "payments"}
    urls = app.url_map.bind("")
    found = [
        (rule.endpoint, method, urls.build(rule.endpoint, values, method))
        for rule in app.url_map.iter_rules()
        if rule.rule.startswith(("/admin", "/api"))
        for values in [{name: examples.get(name, 1) for name in rule.arguments}]
        for method in rule.methods - {"HEAD", "OPTIONS"}
    ]
    assert len(found) > 40
    # It is closed to everyone here, as none has just given their password. It has its own tests.
    return [each for each in found if each[0] != ENTER_CODE]


def changes(routes):
    return [(endpoint, path) for endpoint, method, path in routes if method != "GET"]


def audited(lab):
    with lab.db.read() as tx:
        return tx.scalar(select(func.count(AuditEntry.id)))


def test_every_route_refuses_a_stranger(app, routes):
    stranger = Researcher(app, role=None)
    for endpoint, method, path in routes:
        reply = stranger.get(path) if method == "GET" else stranger.post(path)
        if path.startswith("/api"):
            assert reply.status_code == 401, path
        elif endpoint != SIGN_IN:
            assert reply.status_code == 302, path
            assert reply.location.startswith("/admin/sign-in"), path


def test_a_token_opens_no_page_and_changes_nothing(lab, client, routes):
    headers = {"Authorization": f"Bearer {accounts.new_token(lab, 'script')}"}
    for endpoint, method, path in routes:
        if path.startswith("/api"):
            assert method == "GET"
        elif endpoint != SIGN_IN:
            reply = client.open(path, method=method, headers=headers)
            assert reply.location.startswith("/admin/sign-in"), path


def test_every_change_refuses_an_analyst(app, lab, routes):
    analyst, before = Researcher(app, "analyst"), audited(lab)
    for endpoint, path in changes(routes):
        if endpoint not in {SIGN_IN, *OWN_ACCOUNT}:
            assert analyst.post(path).status_code == 403, path
    assert audited(lab) == before


def test_an_analyst_sees_only_the_pages_meant_for_them(app, routes):
    analyst = Researcher(app, "analyst")
    for endpoint, method, path in routes:
        if method == "GET" and path.startswith("/admin"):
            wanted = 200 if endpoint in ANALYSTS_PAGES else 403
            assert analyst.get(path).status_code == wanted, path


def test_every_change_refuses_a_request_without_its_own_csrf_token(app, lab, routes):
    owner, other, before = Researcher(app), Researcher(app, role=None), audited(lab)
    for _, path in changes(routes):
        for form in ({}, {"csrf_token": other.csrf_token}):
            reply = owner.client.post(path, data=form)
            assert (reply.status_code, "That form has expired" in reply.text) == (400, True), path
    assert audited(lab) == before


def test_an_empty_form_gets_a_refusal_and_never_a_crash(app, routes):
    owner = Researcher(app)
    for endpoint, path in changes(routes):
        if endpoint != "admin.sign_out":
            reply = owner.post(path)
            assert reply.status_code in (303, 400, 404, 422), path
            assert "could not understand" not in reply.text, path


def test_every_page_has_a_strict_content_security_policy(app, routes):
    owner = Researcher(app)
    pages = [path for _, method, path in routes if method == "GET" and path.startswith("/admin")]
    for path in [*pages, "/admin/nowhere"]:
        headers = owner.get(path).headers
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'; script-src 'self';" in policy, path
        assert "frame-ancestors 'none'" in policy, path
        assert "unsafe" not in policy
        assert "http" not in policy
        assert headers["Cache-Control"] == "no-store"


def test_a_page_that_refreshes_itself_reloads_once_signed_out(client):
    reply = client.get(STUDY, headers={"HX-Request": "true"})
    assert (reply.status_code, reply.headers["HX-Refresh"]) == (401, "true")
