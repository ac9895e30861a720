"""What a script can't do at an address of its own, in the hardest case: a subdomain of the
dashboard's, shared by all studies, in a browser where a researcher is signed in."""

import json
import socket
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from cuewave.operations.doctor.experiments import check_experiments
from cuewave.platforms import limited_client
from cuewave.web.app import create_app
from tests.browser.own_experiment import AS_IN_NIVTURK, Player
from tests.browser.test_experiment_abilities import STORES, inside, waiting
from tests.faults.test_deployment import caddy, needs_caddy
from tests.support.experiments import own_study
from tests.support.servers import free_port, serve, serve_in_thread
from tests.support.studies import prolific_link
from tests.web.admin.researcher import PASSWORD, add_account

pytestmark = needs_caddy

PID = "5f0c1e2d3b4a596877665544"
# A new frame has the browser's own storage and cookies, and nothing of the bridge's.
BARE = "document.body.appendChild(document.createElement('iframe')).contentWindow"

LOOKS_AROUND = f"""async () => {{
  const bare = {BARE};
  const looks = [
    () => location.href, () => [...location.ancestorOrigins], () => document.referrer,
    () => bare.Object.getOwnPropertyDescriptor(bare, "name").get.call(window),
    () => parent.location.href, () => parent.name, () => top.document.URL, () => opener,
    () => history.state, () => navigation.entries().map((each) => each.url),
    () => performance.getEntries().map((each) => each.name),
    () => [{{ ...bare.localStorage }}, {{ ...bare.sessionStorage }}],
    () => bare.indexedDB.databases(),
    () => bare.document.cookie, () => bare.cookieStore.getAll(),
  ];
  return Promise.all(looks.map(async (look) => {{
    try {{ return await look(); }} catch (error) {{ return error.name; }}
  }}));
}}"""


@pytest.fixture
def site(lab, tmp_path):
    """The lab as configured, and the file of Caddy's certificate authority."""
    port = free_port()
    main, own = (f"https://{name}lab.localhost:{port}" for name in ("", "experiments."))
    changes = {"public_url": main, "experiments_url": own, "trusted_proxies": 1}
    lab = replace(lab, settings=lab.settings.model_copy(update=changes))
    files = waiting() | {"static/worker.js": b"onfetch = () => {};"}
    own_study(lab, "rules = []\n" + AS_IN_NIVTURK, files)
    names = {"CUEWAVE_DOMAIN": main.removeprefix("https://"), "CUEWAVE_EXPERIMENTS_URL": own}
    with (
        serve(create_app(lab)) as url,
        caddy(tmp_path, port, [urlsplit(url)], **names) as (authority, _),
    ):
        yield lab, authority


@pytest.fixture
def context(new_context):
    return new_context(ignore_https_errors=True)


def sign_in(context, lab, role):
    page = context.new_page()
    page.goto(f"{lab.settings.public_url}/admin/sign-in")
    page.get_by_label("E-mail").fill(add_account(lab, role))
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_text("Sign out").wait_for()
    return page


