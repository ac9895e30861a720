import io
import zipfile

import httpx
import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.exports import export
from cuewave.operations import accounts
from tests.dashboard.cast import ALWAYS, STUDY, play, ruled_study
from tests.support.servers import Gunicorn, environment_for, wait_until
from tests.web.admin.researcher import Researcher

API = "/api/studies/study"


@pytest.fixture
def script(app, lab, client):
    """A client with a token, and a study for it to download."""
    ruled_study(lab)
    play(client, "P1")
    play(client, "P2", go=ALWAYS)
    script = app.test_client()
    script.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {accounts.new_token(lab, 'script')}"
    return script


@pytest.fixture
def command(settings):
    def run(*arguments):
        arguments = ["export", "study", *map(str, arguments)]
        return CliRunner().invoke(main, arguments, env=environment_for(settings))

    return run


def test_page_token_and_command_give_the_same_bytes(app, script, command, tmp_path):
    analyst, file = Researcher(app, "analyst"), tmp_path / "table.csv"
    for table in ("robot-trials", "participants", "sessions", "codebook"):
        for query, options in (("", ()), ("?day=0&included=1", ("--day", 0, "--included"))):
            link = f"{API}/{table}.csv{query}"
            assert link.replace("&", "&amp;") in analyst.get(f"{STUDY}/exports{query}").text
            assert command(table, "-o", file, *options).exit_code == 0
            assert file.read_bytes().count(b"\n") > 1
            assert analyst.get(link).data == script.get(link).data == file.read_bytes()


@pytest.mark.long
def test_under_gunicorn_long_work_is_done_apart_with_the_same_result(app, settings, script):
    link, owner = f"{API}/robot-trials.csv", Researcher(app)
    cookies = {"cuewave": owner.client.get_cookie("cuewave").value}
    with (
        Gunicorn(settings, "--workers", "1") as server,
        httpx.Client(base_url=server.url, cookies=cookies, trust_env=False, timeout=120) as web,
    ):
        assert web.get(link).content == script.get(link).data
        assert "no wave on day 2" in web.get(f"{link}?day=2").text
        web.post(f"{STUDY}/rehearse", data={"csrf_token": owner.csrf_token, "people": 1})
        wait_until(lambda: "is over" in web.get(f"{STUDY}/rehearsal-progress").text)
        with zipfile.ZipFile(io.BytesIO(web.get(f"{API}/psych-ds.zip?rehearsal=1").content)) as got:
            assert b"simulated" in got.read("data/study-study_description-participants_data.csv")
    assert f"{owner.email} exported psych-ds" in owner.read("/admin/audit")


def test_a_download_states_its_length_and_is_named_for_its_filters(script):
    reply = script.get(f"{API}/robot-trials.csv?day=0&included=1")
    assert reply.content_length == len(reply.data)
    assert reply.headers["Content-Disposition"].endswith(
        "study-day-0-included-only-robot-trials.csv"
    )


def test_payments_are_for_signed_in_owners_alone(app, script):
    assert script.get(f"{API}/payments.csv").status_code == 403
    assert Researcher(app, "analyst").get(f"{API}/payments.csv").status_code == 403
    assert ",P1," in Researcher(app).get(f"{API}/payments.csv").text


def test_a_mistake_is_refused_rather_than_given_the_wrong_rows(script):
    for query in ("days=3", "day=three", "day=2", "day=0&day=3", "included=maybe"):
        assert script.get(f"{API}/sessions.csv?{query}").status_code == 400, query
    assert "Choose from participants" in script.get(f"{API}/trials.csv").text
    assert script.get("/api/studies/other/sessions.csv").status_code == 404


def test_a_wrong_token_is_refused(script):
    reply = script.get(f"{API}/sessions.csv", headers={"Authorization": "Bearer cw_wrong"})
    assert (reply.status_code, reply.headers["WWW-Authenticate"].strip()) == (401, "Bearer")


def test_an_export_that_fails_midway_leaves_no_part_of_a_file(
    app, script, command, tmp_path, monkeypatch
):
    write = export.csv_bytes

    def fail_after_the_header(rows):
        if rows[0][0] != "subject":
            raise OSError("No space left on device")
        return write(rows)

    monkeypatch.setattr(export, "csv_bytes", fail_after_the_header)
    app.testing = False
    reply = script.get(f"{API}/robot-trials.csv")
    assert (reply.status_code, "subject" in reply.text) == (500, False)
    (file := tmp_path / "out" / "trials.csv").parent.mkdir()
    file.write_text("yesterday's")
    assert command("robot-trials", "-o", file).exit_code != 0
    assert [each.read_text() for each in file.parent.iterdir()] == ["yesterday's"]


@pytest.mark.long
def test_the_report_is_offered_and_downloads_as_a_file(app, lab):
    ruled_study(lab, rounds=6)
    owner = Researcher(app)
    assert "no robot trials" in owner.get(f"{API}/robot-report.html").text
    owner.post(f"{STUDY}/rehearse", people=4)
    link = f"{API}/robot-report.html?rehearsal=1"
    assert link in owner.get(f"{STUDY}/exports").text
    reply = owner.get(link)
    assert reply.headers["Content-Disposition"].startswith("attachment")
    assert "<svg" in reply.text
    assert "exported the robot report" in owner.read("/admin/audit")


def test_a_download_that_fails_gives_a_browser_a_way_back_and_a_script_text(app, lab, client):
    ruled_study(lab)
    address, exports = "/api/studies/study/sessions.csv?day=x", "/admin/studies/study/exports"
    link = {"Referer": f"http://localhost{exports}", "Accept": "text/html"}
    reply = Researcher(app).get(address, headers=link)
    assert (reply.status_code, reply.mimetype) == (400, "text/html")
    assert "day takes a wave" in reply.text
    assert f'href="{exports}">Go back' in reply.text
    assert f'href="/admin/sign-in?next={exports}">Sign in' in client.get(address, headers=link).text
    token = {"Authorization": f"Bearer {accounts.new_token(lab, 'another script')}"}
    assert client.get(address, headers=link | token).mimetype == "text/plain"
