from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from cuewave.conduct.simulation.people import DESKTOP
from cuewave.store.schema import metadata
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor


def row_counts(lab):
    with lab.db.read() as tx:
        count = select(func.count())
        return {table.name: tx.scalar(count.select_from(table)) for table in metadata.sorted_tables}


def test_opening_a_link_changes_nothing_and_looks_the_same_for_a_known_id(lab, client):
    live_study(lab)
    Visitor(client, prolific_link("KNOWN")).finish()
    before = row_counts(lab)
    known, stranger = (client.get(prolific_link(pid)) for pid in ("KNOWN", "OTHER"))
    client.head(prolific_link("OTHER"))
    assert known.text.replace("KNOWN", "OTHER") == stranger.text
    assert "Set-Cookie" not in known.headers
    assert row_counts(lab) == before


def test_the_same_link_resumes_at_the_first_unanswered_trial_of_the_same_schedule(lab, client):
    live_study(lab)
    first = Visitor(client, prolific_link()).enter()
    trials = first.reach("robot")
    first.save([first.answer(trial) for trial in trials[:3]])
    assert Visitor(client, prolific_link()).enter().next() == trials[3:]


def test_a_platform_id_alone_opens_nobodys_session(lab, client):
    live_study(lab)
    owner = Visitor(client, prolific_link()).enter()
    for submission in ("guessed", ""):
        other = Visitor(client, prolific_link(SESSION_ID=submission)).finish()
        assert (other.outcome, other.token, other.code) == ("other-link", None, None)
    assert owner.finish().outcome == "finished"
    assert Visitor(client, prolific_link(SESSION_ID="guessed")).finish().code is None


def test_the_token_resumes_a_session_whose_link_had_no_submission_id(lab, client):
    live_study(lab)
    link = prolific_link(SESSION_ID="")
    token = Visitor(client, link).enter().token
    assert Visitor(client, link).enter().outcome == "other-link"
    assert Visitor(client, link).enter(token).token == token


def test_day_0_can_be_resumed_for_48_hours(lab, client, clock):
    live_study(lab)
    for pid in ("P1", "P2"):
        Visitor(client, prolific_link(pid)).enter()
    clock.advance(hours=47.5)
    assert Visitor(client, prolific_link("P1")).finish().outcome == "finished"
    clock.advance(hours=1)
    late = Visitor(client, prolific_link("P2")).finish()
    assert (late.outcome, late.code) == ("expired", None)


def test_clicks_that_arrive_together_enrol_one_person_once(lab, app):
    live_study(lab)
    with ThreadPoolExecutor(8) as pool:
        visitors = [Visitor(app.test_client(), prolific_link()) for _ in range(8)]
        list(pool.map(Visitor.enter, visitors))
    assert len({visitor.token for visitor in visitors}) == 1
    assert sorted(visitor.tab for visitor in visitors) == list(range(1, 9))
    assert len(exported(lab, "sessions")) == 1


@pytest.mark.parametrize(
    ("device", "agent"),
    [
        ({"touch_only": True}, ""),
        ({"screen_width": 700}, ""),
        ({}, "Mozilla/5.0 (iPad; CPU OS 17)"),
    ],
)
def test_an_unsuitable_device_enrols_nobody_and_the_link_still_works(lab, client, device, agent):
    live_study(lab)
    phone = Visitor(client, prolific_link(), device=DESKTOP | device, headers={"User-Agent": agent})
    assert phone.enter().outcome == "unsuitable"
    assert exported(lab, "participants").empty
    assert Visitor(client, prolific_link()).finish().code not in (None, phone.code)


def test_declining_consent_ends_the_session_unpaid_and_can_be_taken_back(lab, client):
    live_study(lab)
    person = Visitor(client, prolific_link()).enter()
    refusal = person.answer(person.next()[0])
    refusal["data"]["agreed"] = False
    person.save([refusal])
    assert person.finish().outcome == "declined"
    assert exported(lab, "payments").empty
    assert Visitor(client, prolific_link()).finish().outcome == "finished"
    assert list(exported(lab, "sessions")["status"]) == ["declined", "finished"]


def test_a_wave_that_is_not_open_says_when_it_opens_or_closed(lab, client, clock):
    live_study(lab, short_robot(days=(0, 3)))
    Visitor(client, prolific_link()).finish()
    early = Visitor(client, prolific_link(day=3)).enter()
    assert (early.outcome, early.find('datetime="(.{16})')) == (
        "too-early",
        f"2026-03-05T{clock.now:%H:%M}",
    )
    clock.advance(days=5)
    late = Visitor(client, prolific_link(day=3)).enter()
    assert (late.outcome, late.find('datetime="(.{16})')) == (
        "too-late",
        f"2026-03-07T{clock.now:%H:%M}",
    )


def test_a_person_meets_new_symbols_in_every_wave_and_questionnaires_in_their_own_order(
    lab, client, clock
):
    shuffled = short_robot(days=(0, 3, 14, 28), before=[["sample-worry", "sample-zest"]])
    live_study(lab, shuffled)
    start = clock.now
    for day in (0, 3, 14, 28):
        clock.now = start
        clock.advance(days=day, hours=bool(day))
        assert Visitor(client, prolific_link(day=day)).finish().outcome == "finished"
    assert exported(lab, "robot-trials").groupby("session")["rune_set"].first().nunique() == 4
    for number in range(25):
        Visitor(client, prolific_link(f"Q{number}")).enter()
    assert exported(lab, "sessions", day=0)["parts"].nunique() == 2


def test_the_browser_that_began_a_session_gets_back_in_though_its_token_never_arrived(lab, client):
    live_study(lab)
    link = prolific_link(SESSION_ID="")
    token = Visitor(client, link, browser="a" * 32).enter().token
    assert Visitor(client, link, browser="b" * 32).enter().outcome == "other-link"
    assert Visitor(client, link, browser="a" * 32).enter().token == token


def test_a_worker_who_accepts_the_hit_again_carries_on_and_submits_the_new_assignment(lab, client):
    live_study(lab)
    link = "/s/study?workerId=A1&hitId=H&turkSubmitTo=https://www.mturk.com&assignmentId="
    Visitor(client, link + "OLD", browser="a" * 32).enter().reach("robot")
    again = Visitor(client, link + "NEW", browser="a" * 32).finish()
    assert again.find('name="assignmentId" value="(.*?)"') == "NEW"
    assert set(exported(lab, "payments")["submission_id"]) == {"NEW"}


def test_a_follow_up_opened_on_a_phone_offers_no_code_that_gives_it_up(lab, client, clock):
    live_study(lab, short_robot(days=(0, 3)))
    Visitor(client, prolific_link()).finish()
    clock.advance(days=3)
    phone = Visitor(client, prolific_link(day=3), device=DESKTOP | {"touch_only": True}).enter()
    assert (phone.outcome, phone.code) == ("wrong-device", None)
