"""The study file's editor and the wording page lose nobody's work."""

import io
import zipfile

import pytest

from cuewave.conduct.studies.lifecycle import find_study, study_files, study_text
from tests.dashboard.cast import STUDY
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher


@pytest.fixture
def owner(app):
    owner = Researcher(app)
    owner.post("/admin/studies", name="study", preset="jspsych")
    return owner


def stored(lab, read=study_text):
    with lab.db.read() as tx:
        return read(tx, find_study(tx, "study"))


def save_wording(owner, **typed):
    assert "Saved" in Page(owner, f"{STUDY}/wording").press("Save", **typed).text


def test_a_save_that_would_undo_later_work_shows_it_and_waits(lab, owner):
    editor, mine = Page(owner, f"{STUDY}/file"), stored(lab) + "# mine\n"
    save_wording(owner, title="Later title")
    for _ in range(2):
        editor.press("Save", text=mine)
        assert '+title = "Later title"' in editor.text
        assert "# mine" in editor.text
        assert "Later title" in stored(lab)
    editor.press("Replace those changes", text=mine)
    assert stored(lab) == mine


def test_an_old_page_whose_text_holds_the_later_work_can_be_saved(lab, owner):
    editor, first = Page(owner, f"{STUDY}/file"), "# first\n" + stored(lab)
    filled = editor.filled("Save", text=first)
    editor.send(filled)
    filled["data"]["text"] += "# second\n"
    editor.send(filled)
    assert stored(lab) == first + "# second\n"


def test_an_old_wording_page_saves_what_was_changed_on_it_and_no_more(lab, owner):
    save_wording(owner, title="First title")
    old = Page(owner, f"{STUDY}/wording")
    save_wording(owner, title="Later title")
    old.press("Save", title="First title", description="Mine")
    assert "is kept" in old.text
    assert "Later title" in stored(lab)
    assert '"Mine"' in stored(lab)


def test_two_changes_to_the_same_wording_wait_for_a_choice(lab, owner):
    old = Page(owner, f"{STUDY}/wording")
    save_wording(owner, title="Later title")
    assert 'value="My title"' in old.press("Save", title="My title").html
    assert "Later title" in stored(lab)
    old.press("Replace those changes", title="My title")
    assert "My title" in stored(lab)


def chosen_zip(lab):
    upload = io.BytesIO()
    with zipfile.ZipFile(upload, "w") as archive:
        archive.writestr("index.html", stored(lab, study_files)["experiment/index.html"])
        archive.writestr("new.txt", "new")
    upload.seek(0)
    return {"zip:experiment": (upload, "mine.zip")}


@pytest.mark.parametrize("button", ["Save", "Upload"])
def test_either_button_stores_the_edits_and_the_zip(lab, owner, button):
    mine = stored(lab) + "# mine\n"
    page = Page(owner, f"{STUDY}/file").press(button, text=mine, **chosen_zip(lab))
    assert "experiment now holds 2 files." in page.text
    assert stored(lab) == mine
    assert stored(lab, study_files)["experiment/new.txt"] == b"new"


def test_a_refused_save_keeps_the_edits_and_says_that_the_zip_is_not_stored(lab, owner):
    page = Page(owner, f"{STUDY}/file").press("Upload", text="my slip", **chosen_zip(lab))
    assert "\nmy slip</textarea>" in page.html
    assert "choose it again" in page.text
