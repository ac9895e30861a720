import pytest

from cuewave.conduct.studies.lifecycle import (
    close_study,
    create_study,
    find_study,
    launch_study,
    pause_study,
    push_study,
    study_text,
)
from cuewave.errors import Refusal
from cuewave.study.starters import preset_text
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor


def edit(lab, old, new, **options):
    with lab.db.read() as tx:
        text = study_text(tx, find_study(tx, "study"))
    assert old in text
    return push_study(lab, "study", text.replace(old, new), **options)


def test_an_unedited_preset_does_not_launch(lab, client):
    create_study(lab, "study", preset_text("robot-modified"))
    with pytest.raises(Refusal, match="Paste your consent form"):
        launch_study(lab, "study")
    assert Visitor(client, prolific_link()).enter().outcome == "not-running"


@pytest.mark.parametrize("name", ["study", "My study", "../x", ""])
def test_a_taken_or_unfit_name_is_refused(lab, name):
    live_study(lab)
    with pytest.raises(Refusal, match=r"already|lower-case"):
        create_study(lab, name, preset_text("robot-modified"))


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("rounds = 2", "rounds = 3", "parts.robot.rounds"),
        ("bonus = 1.50", "bonus = 2", "parts.robot.bonus"),
    ],
)
def test_launching_freezes_the_design(lab, old, new, place):
    live_study(lab)
    with pytest.raises(Refusal, match=f"{place}: this is part of the design"):
        edit(lab, old, new)


def test_a_correction_makes_a_version_that_each_session_records_with_its_consent(lab, client):
    live_study(lab)
    under_way = Visitor(client, prolific_link("P1")).enter()
    assert edit(lab, "This is a demonstration", "This is a test") == 2
    assert edit(lab, "# capacity = 110", "capacity = 110") == 3
    newcomer = Visitor(client, prolific_link("P2")).enter()
    assert "demonstration" in under_way.next()[0]["show"]["text"]
    assert "a test" in newcomer.next()[0]["show"]["text"]
    under_way.finish(), newcomer.finish()
    sessions = exported(lab, "sessions")
    assert sorted(sessions["version"]) == [1, 3]
    assert sessions["consent_version"].nunique() == 2
    assert sessions["consented_at"].notna().all()


def test_an_edit_of_an_older_version_does_not_overwrite_a_newer_one(lab):
    live_study(lab)
    edit(lab, "demonstration", "test", based_on=1)
    with pytest.raises(Refusal, match="Someone saved version 2"):
        edit(lab, "The test lab", "Another lab", based_on=1)


def test_a_pause_stops_newcomers_and_a_close_stops_follow_ups_too(lab, client, clock):
    live_study(lab, short_robot(days=(0, 3)))
    for pid in ("P1", "P2"):
        Visitor(client, prolific_link(pid)).finish()
    clock.advance(days=3)
    pause_study(lab, "study")
    assert Visitor(client, prolific_link("P3")).enter().outcome == "paused"
    returned = Visitor(client, prolific_link("P1", 3)).enter()
    close_study(lab, "study")
    assert Visitor(client, prolific_link("P2", 3)).enter().outcome == "not-running"
    assert returned.finish().outcome == "finished"
