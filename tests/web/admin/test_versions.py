"""Versions, copies and deleting, as a researcher does them in the dashboard."""

import io
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from cuewave.conduct.invitations.roster import Invitee, add_invitees
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies import lifecycle
from cuewave.conduct.studies.versions import prune_drafts
from cuewave.errors import Refusal
from cuewave.operations import accounts
from cuewave.operations.draft_deletion import delete_draft
from cuewave.operations.study_copies import copy_study, load_zip
from cuewave.store import blobs
from cuewave.store.base import Base
from cuewave.store.people import Participant
from cuewave.store.states import Cohort
from cuewave.study.starters import derive
from tests.conduct.studies.test_copies import page, publish
from tests.dashboard.cast import STUDY
from tests.operations.test_study_copies import downloaded, stored
from tests.support.experiments import PAGE, launch_unpiloted, own_study
from tests.support.studies import filled_in, short_robot
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

FIRST = {"index.html": PAGE, "task.js": b"let n = 10;\n", "old.png": b"\x89PNG\0"}


@pytest.fixture
def edited(lab):
    """Version 2 has another threshold and script, and one picture for another."""
    text = own_study(lab, files=FIRST, launch=False)
    files = {"index.html": PAGE, "task.js": b"let n = <b>20;\n", "new.png": b"\0"}
    files = {f"experiment/{path}": content for path, content in files.items()}
    first = stored(lab, "study")
    lifecycle.push_study(lab, "study", text.replace("below = 0.6", "below = 0.7"), files)
    return first


def test_any_two_versions_are_compared_and_one_is_brought_back_once(app, lab, edited):
    owner = Researcher(app, "owner")
    assert "command line rule accuracy › below; 3 files" in owner.read(f"{STUDY}/versions")
    shown = Page(owner, f"{STUDY}/changes?old=2&new=1")
    for words in ("below 0.7 0.6", "old.png is added", "new.png is removed", "task.js is changed"):
        assert words in shown.text
    assert "-let n = <mark>&lt;b&gt;20</mark>;" in shown.html
    form, stale = shown.filled("Bring it back"), shown.open().filled("Bring it back")
    assert "Version 1 is back, as version 3" in shown.send(form).text
    assert "was not acted on again" in shown.send(form).text
    assert "owner@lab.example Brings back version 1" in shown.text
    assert "Someone has saved version 3" in shown.send(stale).text
    assert stored(lab, "study") == edited
    assert owner.read("/admin/audit").count("which brings back version 1") == 1
    assert "from 1 to 3" in owner.get(f"{STUDY}/changes?new=4").text


def test_a_change_at_the_end_of_a_long_line_is_shown(app, lab):
    long = "Many words. " * 100
    text = own_study(
        lab, f'help = "{long}Call us."', {"index.html": f"{long}red".encode()}, launch=False
    )
    files = {"experiment/index.html": f"{long}blue".encode()}
    lifecycle.push_study(lab, "study", text.replace("Call us", "Mail us"), files)
    html = Researcher(app).get(f"{STUDY}/changes").text
    assert all(f"<mark>{each}</mark>" in html for each in ("Call", "Mail", "red", "blue"))


def test_after_launch_it_is_an_amendment_and_can_not_lower_pay(app, lab):
    text = own_study(lab, launch=False)
    lifecycle.push_study(lab, "study", text := text.replace("base_pay = ", "base_pay = 1"))
    lifecycle.push_study(lab, "study", text.replace("below = 0.6", "below = 0.7"))
    launch_unpiloted(lab)
    shown = Page(Researcher(app), f"{STUDY}/changes?new=1&old=3").press("Propose", reason="Undo")
    assert "can't be brought back" in shown.text
    assert "raised, but not lowered" in shown.text
    shown.open(f"{STUDY}/changes?new=2&old=3").press("Propose", reason="Undo")
    assert "below = 0.7" in stored(lab, "study")[0]
    assert "Undo (brings back version 2)" in shown.press("Make the amendment").text
    assert stored(lab, "study")[0] == text
    assert "4 present, amendment 1" in shown.open(f"{STUDY}/versions").text


def test_a_version_whose_files_were_pruned_keeps_the_present_ones(app, lab, edited):
    files = stored(lab, "study")[1]
    with lab.db.read() as tx:
        study = lifecycle.find_study(tx, "study")
    prune_drafts(lab, study)
    shown = Page(Researcher(app), f"{STUDY}/changes?old=2&new=1")
    assert "is removed" not in shown.text
    assert "the present ones stay" in shown.press("Bring it back").text
    assert stored(lab, "study") == (edited[0], files)


