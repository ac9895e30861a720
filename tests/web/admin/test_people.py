from tests.dashboard.cast import (
    ALWAYS,
    STUDY,
    arrive,
    begin_robots,
    page_of,
    play,
    play_with_a_break,
    ruled_study,
    subject_of,
)
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher


def test_one_look_up_gives_status_trials_duration_and_amount_owed(app, lab, client):
    ruled_study(lab)
    finisher = play(client, "A1DONE")
    begin_robots(client, "A2QUIT")
    owner, owed = Researcher(app), exported(lab, "payments").amount.sum()

    page = owner.submit(f"{STUDY}/find", who=" a1done\n")
    assert f"Waves finished 1 of 2 Owed ${owed:.2f} Paid $0.00" in page
    assert f"after {exported(lab, 'sessions').minutes.max():.0f} minute" in page
    assert f"Completion code {finisher.code}" in page
    assert "with 8 task trials" in page

    page = owner.submit(f"{STUDY}/find", who="A2QUIT@email.prolific.com")
    assert "Day 0 under way Not finished." in page
    assert "with 3 task trials. Nothing is owed for it." in page
    assert "Completion code" not in page

    assert "Nobody with that ID has begun" in owner.submit(f"{STUDY}/find", who="A3NEVER")


def test_an_analyst_finds_people_by_subject_code_only(app, lab, client):
    ruled_study(lab)
    finisher, analyst = play(client, "A1DONE"), Researcher(app, "analyst")
    found = analyst.get(f"{STUDY}/people?subject={subject_of(lab, 'A1DONE').upper()}")
    assert found.location == page_of(lab, "A1DONE")
    assert finisher.code not in analyst.read(found.location)
    assert "No participant has that" in analyst.read(f"{STUDY}/people?subject=A1DONE")


def test_verdicts_show_their_value_and_threshold(app, lab, client):
    ruled_study(lab)
    play(client, "P1", go=ALWAYS)
    play_with_a_break(client, "P2")
    owner = Researcher(app)
    assert "eager robot.go_rate_win failed 1 above 0.9 exclude" in owner.read(page_of(lab, "P1"))
    page = owner.read(page_of(lab, "P2"))
    assert "left out of analyses" in page
    assert "Interruptions resumed 1" in page
    assert "after 40.0 minutes away" in page


def test_an_override_needs_a_reason_and_lets_the_person_back(app, lab, client, clock):
    ruled_study(lab)
    play(client, "P1", go=ALWAYS)
    owner = Researcher(app)
    assert "Give a reason" in owner.submit(page_of(lab, "P1"), action="include", reason=" ")
    owner.post(page_of(lab, "P1"), action="include", reason="Sticky key")
    assert "Override include: Sticky key" in owner.read(page_of(lab, "P1"))
    assert exported(lab, "participants").excluded.tolist() == [0]
    clock.advance(days=6)
    assert arrive(client, "P1", day=3).outcome == "too-late"
    owner.post(page_of(lab, "P1"), action="extend", wave=2, hours=1, reason="Was ill")
    assert arrive(client, "P1", day=3).outcome == "admitted"


def test_pay_can_be_added_and_the_person_withdrawn(app, lab, client):
    ruled_study(lab)
    play(client, "P1")
    owner, page = Researcher(app), page_of(lab, "P1")
    owed = exported(lab, "payments").amount.sum()
    owner.post(page, action="add-pay", wave=1, amount="1.25", reason="Our page froze")
    owner.post(page, action="withdraw", delete="on", reason="By e-mail")
    assert f"Owed ${owed + 1.25:.2f}" in owner.read(page)
    assert exported(lab, "robot-trials").empty


def test_the_list_is_paged(app, lab, client, monkeypatch):
    monkeypatch.setattr("cuewave.dashboard.people.PAGE_SIZE", 2)
    ruled_study(lab)
    for number in range(3):
        arrive(client, f"P{number}")
    last = Researcher(app).read(f"{STUDY}/people?page=2")
    assert "Page 2 of 2" in last
    assert [subject_of(lab, f"P{number}") in last for number in range(3)] == [True, False, False]


def test_a_person_of_another_study_is_not_found(app, lab, client):
    ruled_study(lab)
    arrive(client, "P1")
    owner = Researcher(app)
    owner.post("/admin/studies", name="other", preset="robot-modified")
    assert owner.get(f"/admin/studies/other/people/{subject_of(lab, 'P1')}").status_code == 404


def test_a_request_for_deletion_that_is_not_surely_theirs_waits_for_an_owner(
    app, lab, client, clock
):
    live_study(lab, short_robot(days=(0, 3)))
    Visitor(client, prolific_link("A1GONE")).finish()
    clock.advance(days=3)
    Visitor(client, prolific_link("A1GONE", 3)).enter().withdraw(delete_data=True)
    owner, page = Researcher(app), page_of(lab, "A1GONE")
    assert "1 person has asked you to delete" in owner.read(STUDY)
    assert "Delete their answers, as asked" in owner.read(page)
    owner.post(page, action="withdraw", delete="", reason="They confirmed it")
    assert "asked you to delete" not in owner.read(STUDY)
    assert "their answers are deleted" in owner.read(page)
