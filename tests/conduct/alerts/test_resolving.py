"""An alert stays in sight until someone records what they did."""

import io
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.alerts.resolving import resolve
from cuewave.errors import NotFound, Refusal
from cuewave.operations.erasure import erase
from cuewave.operations.restoring import restore
from cuewave.store.access import AuditEntry
from cuewave.store.alerts import RaisedAlert
from cuewave.store.backup import back_up
from tests.conduct.alerts.studies import MAILED, answer_form, answer_scale, launch, send
from tests.support.studies import exported, exported_bytes
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

STUDY, WHO = "/admin/studies/study", "5f3c9a7be1d24c0012ab34cd"


def test_an_owner_closes_it_once_and_an_analyst_sees_it_without_the_id(lab, app, client, field):
    launch(lab)
    answer_scale(client, WHO, harm=1)
    owner, analyst = Researcher(app, "owner"), Researcher(app, "analyst")
    overview = analyst.read(f"{STUDY}?data=rehearsal")
    assert overview.index("1 open alert harm") < overview.index("Needs attention")
    assert "1 open alert" in analyst.read("/admin")
    assert WHO not in analyst.read(f"{STUDY}/alerts")
    assert analyst.post(f"{STUDY}/alerts", row=1, note="Nothing").status_code == 403

    page = Page(owner, f"{STUDY}/alerts")
    assert f"on Prolific, where they are {WHO}" in page.text
    assert "Say what you did" in page.press("Record it", note=" ").text
    yes = page.press("Record it", note=f"Wrote to {WHO}", agree=False).filled("Yes")
    assert "already sent" in page.send(yes).send(yes).text
    resolve(lab, "study", 1, f"Wrote to {WHO}")
    rows = exported(lab, "alerts")[["resolved_by", "note"]].values.tolist()
    assert rows == [[owner.email, "Wrote to [ID]"]]
    assert len(field.rows(AuditEntry, detail="alert 1")) == 1
    assert "open alert" not in owner.read(STUDY) + owner.read("/admin")
    assert "harm 1 1 0" in owner.read(f"{STUDY}/methods")


def test_a_second_owner_who_had_the_page_open_adds_to_the_record(lab, app, client):
    launch(lab)
    answer_scale(client, WHO, harm=1)
    second = Researcher(app, "owner")
    page = Page(second, f"{STUDY}/alerts")
    resolve(lab, "study", 1, "Sent a message")
    page.press("Record it", note=f"Rang {WHO}")
    rows = exported(lab, "alerts")[["resolved_by", "note"]].values.tolist()
    assert rows == [[lab.actor, f"Sent a message\n\n{second.email} added: Rang [ID]"]]


def test_it_is_listed_and_closed_only_under_its_own_study(lab, client, field):
    launch(lab)
    answer_scale(client, harm=1)
    field.launch(name="other")
    home = {"CUEWAVE_HOME": str(lab.settings.home), "CUEWAVE_DATABASE_URL": lab.settings.database()}
    listed = CliRunner().invoke(main, ["study", "list"], env=home).output
    assert listed == "other\tlive\tversion 1\nstudy\tlive\tversion 1\t1 open alert\n"
    with pytest.raises(NotFound):
        resolve(lab, "other", 1, "Wrote to them")


def test_an_open_alert_outlasts_a_deletion_and_holds_up_an_erasure(lab, client, field):
    launch(lab)
    visitor = answer_scale(client, tired=2, low=2, harm=2)
    resolve(lab, "study", 2, "Nothing was needed")
    visitor.withdraw(delete_data=True)
    assert [each.name for each in field.rows(RaisedAlert)] == ["harm"]
    with pytest.raises(Refusal, match="1 alert is still open"):
        erase(lab, "study", field.person("P1").subject)
    resolve(lab, "study", 1, "Wrote to them")
    assert field.rows(RaisedAlert) == []
    assert field.rows(AuditEntry, detail="alert 1: Wrote to them")[0].subject is None


def test_a_restore_keeps_alerts_and_names_those_that_it_loses(lab, client, field, tmp_path):
    launch(lab)
    answer_scale(client, "P1", harm=1)
    back_up(lab.db, tmp_path / "backup.sqlite")
    answer_scale(client, "P2", harm=1)
    kept, lost = (field.person(who).subject for who in ("P1", "P2"))
    [said] = restore(lab, tmp_path / "backup.sqlite", replace=True).left_alone
    assert said.endswith(f"still need you: harm of {lost} on day 0.")
    assert exported(lab, "alerts").subject.tolist() == [kept]


def test_the_public_copy_has_neither_alerts_nor_their_recipients(field, mailbox, client):
    launch(field.lab, MAILED)
    answer_form(answer_scale(client, tired=None, harm=1)).finish()
    with ZipFile(io.BytesIO(exported_bytes(field.lab, "psych-ds"))) as copy:
        assert not any("alerts" in name for name in copy.namelist())
        assert b"nurse@" not in copy.read("materials/study.toml")
    owner = Researcher(field.app)
    assert "An e-mail goes to nurse@lab.example" in owner.read(f"{STUDY}/ethics")
    assert "and unknown with more 0 1 0" in owner.read(f"{STUDY}/methods")


def test_the_page_says_what_they_answered_until_they_have_it_deleted(lab, app, client):
    launch(lab)
    visitor, owner = answer_scale(client, WHO, harm=2), Researcher(app, "owner")
    item = "the answer to scale.3 (“Thinking of harm”) is"
    page = owner.read(f"{STUDY}/alerts")
    assert f"Because {item} 1 (“Sometimes”) or more" in page
    assert f"What they gave {item} 2 (“Often”) To reach them" in page
    visitor.withdraw(delete_data=True)
    page = owner.read(f"{STUDY}/alerts")
    assert "Because" in page and "What they gave" not in page and "Often" not in page


def test_a_harmless_first_answer_does_not_explain_an_alert_away(lab, app, client):
    launch(lab)
    visitor = answer_scale(client, WHO)
    send(visitor, visitor.page, [1, 1, 1])
    page = Researcher(app).read(f"{STUDY}/alerts")
    assert "is 0 (“Never”) What raised the alert is not shown here" in page


def test_a_persons_page_has_their_open_alerts_and_nobody_elses(lab, app, client, field):
    launch(lab)
    answer_scale(client, "worried", harm=1)
    answer_scale(client, "well")
    owner = Researcher(app, "owner")
    pages = [
        owner.read(f"{STUDY}/people/{field.person(who).subject}") for who in ("worried", "well")
    ]
    assert ["1 open alert harm" in page for page in pages] == [True, False]
