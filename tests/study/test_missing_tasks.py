"""A study whose task has been uninstalled."""

import io
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from sqlalchemy import update

from cuewave.cli import main
from cuewave.conduct.lab import open_lab
from cuewave.conduct.payments import batches
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.errors import Refusal, TaskMissing
from cuewave.exports.catalogue import all_tables
from cuewave.exports.importing import import_published
from cuewave.operations.erasure import erase
from cuewave.store.jobs import JobFailure
from cuewave.store.studies import Study
from cuewave.study.starters import demo_text
from tests.support.fieldwork import APPROVALS, tiny_study
from tests.support.studies import exported, exported_bytes, live_study, prolific_link
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher, words

pytest_plugins = ["tests.support.outside", "tests.support.tasks"]

SAYS_SO = 'This study needs the task "robot", which is not installed.'


@pytest.fixture
def restart(field, reinstall):
    """Starts cuewave again without these tasks."""
    opened = []

    def restart(*without):
        reinstall(without=without)
        field.lab = open_lab(field.lab.settings, field.clock)
        opened.append(field.lab)
        vars(field).pop("app", None)
        return field.lab

    yield restart
    for lab in opened:
        lab.db.engine.dispose()


def forget_descriptions(lab):
    """As in a database of the first release."""
    with lab.db.write() as tx:
        tx.execute(update(Study).values(part_descriptions=None))


def everything(lab, tables):
    files = {name: exported_bytes(lab, name, rehearsal=True) for name in (*tables, "codebook")}
    with ZipFile(io.BytesIO(exported_bytes(lab, "psych-ds", rehearsal=True))) as archive:
        return files | {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("task", ["robot", "gem"])
@pytest.mark.parametrize("upgraded", [False, True])
def test_every_export_is_the_same_to_the_byte(field, restart, task, upgraded):
    create_study(field.lab, "study", demo_text(f"{task}-demo-short"))
    simulate(field.lab, "study", 2, 1)
    tables = list(all_tables())
    before = everything(field.lab, tables)
    assert before[f"{task}-trials"].count(b"\n") > 30
    assert f"{task}_accuracy".encode() in before["sessions"]
    if upgraded:
        forget_descriptions(field.lab)
        restart()
    assert everything(restart(task), tables) == before


@pytest.mark.parametrize("task", ["robot", "gem"])
def test_a_task_that_was_never_described_exports_as_stored(field, restart, task):
    create_study(field.lab, "study", demo_text(f"{task}-demo-short"))
    simulate(field.lab, "study", 2, 1)
    tables = (f"{task}-trials", "sessions")
    before = [exported(field.lab, table, rehearsal=True) for table in tables]
    forget_descriptions(field.lab)
    lab = restart(task)
    for table, frame in zip(tables, before, strict=True):
        frame = frame.dropna(axis=1, how="all")
        assert exported(lab, table, rehearsal=True)[frame.columns].equals(frame)
    # Nothing says which of its text is ours, so none of it is public.
    public = everything(lab, ())[f"data/study-study_description-{task}trials_data.csv"]
    assert b"accuracy" in public and b"no-go" not in public


def test_the_dashboard_says_so_and_every_page_and_download_opens(field, restart):
    field.launch().finish("P1")
    subject = field.person("P1").subject
    restart("robot")
    owner, study = Researcher(field.app), "/admin/studies/study"
    assert "Task missing" in owner.read("/admin/")
    assert SAYS_SO in owner.read(study)
    for page in ("setup", "figures", "methods", "people", "recruitment", "payments", "wording"):
        owner.read(f"{study}/{page}")
    assert "Share of" in owner.read(f"{study}/people/{subject}")
    assert "robot-trials" in owner.read(f"{study}/exports")
    assert owner.get("/api/studies/study/robot-trials.csv").data.count(b"\n") == 5


def test_commands_say_so_and_a_backup_is_made(field, restart, monkeypatch, tmp_path):
    field.launch().finish("P1")
    lab = restart("robot")
    monkeypatch.setattr("cuewave.conduct.lab.open_lab", lambda: lab)
    checked = CliRunner().invoke(main, ["study", "check", "study"])
    assert checked.exit_code == 1 and SAYS_SO in checked.output
    monkeypatch.setenv("CUEWAVE_HOME", str(lab.settings.home))
    backed_up = CliRunner().invoke(main, ["backup", str(tmp_path / "copy.sqlite")])
    assert backed_up.exit_code == 0, backed_up.output
    with pytest.raises(TaskMissing):
        simulate(lab, "study", 1, 1)
    with pytest.raises(TaskMissing):
        import_published(lab, "study", [b""])
    with pytest.raises(Refusal, match="a part needs a `type`"):
        create_study(lab, "new", tiny_study())


def test_participants_are_asked_to_come_back_and_lose_nothing(field, restart):
    field.launch()
    live_study(field.lab, 'based_on = "gem-demo-short"', "other")
    visitor = field.visitor("PROLIFIC_PID=P1&SESSION_ID=s1").enter()
    answers = [visitor.answer(trial) for trial in visitor.reach("robot")]
    restart("robot")
    client = field.app.test_client()
    page = client.get(prolific_link("P2"))
    assert page.status_code == 503 and "not available just now" in words(page.text)
    assert "install" not in page.text
    # The runner keeps what it could not save, and tries again, unless it is refused with a 4xx.
    saved = client.post("/play/save", json=visitor.credentials | {"responses": answers})
    assert saved.status_code == 503
    assert Visitor(client, prolific_link("P3", study="other")).finish().outcome == "finished"

    restart()
    visitor.client = field.app.test_client()
    visitor.save(answers)
    assert visitor.finish().outcome == "finished"
    assert len(exported(field.lab, "robot-trials")) == 4


def test_the_scheduler_invites_and_finishes_nobody_until_it_is_back(field, restart):
    field.launch().publish().finish("P1")
    field.play(field.enter("P2"), to_the_end=False)
    restart("robot")
    field.tick(days=3, minutes=1)
    assert field.rows(JobFailure) == [] and field.messaged() == [] and field.ledger("P2") == []
    assert {study["status"] for study in field.prolific.studies.values()} == {"PAUSED"}
    restart()
    field.tick(minutes=1)
    assert "P1" in field.messaged() and ("bonus", 150, "owed") in field.standing("P2")


def test_its_people_can_be_paid_and_erased(field, restart):
    field.launch().finish("P1")
    restart("robot")
    assert (field.payment_file(APPROVALS), field.payment_file()) == ("P1", "P1,1.50")
    for batch in (1, 2):
        batches.mark_paid(field.lab, "study", batch)
    erase(field.lab, "study", field.person("P1").subject)
    assert exported(field.lab, "robot-trials").empty


def test_a_bonus_that_only_the_task_could_work_out_is_held_at_its_most(field, restart):
    admission = field.launch().enter("P1")
    field.play(admission, right=2, to_the_end=False)
    withdraw(restart("robot"), admission.token, delete_data=False)
    [bonus] = [row for row in field.ledger("P1") if row.kind == "bonus"]
    assert (bonus.amount, bonus.state) == (150, "held") and "not there to say" in bonus.note


def test_a_refused_rehearsal_leaves_the_last_one_whole(field, restart):
    field.launch()
    simulate(field.lab, "study", 1, 1)
    lab = restart("robot")
    with pytest.raises(TaskMissing):
        simulate(lab, "study", 1, 1)
    with lab.db.read() as tx:
        assert tx.query(Study).one().rehearsal_key is None
