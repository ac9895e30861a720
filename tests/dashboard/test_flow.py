from cuewave.conduct.studies.lifecycle import close_study, pause_study
from tests.dashboard.cast import (
    ALWAYS,
    STUDY,
    arrive,
    begin_robots,
    only_to_win,
    page_of,
    play,
    play_with_a_break,
    ruled_study,
)
from tests.web.admin.researcher import Researcher


def test_every_person_is_counted_once_where_they_stopped(app, lab, client):
    ruled_study(lab)
    owner = Researcher(app)
    for pid in ("kept", "voided", "by-hand"):
        play(client, pid)
    play(client, "both", go=ALWAYS)
    play(client, "eager", go=only_to_win)
    play(client, "pardoned", go=ALWAYS)
    play(client, "deleted").withdraw(delete_data=True)
    play(client, "eager-and-deleted", go=only_to_win).withdraw(delete_data=True)
    play_with_a_break(client, "away")
    begin_robots(client, "stopped")
    arrive(client, "looked")
    owner.post(page_of(lab, "voided"), action="void", wave=1, reason="Our fault")
    owner.post(page_of(lab, "by-hand"), action="exclude", reason="Told us so")
    owner.post(page_of(lab, "pardoned"), action="include", reason="Sticky key")

    overview, methods = owner.read(STUDY), owner.read(f"{STUDY}/methods")
    assert (
        "2 included, 25.0% of finishers Arrived 11 Consented 10 Finished 8 Included 2" in overview
    )
    assert (
        "Arrived 11 Consented 10 Finished day 0 8 Excluded 4 Session dropped 1 Answers deleted 1 "
        "Included 2 In all, 2 withdrew, and 2 of them had their answers deleted."
    ) in methods
    for page in (overview, methods):
        assert "4 people Rule Effect Failed By it alone" in page
        assert (
            "eager Pressed on every win trial: robot.go_rate_win is above 0.9 exclude 2 1" in page
        )
        assert (
            "rash Pressed on every lose trial: robot.go_rate_lose is above 0.9 exclude 1 0" in page
        )
        assert "researcher Excluded by you exclude 1 1" in page
        assert "unknown Reason deleted on request exclude 1 1" in page
        assert "away Took a long break: robot.longest_gap is above 30 drop session 1 –" in page
        assert "Overlap eager + rash 1 1 person who failed a rule was included by an" in page

    shown = {"all": 11, "included": 2, "excluded": 4, "flagged": 1, "unfinished": 3, "withdrawn": 2}
    for show, count in shown.items():
        assert f"Asked for deletion {count} pe" in owner.read(f"{STUDY}/people?show={show}"), show


def test_retention_and_windows_follow_the_clock(app, lab, client, clock):
    ruled_study(lab, days=(0, 3, 14))
    owner = Researcher(app)
    for pid in ("returns", "lost", "extended"):
        play(client, pid)
    play(client, "excluded", go=ALWAYS)
    play(client, "leaves").withdraw()
    assert "Day 3 0 3 Day 14 0 0" in owner.read(STUDY)

    clock.advance(days=3, hours=1)
    play(client, "returns", day=3)
    play(client, "newcomer")
    page = owner.read(STUDY)
    assert "25.0% retained, of 4 due" in page
    assert "Day 14 – nobody is due yet" in page
    assert "Day 3 2 1 Day 14 0 0" in page
    assert "1 of 4 (25.0%) 2 can still come" in owner.read(f"{STUDY}/methods")

    clock.advance(days=4, hours=1)
    owner.post(page_of(lab, "extended"), action="extend", wave=2, hours=5, reason="Ill")
    page = owner.read(STUDY)
    assert "20.0% retained, of 5 due" in page
    assert "Day 3 2 0 Day 14 0 3" in page

    close_study(lab, "study")
    assert "Day 3 0 0 Day 14 0 0" in owner.read(STUDY)


def test_clicks_that_were_turned_away_are_counted_apart(app, lab, client):
    ruled_study(lab)
    arrive(client, "stranger", day=3)
    pause_study(lab, "study")
    arrive(client, "late")
    arrive(client, "late")
    page = Researcher(app).read(STUDY)
    assert "Clicks turned away: not invited 1, paused 2." in page
    assert "Day 0 0 included Arrived 0" in page
