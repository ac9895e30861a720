"""Each statement is set against what the server really does, or against a study that differs."""

import pytest
from sqlalchemy import select

from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.conduct.studies.lifecycle import close_study, create_study
from cuewave.operations.accounts import new_token
from cuewave.operations.erasure import unlink
from cuewave.operations.restoring import restore
from cuewave.store.backup import back_up
from cuewave.store.sessions import Session, SessionDevice
from cuewave.study.starters import derive, preset_files, preset_names, preset_text
from tests.support.experiments import own_study
from tests.support.outside import field, mailbox, prolific  # noqa: F401
from tests.support.studies import prolific_link
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher

# ruff: noqa: F811

PAGE = "/admin/studies/study/ethics"


def test_every_presets_parts_and_questions_are_listed(app, lab):
    administrator, pages = Researcher(app), {}
    for preset in preset_names():
        create_study(lab, preset, preset_text(preset), preset_files(preset))
        pages[preset] = administrator.read(f"/admin/studies/{preset}/ethics")
        assert "The study is a draft" in pages[preset]
    assert "I had air to breathe." in pages["robot-modified"]
    assert "I had air to breathe." not in pages["robot-standard"]
    assert "robot-trials" in pages["robot-standard"] and "robot-trials" not in pages["gem"]
    assert [name for name in pages if "its script records" in pages[name]] == ["jspsych"]


def test_it_says_that_an_own_experiment_records_and_can_store_values(app, lab):
    own_study(lab, '[parts.task]\ndevices = ["camera"]', launch=False)
    page = Researcher(app).read(PAGE)
    assert "record with the participant's camera" in page and "can keep values there" in page


def test_it_names_each_fact_that_is_kept_of_a_device_before_consent(field):
    named = {
        "browser": "browser's name",
        "system": "operating system",
        "screen_width": "sizes of the screen",
        "screen_height": "sizes of the screen",
        "window_width": "and window",
        "window_height": "and window",
        "pixel_ratio": "pixel ratio",
        "time_zone": "time zone",
        "touch_only": "touch screen",
        "framed": "in a frame",
        "storage": "storage works",
    }
    client = field.launch().app.test_client()
    Visitor(client, prolific_link()).enter()
    with field.lab.db.read() as tx:
        session = tx.scalars(select(Session)).one()
    assert session.consented_at is None
    assert session.device.keys() == named.keys() == SessionDevice.__required_keys__
    assert not client._cookies
    page = Researcher(field.app).read(PAGE)
    assert [words for words in named.values() if words not in page] == []
    assert "before the consent form" in page


@pytest.mark.parametrize("days", [(0,), (0, 3)])
def test_what_goes_to_prolific_follows_the_connection_and_the_waves(field, days):
    researcher = Researcher(field.launch(days).app)
    assert "not connected to its API" in researcher.read(PAGE)
    field.connect()
    page = researcher.read(PAGE)
    assert "each person's bonus" in page and "not connected" not in page
    assert ("the IDs of those who are invited" in page) == (len(days) > 1)


def test_it_follows_the_platforms_and_addresses_until_the_study_is_unlinked(field, mailbox):
    researcher = Researcher(field.launch(more='[recruitment]\nplatforms = ["mturk"]').app)
    page = researcher.read(PAGE)
    assert "Nothing goes to Prolific" in page and "For people from MTurk" in page
    assert "The mail server" not in page and "Nobody has been given a personal link" in page
    field.add_people("id,email\nP-001,someone@example.org")
    page = researcher.read(PAGE)
    assert "1 e-mail address is stored" in page and "The mail server 127.0.0.1" in page
    assert "someone@" not in page and "P-001" not in page
    close_study(field.lab, "study")
    unlink(field.lab, "study")
    page = researcher.read(PAGE)
    assert "Every ID and e-mail address was deleted" in page
    assert "pseudonymous" not in page and "can find them by their ID" not in page


def test_it_lists_who_can_see_this_study_and_nobody_else(field):
    administrator = Researcher(field.app)
    outsider = Researcher(field.launch(name="other").app, "analyst")
    new_token(field.lab, "other script", ["other"])
    field.launch()
    new_token(field.lab, "our script", ["study"])
    page = administrator.read(PAGE)
    assert administrator.email in page and "our script" in page
    assert (outsider.email in page) == (outsider.get("/admin/studies/study").status_code == 200)
    assert "other script" not in page


def test_it_says_how_this_server_is_set_up(field, engine):
    field.launch().configure(public_url="http://lab.example", daily_backups=True)
    page = Researcher(field.app).read(PAGE)
    assert "without encryption" in page and "It has no good one now" in page
    assert ("PostgreSQL" in page, "SQLite" in page) == (engine != "sqlite", engine == "sqlite")
    del field.app
    field.configure(public_url="https://lab.example", daily_backups=False)
    page = Researcher(field.app, "owner").read(PAGE)
    assert "encrypted with HTTPS" in page and "daily backups are turned off" in page
    assert "each day" not in page


def test_it_owns_up_to_a_reason_for_leaving_and_to_the_copy_from_before_a_restore(field, tmp_path):
    withdraw(field.lab, field.launch().enter("P1").token, delete_data=False, reason="Too gloomy")
    back_up(field.lab.db, tmp_path / "backup")
    copy = restore(field.lab, tmp_path / "backup", replace=True).safety_copy
    assert b"Too gloomy" in copy.read_bytes() and copy.parent != field.lab.settings.backups
    page = Researcher(field.app).read(PAGE)
    assert "one that they type is stored" in page and "that each restore sets aside" in page


def test_the_appendix_has_the_words_that_participants_read(app, lab):
    changes = 'based_on = "robot-case-control"\nlanguage = "nl"\nsentences.Woman = "Een vrouw"'
    create_study(lab, "study", derive(changes))
    appendix = Researcher(app).read(PAGE).partition("Appendix")[2]
    read = ("runs in Dutch", "18 jaar of ouder", "hulplijn", "Uw achtergrond", "(Een vrouw / Man")
    assert [words for words in (*read, "dinosaurus") if words not in appendix] == []


def test_it_says_who_gets_a_wave_a_part_or_a_question(app, lab):
    when = 'when = { group = "anxious" }'
    text = preset_text("robot-case-control")
    for line in ("day = 14", "[parts.dass]", 'name = "gender"'):
        text = text.replace(f"\n{line}\n", f"\n{line}\n{when}\n")
    create_study(lab, "study", text)
    page = Researcher(app).read(PAGE)
    for start in ("Day 14 is offered only", "8 questions. Only", "rather not say, asked only"):
        assert f"{start} when the person's group is anxious" in page
