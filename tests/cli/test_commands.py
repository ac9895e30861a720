import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.core.settings import Settings
from cuewave.operations import sign_ins
from cuewave.operations.accounts import sign_in
from cuewave.operations.one_time_codes import enrol
from tests.support.authenticator import RFC_KEY, app_shows
from tests.support.servers import Gunicorn, environment_for
from tests.support.studies import filled_in, live_study, short_robot


@pytest.fixture
def run(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, **options):
        runner = CliRunner(env=environment_for(settings))
        result = runner.invoke(main, line.split(), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result.output

    return run


def test_a_study_goes_from_preset_to_close(run, tmp_path):
    run("study new pilot --preset robot-standard")
    assert "parts.consent: Paste your consent form" in run("study check pilot", 1)
    run("study launch pilot", 1)
    run("study pull pilot -o draft")
    path = tmp_path / "draft/study.toml"
    as_notepad_saves_it = "\ufeff" + filled_in(path.read_text()).replace("\n", "\r\n")
    path.write_bytes(as_notepad_saves_it.encode())
    assert "would be lost" in run("study pull pilot -o draft", 1)
    assert "version 2" in run("study push pilot draft")
    assert "version 2" in run("study push pilot draft")
    assert "Nothing blocks" in run("study check pilot")
    run("study launch pilot")
    assert "/s/pilot?day=3&PROLIFIC_PID={{%PROLIFIC_PID%}}" in run("study links pilot")
    run("study pause pilot")
    run("study close pilot")
    assert run("study list") == "pilot\tclosed\tversion 2\n"


def test_a_push_from_an_older_pull_does_not_undo_a_later_edit_unless_forced(run, tmp_path):
    run("study new pilot --preset gem")
    for folder in ("mine", "theirs"):
        run(f"study pull pilot -o {folder}")
        with (tmp_path / folder / "study.toml").open("a") as file:
            print(f"# {folder}", file=file)
    run("study push pilot theirs")
    assert "Someone saved version 2" in run("study push pilot mine", 1)
    assert "version 3" in run("study push pilot mine --force")
    run("study pull pilot --version 2 -o old")
    assert (tmp_path / "old/study.toml").read_text().endswith("# theirs\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("study new x --preset robots", "Choose from blank, gem"),
        ("study launch nothing", 'no study called "nothing". cuewave looked in '),
        ("study push study .", "There is no study.toml"),
        ("export study trials -o out.csv", "robot-trials"),
        ("export study sessions --day 5 -o out.csv", "no wave on day 5"),
        ("simulate study --participants 0", "between 1 and"),
        ("user add nobody", "not an e-mail address"),
        ("token revoke nothing", "No working token"),
    ],
)
def test_a_refusal_exits_non_zero_names_its_cause_and_writes_nothing(
    lab, run, tmp_path, line, cause
):
    live_study(lab)
    assert cause in run(line, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_an_export_by_command_has_the_same_bytes_as_by_token(lab, client, run, tmp_path):
    live_study(lab)
    assert "Day 0: 2 finished" in run("simulate study --participants 2 --seed 3")
    headers = {"Authorization": f"Bearer {run('token new laptop').splitlines()[-1]}"}
    assert "16 rows" in run("export study robot-trials --rehearsal -o trials.csv")
    by_http = client.get("/api/studies/study/robot-trials.csv?rehearsal=1", headers=headers)
    assert by_http.data == (tmp_path / "trials.csv").read_bytes()
    assert "add --rehearsal" in run("export study robot-trials -o real.csv")


def test_a_user_signs_in_with_the_generated_or_the_given_password(lab, run):
    generated = run("user add Owner@example.org").splitlines()[-1]
    assert sign_in(lab, "owner@example.org", generated).role == "administrator"
    run("user reset owner@example.org --password-stdin", input="a long password\r\n")
    assert sign_in(lab, "owner@example.org", generated) is None
    assert sign_in(lab, "owner@example.org", "a long password")


def test_accounts_and_tokens_get_the_studies_that_exist_unless_told_which(lab, run):
    for name in ("first", "second"):
        live_study(lab, name=name)
    assert "these studies: first, second." in run("user add ann@lab.example --analyst")
    assert "these studies: second." in run("user add bo@lab.example --owner --study second")
    assert "these studies: first, second." in run("token new R")
    assert "these studies: first." in run("token new S --study first")
    assert 'no study called "frist"' in run("user add cy@lab.example --owner --study frist", 1)
    assert "sees every study" in run("user add cy@lab.example --study first", 1)

    live_study(lab, name="third")
    assert "these studies: second, third." in run("user grant Bo@lab.example third")
    assert "no study" in run("user ungrant ann@lab.example first second")
    assert 'no study called "thrid"' in run("user ungrant bo@lab.example second thrid", 1)
    run("token grant S third")
    run("token ungrant R first")
    assert run("token list") == "R\tsecond\nS\tfirst, third\n"
    assert run("user list").splitlines() == [
        "ann@lab.example\tanalyst\tpassword only\tno study",
        "bo@lab.example\towner\tpassword only\tsecond, third",
    ]


def test_the_only_administrator_stays_and_can_be_let_back_in(lab, run, clock):
    email = "ann@lab.example"
    password = run(f"user add {email} --require-code").splitlines()[-1]
    enrol(lab, sign_in(lab, email, password), RFC_KEY, app_shows(RFC_KEY, clock))
    assert "only administrator" in run(f"user role {email} owner", 1)
    assert "only administrator" in run(f"user remove {email}", 1)

    *advice, password = run(f"user reset {email}").splitlines()
    assert "reset-code" in advice[0]
    assert "sets up new codes" in run(f"user reset-code {email}")
    run(f"user require-code {email} --off")
    user = sign_in(lab, email, password)
    assert not user.needs_code
    sign_ins.begin(lab, user)
    run(f"user sign-out {email}")
    assert sign_ins.listed(lab, user) == []


def test_backup_and_restore_say_what_they_did(lab, run):
    live_study(lab)
    run("backup copy.sqlite")
    assert "--replace" in run("restore copy.sqlite", 1)
    assert "before-restore" in run("restore copy.sqlite --replace")


def test_a_load_test_prints_latency_and_that_everything_arrived(lab, run, server):
    live_study(lab, short_robot())
    output = run(f"simulate study --participants 3 --url {server}")
    assert "33 saves" in output
    assert "p99" in output
    assert "Everything that was acknowledged is stored" in output


def test_a_load_test_fails_if_something_acknowledged_goes_missing(lab, run, server, monkeypatch):
    live_study(lab, short_robot())

    def lose_one(tx, token, persona):
        tx.connection().exec_driver_sql("DELETE FROM responses WHERE seq = 5")

    monkeypatch.setattr("cuewave.conduct.simulation.load_test.store_traits", lose_one)
    assert "1 acknowledged responses" in run(f"simulate study --participants 1 --url {server}", 1)


def test_help_loads_none_of_the_heavy_libraries():
    script = (
        "import sys; from cuewave.cli import main; main(['--help'], standalone_mode=False);"
        "sys.exit(len({'sqlalchemy', 'pandas', 'flask', 'pydantic', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.long
def test_the_demo_prints_one_address_and_a_sign_in_and_shows_a_simulated_cohort(tmp_path):
    elsewhere = {"CUEWAVE_DATABASE_URL": f"sqlite:///{tmp_path}/real.sqlite"}
    with (
        Gunicorn(Settings(home=tmp_path), command="demo", **elsewhere) as demo,
        httpx.Client(base_url=demo.url, follow_redirects=True, timeout=60) as http,
    ):
        printed = demo.log.read_text()
        assert printed.count("http://") == 1
        assert "Play as a participant" in http.get("/").text
        assert 'id="begin"' in http.post("/demo/robot-demo-short").text
        form = http.get("/admin/studies/robot-demo?data=rehearsal")
        token = form.text.partition('name="csrf_token" value="')[2].partition('"')[0]
        email, password = (
            printed.partition(label)[2].split()[0] for label in ("E-mail:", "Password:")
        )
        page = http.post(form.url, data={"csrf_token": token, "email": email, "password": password})
        assert "simulated people" in page.text
        assert (
            len(http.get("/api/studies/gem-demo/participants.csv?rehearsal=1").text.splitlines())
            > 10
        )
    assert not (tmp_path / "real.sqlite").exists()