@pytest.mark.long
def test_a_script_learns_no_id_and_can_neither_use_nor_replace_a_sign_in(site, new_context, page):
    lab, _ = site
    main, own = lab.settings.public_url, lab.settings.experiments_url
    dashboard = sign_in(page.context, lab, "administrator")
    frame = inside(Player(page, main, PID))
    assert frame.evaluate("origin") == own
    seen = json.dumps(frame.evaluate(LOOKS_AROUND))
    secrets = [PID, *(cookie["value"] for cookie in page.context.cookies())]
    assert len(secrets) == 3 and not [each for each in secrets if each in seen]
    assert "SecurityError" in seen

    fetched = "(url) => fetch(url, { credentials: 'include' }).then((r) => r.status, (e) => e.name)"
    assert frame.evaluate(fetched, f"{main}/admin/") == "TypeError"
    for path in ("/admin/", "/api/studies/study/sessions.csv", prolific_link(), "/healthz"):
        assert frame.evaluate(fetched, own + path) == 404
    with page.context.expect_page() as opened:
        frame.evaluate("(url) => void open(url)", f"{main}/admin/studies/study")
    opened.value.get_by_text("Continue to the dashboard").click()
    opened.value.get_by_text("Sign out").wait_for()

    # The script's author has an account too, and so a cookie that the server signed.
    author = sign_in(new_context(ignore_https_errors=True), lab, "analyst")
    [theirs] = [each for each in author.context.cookies() if "device" not in each["name"]]
    names = [prefix + theirs["name"] for prefix in ("", "\u2000", "\u00a0", "=", "a=b,")]
    plant = f"(text) => {{ {BARE}.document.cookie = text + '; domain=lab.localhost; secure'; }}"
    for name in ("cuewave", *names):
        for path in ("/", "/admin"):
            frame.evaluate(plant, f"{name}={theirs['value']}; path={path}")
    assert "cuewave" in [each["name"] for each in page.context.cookies(f"{main}/admin/")]
    dashboard.goto(f"{main}/admin/")
    assert ["Audit log" in each.inner_text("body") for each in (dashboard, author)] == [True, False]
    page.context.clear_cookies(name=theirs["name"])
    dashboard.goto(f"{main}/admin/")
    assert "/admin/sign-in" in dashboard.url

    install = f"""Reflect.get({BARE}.Navigator.prototype, 'serviceWorker', navigator)
      .register('../static/worker.js').then(() => 'installed', String)"""
    assert "(403)" in frame.evaluate(install)
    dashboard.goto(frame.url.replace(own, main))
    assert dashboard.evaluate("origin") == "null"


@pytest.mark.long
def test_two_people_at_one_computer_have_their_own_storage_and_doctor_finds_the_address(
    site, context, monkeypatch
):
    lab, authority = site
    for pid, expected in (("P1", None), ("P2", None), ("P1", "P1")):
        frame = inside(Player(tab := context.new_page(), lab.settings.public_url, pid))
        found = frame.evaluate(STORES, pid)
        assert (found[0], found[2:]) == (expected, [[expected] if expected else []] * 2)
        assert frame.evaluate(f"[{BARE}.localStorage.length, {BARE}.document.cookie]") == [0, ""]
        tab.wait_for_function("sessionStorage.length")
        tab.close()

    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: look_up("127.0.0.1", *rest))
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    limited_client._tls_context.cache_clear()

    def finding(lab=lab, **changes):
        [found] = check_experiments(replace(lab, settings=lab.settings.model_copy(update=changes)))
        return f"{found.state}: {found.text}"

    try:
        assert finding().startswith("fine")
        assert "another secret" in finding(replace(lab, secret="s" * 40))
        assert "not as their address" in finding(experiments_url=lab.settings.public_url)
        assert "does not answer" in finding(experiments_url=f"https://a.localhost:{free_port()}")
        assert finding(experiments_url=None).startswith("unused: They have no address")
    finally:
        limited_client._tls_context.cache_clear()


@pytest.mark.long
def test_an_experiment_has_its_own_address_inside_another_sites_frame(lab, server, page):
    own_study(lab, AS_IN_NIVTURK, waiting())

    def hit_page(environ, start_response):
        start_response("200 OK", [("Content-Type", "text/html")])
        return [
            f'<iframe name="hit" src="{server}{prolific_link()}" width=1200 height=680>'.encode()
        ]

    with serve_in_thread(hit_page) as other_site:
        page.goto(other_site.replace("127.0.0.1", "localhost"))
        hit = page.frame("hit")
        for button in ("#begin", ".consent .primary"):
            hit.click(button)
        hit.frame_locator(".custom iframe").get_by_text("Ready").wait_for()
        [task] = hit.child_frames
        assert ".experiments.localhost" in task.evaluate("origin")
        assert task.evaluate(STORES, "a") == [None, "", [], []]
        task.evaluate("() => void setTimeout(() => jsPsych.finishTrial())")
        assert hit.get_attribute(".ending", "data-ending") == "finished"
