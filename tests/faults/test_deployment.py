"""The arrangement of docker-compose.yml, as plain processes."""

import os
import re
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml
from flask import Flask

from cuewave.conduct.lab import open_lab
from cuewave.core.resources import STATIC
from cuewave.core.settings import Settings
from cuewave.operations.accounts import add_user
from tests.browser.participant import Participant
from tests.browser.robot_player import control_frames, play_robot
from tests.faults.crowd import crowd_playing
from tests.support.servers import Gunicorn, free_port, running, serve_in_thread, wait_until
from tests.support.studies import exported, live_study, prolific_link

ROOT = Path(__file__).parents[2]
needs_caddy = pytest.mark.skipif(not shutil.which("caddy"), reason="needs caddy")


@contextmanager
def caddy(folder, port, replicas, prefix=None, **names):
    """The shipped Caddyfile, on loopback with a certificate authority of its own."""
    local = "admin off\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1"
    config = (ROOT / "deploy/Caddyfile").read_text().replace("admin off", local)
    if prefix:
        config = (
            config.replace("\treverse_proxy", f"\thandle_path {prefix}/* {{\nreverse_proxy") + "}"
        )
    (folder / "Caddyfile").write_text(config)
    variables = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder)) | {
        "CUEWAVE_DOMAIN": f"localhost:{port}",
        "CUEWAVE_REPLICAS": " ".join(f"127.0.0.1:{replica.port}" for replica in replicas),
    }
    sites = 1 + ("CUEWAVE_EXPERIMENTS_URL" in names)
    command = ["caddy", "run", "--config", folder / "Caddyfile"]
    with running(command, port, env=os.environ | variables | names) as log:
        wait_until(lambda: len([*folder.glob("caddy/certificates/local/*/*.json")]) == sites)
        yield folder / "caddy/pki/authorities/local/root.crt", log


@pytest.mark.long
@needs_caddy
def test_with_two_replicas_behind_caddy_one_can_be_killed_and_the_other_restarted(
    request, tmp_path, monkeypatch
):
    if not request.config.getoption("--postgres"):
        pytest.skip("needs --postgres")
    port = free_port()
    url = f"https://localhost:{port}"
    shared = {
        "CUEWAVE_SECRET_KEY": "s" * 40,
        "CUEWAVE_TRUSTED_PROXIES": "1",
        "CUEWAVE_PUBLIC_URL": url,
    }
    with request.getfixturevalue("postgres").database() as database:
        settings = Settings(home=tmp_path, database_url=database, secret_key="s" * 40)
        with (
            Gunicorn(settings, **shared) as first,
            Gunicorn(settings, **shared) as second,
            caddy(tmp_path, port, [first, second]) as (authority, log),
        ):
            monkeypatch.setenv("SSL_CERT_FILE", str(authority))
            with crowd_playing(open_lab(settings), url):
                first.kill()
                first.start()
                second.stop()
            first.kill()
            trust = ssl.create_default_context(cafile=authority)
            assert (
                httpx.get(url + prolific_link("MARKER"), verify=trust, timeout=60).status_code > 500
            )
            log.seek(0)
            assert b"MARKER" not in log.read()


@pytest.mark.long
@needs_caddy
def test_behind_https_under_a_prefix_everything_keeps_the_public_address(browser, tmp_path):
    port = free_port()
    root = f"https://localhost:{port}/lab/study"
    lab = open_lab(Settings(home=tmp_path))
    live_study(lab)
    add_user(lab, "owner@example.org", "a long password")
    with (
        Gunicorn(lab.settings, CUEWAVE_TRUSTED_PROXIES="1", CUEWAVE_PUBLIC_URL=root) as server,
        caddy(tmp_path, port, [server], "/lab/study"),
        browser.new_context(ignore_https_errors=True) as context,
    ):
        replies = []
        context.on("response", lambda reply: replies.append((reply.url, reply.status)))
        person = Participant(context.new_page(), {"robot": play_robot})
        control_frames(person.page)
        assert person.begin(root + prolific_link()).finish() == "finished"
        page = context.new_page()
        page.goto(f"{root}/admin/studies/study/recruitment")
        page.get_by_label("E-mail").fill("owner@example.org")
        page.get_by_label("Password").fill("a long password")
        page.get_by_role("button", name="Sign in").click()
        assert f"{root}/s/study?day=0&PROLIFIC_PID=" in page.locator("main").inner_text()
        cookies = {
            (each["secure"], each["path"].removesuffix("/admin")) for each in context.cookies()
        }
        assert cookies == {(True, "/lab/study")}
    assert len(exported(lab, "robot-trials")) == 8
    assert [
        (url, status) for url, status in replies if not url.startswith(root) or status >= 400
    ] == []


@needs_caddy
def test_caddy_still_leads_to_the_dashboard_while_saves_would_fail(tmp_path):
    checks = []
    unwell = Flask("unwell", static_folder=STATIC, static_url_path="/static")
    unwell.add_url_rule("/healthz", "health", lambda: ("The disk is full.", 503))
    unwell.add_url_rule("/admin", "dashboard", lambda: "The dashboard")
    unwell.before_request(lambda: checks.append(1))
    port = free_port()
    with (
        serve_in_thread(unwell) as url,
        caddy(tmp_path, port, [urlsplit(url)]) as (authority, _),
    ):
        wait_until(lambda: len(checks) > 1)
        trust = ssl.create_default_context(cafile=authority)
        reply = httpx.get(f"https://localhost:{port}/admin", verify=trust, timeout=60)
    assert reply.text == "The dashboard"


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
@pytest.mark.long
def test_the_compose_file_is_valid_with_generated_secrets_and_refuses_to_run_without(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "run deploy/install-compose" in run("docker-compose", "config").stderr
    assert run(ROOT / "deploy/new-env", "studies.example.org").returncode == 0
    assert run(ROOT / "deploy/new-env", "studies.example.org").returncode == 1
    services = yaml.safe_load(run("docker-compose", "config").stdout)["services"]
    first, second = (services[name]["environment"] for name in ("app1", "app2"))
    assert first == second
    assert re.fullmatch("[0-9a-f]{64}", first["CUEWAVE_SECRET_KEY"])
    assert {name.removeprefix("CUEWAVE_").lower() for name in first} == set(
        Settings.model_fields
    ) - {"home", "prolific_url"}
    assert [name for name, service in services.items() if "ports" in service] == ["caddy"]
    with (tmp_path / ".env").open("a") as settings:
        settings.write("CUEWAVE_BACKUP_FOLDER=/mnt/disk\n")
    assert run("docker-compose", "config").stdout.count("/mnt/disk") == 2