def test_copies_and_zips_keep_their_libraries_versions_without_the_registry(lab, npm):
    publish(npm, "1.0.0")
    own_study(lab, files={"index.html": page("https://unpkg.com/lib")}, launch=False)
    publish(npm, "2.0.0")
    copy_study(lab, "study", "copied")
    load_zip(lab, "loaded", downloaded(lab))
    assert b"browser 1.0.0" in stored(lab, "study")[1].values()
    assert stored(lab, "copied") == stored(lab, "loaded") == stored(lab, "study")


def test_administrators_copy_and_load_and_owners_download(app, lab, client, edited):
    admin, owner, address = (
        Researcher(app),
        Researcher(app, "owner"),
        "/api/studies/study/study.zip",
    )
    token = {"Authorization": f"Bearer {accounts.new_token(lab, 'script')}"}
    assert Researcher(app, "analyst").get(address).status_code == 403
    assert client.get(address, headers=token).status_code == 403
    assert owner.post(f"{STUDY}/copy", new_name="mine").status_code == 403
    upload = (io.BytesIO(owner.get(address).data), "study.zip")
    assert (
        "Created the draft far"
        in Page(admin, "/admin/").press("Load", name="far", file=upload).text
    )
    setup = Page(admin, f"{STUDY}/setup")
    form = setup.filled("Make a copy", new_name="near")
    assert "a copy of study" in setup.send(form).send(form).text
    assert stored(lab, "far") == stored(lab, "near") == stored(lab, "study")
    assert owner.get("/admin/studies/near/setup").status_code == 404
    seen = owner.read("/admin/audit")
    assert (seen.count("copied the study"), seen.count("downloaded the study")) == (1, 1)
    assert "near" not in seen


def rows(lab):
    with lab.db.reading() as connection:
        tables = Base.metadata.tables.items()
        return {name: connection.scalar(select(func.count()).select_from(t)) for name, t in tables}


def test_a_draft_is_deleted_after_asking_with_all_its_rows_and_no_other(app, lab):
    own_study(lab, name="other", launch=False)
    admin = Researcher(app)
    owner, before = Researcher(app, "owner"), rows(lab)
    text = filled_in(derive(short_robot()))
    lifecycle.create_study(lab, "study", text, {"a/shared.html": PAGE, "a/own.js": b"1"})
    accounts.change_studies(lab, owner.email, give=["study"])
    simulate(lab, "study", 2, seed=1)
    setup = Page(owner, f"{STUDY}/setup").press("Delete this draft", agree=False)
    assert "can't be undone" in setup.question
    assert rows(lab)["responses"]
    yes = setup.filled("Yes")
    assert "The draft study is deleted" in setup.send(yes).text
    assert "was not acted on again" in setup.send(yes).text
    blobs.clear_unused(lab.db, lab.clock() + timedelta(days=1))
    changed = {name for name, count in rows(lab).items() if count != before[name]}
    assert changed == {"audit", "sent_forms"}
    assert stored(lab, "other")[1] == {"experiment/index.html": PAGE}
    assert "deleted the draft study (deleted)" in admin.read("/admin/audit")

    lifecycle.create_study(lab, "study", text)
    accounts.change_studies(lab, owner.email, give=["study"])
    assert "deleted" not in owner.read("/admin/audit")
    assert "now another study" in owner.submit(f"{STUDY}/delete", draft=yes["data"]["draft"])


def _add_imported(lab):
    person = {"study_id": 1, "cohort": Cohort.REAL, "subject": "s", "seed": "", "cell": ""}
    with lab.db.write() as tx:
        tx.add(Participant(**person, imported=True, enrolled_at=lab.clock()))


@pytest.mark.parametrize(
    ("prepare", "why"),
    [
        (launch_unpiloted, "has been launched"),
        (_add_imported, "real or imported data"),
        (lambda lab: add_invitees(lab, "study", [Invitee("Ann", None)]), "personal links"),
        (
            lambda lab: own_study(lab, 'recruitment.not_after = ["study"]', name="b", launch=False),
            "b names it",
        ),
    ],
    ids=["launched", "imported", "links", "named"],
)
def test_what_matters_to_real_people_is_never_deleted(lab, prepare, why):
    own_study(lab, launch=False)
    prepare(lab)
    before = rows(lab)
    with pytest.raises(Refusal, match=why):
        delete_draft(lab, "study", 1)
    assert rows(lab) == before
