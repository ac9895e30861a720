import shutil
import socket
import ssl
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from werkzeug import Response
from werkzeug.serving import make_server
from werkzeug.utils import redirect

from cuewave.cli import main
from cuewave.operations import doctor
from cuewave.operations.doctor import address, clock, services, storage
from cuewave.platforms import limited_client
from cuewave.store import health
from cuewave.web.app import create_app
from tests.faults.test_deployment import caddy, needs_caddy
from tests.support.outside import field, mailbox, prolific  # noqa: F401
from tests.support.servers import Gunicorn, environment_for, free_port, wait_until
from tests.web.admin.researcher import Researcher

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def _certificates_are_read_afresh():
    limited_client._tls_context.cache_clear()
    yield
    limited_client._tls_context.cache_clear()


@pytest.fixture
def engine():
    return "sqlite"


def configured(lab, **settings):
    return replace(lab, settings=lab.settings.model_copy(update=settings))


def states(findings):
    return [each.state for each in findings]


def certificate(folder, days_old, days_left):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    life = (now - timedelta(days=days_old), now + timedelta(days=days_left))
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, *life)
    made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path = folder / "localhost.pem"
    path.write_bytes(made.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


@contextmanager
def site(answer, pem=None):
    """Gives its address. `answer` makes the app from that."""
    port, context = free_port(), None
    root = f"{'https' if pem else 'http'}://localhost:{port}"
    if pem:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
    server = make_server("127.0.0.1", port, answer(root), ssl_context=context)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
    try:
        yield root
    finally:
        server.shutdown()


def behind_a_proxy(lab, trusted, sets):
    """The proxy ends TLS, asks by the server's local name, and passes on all other headers."""

    def answer(root):
        app = create_app(configured(lab, public_url=root, trusted_proxies=trusted))
        local = {"wsgi.url_scheme": "http", "HTTP_HOST": "127.0.0.1:8000"}
        values = {"PROTO": "https", "HOST": root.partition("//")[2]}
        told = {f"HTTP_X_FORWARDED_{name}": values[name] for name in sets}
        return lambda environ, start: app(environ | local | told, start)

    return answer


@pytest.mark.parametrize(
    ("trusted", "sets", "state", "remedy"),
    [
        (1, ["PROTO", "HOST"], "fine", ""),
        (0, ["PROTO", "HOST"], "wrong", "Set `CUEWAVE_TRUSTED_PROXIES=1`"),
        (2, ["PROTO", "HOST"], "wrong", "Set `CUEWAVE_TRUSTED_PROXIES=1`"),
        (1, ["PROTO"], "wrong", "Have the proxy set"),
        (1, [], "wrong", "Unset `CUEWAVE_TRUSTED_PROXIES`"),
        (0, [], "wrong", "have the proxy set"),
    ],
)
@pytest.mark.sqlite_is_enough
def test_each_mistake_about_the_proxy_has_its_remedy(
    lab, tmp_path, monkeypatch, trusted, sets, state, remedy
):
    pem = certificate(tmp_path, 1, 89)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with site(behind_a_proxy(lab, trusted, sets), pem) as root:
        found = list(
            address.check_address(configured(lab, public_url=root, trusted_proxies=trusted))
        )
    assert states(found) == ["fine", "fine", state]
    assert remedy in found[2].remedy


@pytest.mark.parametrize(
    ("days_old", "days_left", "trusted", "state", "says"),
    [
        (59, 31, True, "fine", "is trusted"),
        (4, 2, True, "fine", "is trusted"),
        (85, 5, True, "wrong", "runs out"),
        (91, -1, True, "wrong", "has expired"),
        (1, 89, False, "wrong", "self-signed"),
    ],
)
@pytest.mark.sqlite_is_enough
def test_a_certificate_is_judged_by_its_trust_and_the_share_of_its_life_that_is_left(
    lab, tmp_path, monkeypatch, days_old, days_left, trusted, state, says
):
    pem = certificate(tmp_path, days_old, days_left)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with site(lambda root: create_app(lab), pem) as root:
        https = list(address.check_address(configured(lab, public_url=root)))[1]
    assert (https.state, says in https.text) == (state, True), https.text


@pytest.mark.sqlite_is_enough
def test_an_address_that_does_not_lead_here_says_where_it_leads(lab):
    def first(root):
        return next(address.check_address(configured(lab, public_url=root)))

    others = {
        "another secret": create_app(replace(lab, secret="another" * 6)),
        "(status 200), but not with cuewave": Response("<h1>It works!</h1>"),
        "(status 502), but not with cuewave": Response(status=502),
        "on to https://www.example.org.": redirect(f"https://www.example.org{address.ECHO_PATH}"),
    }
    for says, app in others.items():
        with site(lambda root, app=app: app) as root:
            found = first(root)
        assert (found.state, says in found.text) == ("wrong", True), found.text
    assert "does not answer" in first(f"http://127.0.0.1:{free_port()}").text
    assert "CUEWAVE_PUBLIC_URL" in first(None).remedy
    with site(lambda root: create_app(lab)) as root:
        found = address.check_address(configured(lab, public_url=root))
        assert states(found) == ["fine", "wrong", "unused"]


@pytest.mark.sqlite_is_enough
def test_the_dashboards_address_and_https_on_a_plain_port_are_named(lab):
    with site(lambda root: create_app(lab)) as root:
        found = next(address.check_address(configured(lab, public_url=f"{root}/admin/")))
        assert "Leave `/admin` out" in found.remedy
        secure = configured(lab, public_url=root.replace("http:", "https:"))
        assert "but not with HTTPS" in list(address.check_address(secure))[1].text


def test_the_clock_passes_only_on_evidence(field, monkeypatch):
    def state():
        return next(clock.check_clock(field.lab)).state

    monkeypatch.setattr(clock, "is_synchronised", lambda: False)
    field.launch().enter("A")
    assert state() == "unknown"
    field.clock.now -= timedelta(hours=1)
    assert state() == "wrong"
    monkeypatch.setattr(clock, "is_synchronised", lambda: True)
    assert state() == "fine"
    field.connect()
    assert state() == "wrong"
    field.clock.now = datetime.now(UTC)
    assert state() == "fine"


def test_a_disk_that_is_nearly_full_and_one_that_is_full(lab, monkeypatch):
    def with_free(size):
        usage = shutil.disk_usage(".")._replace(free=size)
        monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
        return [*storage.check_database(lab), *storage.check_disk(lab)]

    assert states(with_free(2 * 10**9)) == ["fine", "fine"]
    assert "free 600." in with_free(400 * 10**6)[1].remedy
    assert states(with_free(health.LEAST_FREE_BYTES - 1)) == ["wrong", "wrong"]


def test_mail_is_tried_without_sending_any(field, mailbox):
    def found():
        return next(services.check_mail(field.lab))

    field.configure(smtp_from="The lab <lab@example.org>")
    assert found().state == "fine"
    mailbox.sender_reply = "550 Not yours"
    assert (found().state, "CUEWAVE_SMTP_FROM" in found().text) == ("wrong", True)
    field.configure(smtp_security="starttls")
    assert "does not suit" in found().text
    field.configure(smtp_port=free_port())
    assert "could not be reached" in found().text
    field.configure(smtp_host=None)
    assert found().state == "unused"
    assert mailbox.messages == []


def test_each_prolific_token_is_tried_and_a_study_hears_only_of_its_own(field, prolific):
    def found(only=None):
        return list(services.check_prolific(field.lab, only))

    field.launch(name="first").connect().launch(name="second").connect().launch(name="third")
    prolific.calls.clear()
    assert states(found()) == ["fine", "fine"]
    assert {method for method, _ in prolific.calls} == {"GET"}
    assert states(found("third")) == ["unused"]
    prolific.fail("balance/", 401, 503)
    refused, away = found()
    assert (refused.state, away.state) == ("wrong", "wrong")
    assert "new token" in refused.remedy and "later" in away.remedy
    assert "first" not in str(found("second"))
    field.lab = replace(field.lab, secret="another" * 6)
    assert "secret has changed" in found("first")[0].text


def test_a_service_that_hangs_holds_up_no_other_check(lab, monkeypatch):
    monkeypatch.setattr(doctor, "PATIENCE_S", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hanging = configured(lab, smtp_host="127.0.0.1", smtp_port=silent.getsockname()[1])
        found = {each.topic: each for each in doctor.examine(hanging)}
    assert "no answer in 2 seconds" in found["Mail"].text
    assert found["Database"].state == "fine"


def test_setup_shows_the_same_and_gives_the_servers_details_only_to_administrators(field):
    field.launch()
    field.configure(public_url=None)
    home = str(field.lab.settings.home)
    administrator = Researcher(field.app)
    assert "/admin/studies/study/server" in administrator.get("/admin/studies/study/setup").text
    page = administrator.read("/admin/studies/study/server")
    assert "Public address: wrong" in page and "CUEWAVE_PUBLIC_URL" in page and home in page
    page = Researcher(field.app, "owner").read("/admin/studies/study/server")
    assert "Public address: wrong" in page and home not in page


@pytest.mark.long
@needs_caddy
def test_the_command_passes_behind_the_shipped_proxy_and_fails_once_the_server_is_gone(
    settings, tmp_path
):
    port = free_port()
    shared = {"CUEWAVE_PUBLIC_URL": f"https://localhost:{port}", "CUEWAVE_TRUSTED_PROXIES": "1"}
    with (
        Gunicorn(settings, "--workers", "1", CUEWAVE_DAILY_BACKUPS="true", **shared) as server,
        caddy(tmp_path, port, [server]) as (authority, _),
    ):
        runner = CliRunner(env=environment_for(settings, SSL_CERT_FILE=str(authority), **shared))
        runner.env["CUEWAVE_DAILY_BACKUPS"] = "true"
        wait_until(lambda: "fine     Backups" in runner.invoke(main, ["doctor"]).output)
        result = runner.invoke(main, ["doctor"])
        assert result.exit_code == 0, result.output
        for topic in ("Public address", "HTTPS", "Proxy", "Database"):
            assert f"fine     {topic}" in result.output
        server.kill()
        shutil.rmtree(settings.backups)
        result = runner.invoke(main, ["doctor"])
    assert result.exit_code == 1
    assert "wrong    Public address" in result.output and "wrong    Backups" in result.output
