"""One rule: a day is 24 hours from the person's own day-0 finish."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import select

from cuewave.conduct.sessions import windows
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.steps import next_step
from cuewave.store.people import Participant

pytest_plugins = ["tests.support.outside"]

NEW_YORK = ZoneInfo("America/New_York")
SECOND = timedelta(seconds=1)


def test_page_list_and_gate_agree_on_72_hours_across_a_change_of_clocks(field, clock):
    clock.now = datetime(2026, 3, 6, 21, tzinfo=NEW_YORK).astimezone(UTC)
    shown = field.launch().finish("P1").next_window
    opens = datetime(2026, 3, 9, 22, tzinfo=NEW_YORK).astimezone(UTC)
    closes = opens + timedelta(hours=48)
    page = field.visitor("PROLIFIC_PID=P1&SESSION_ID=sub-P1-0").finish().ending["html"]
    assert (shown.opens_at, shown.closes_at) == (opens, closes)
    assert "10 March 2026, 02:00 UTC" in page
    assert "12 March 2026, 02:00 UTC" in page
    field.finish("P2")
    for clock.now, who, expected in (
        (opens - SECOND, "P1", (False, "too-early")),
        (opens, "P1", (True, "admitted")),
        (closes - SECOND, "P2", (True, "admitted")),
    ):
        listed, entered = (who, 3, "invite") in field.by_hand(), field.enter(who, 3)
        assert (listed, getattr(entered, "name", "admitted")) == expected


def test_someone_who_starts_in_time_has_two_more_hours_and_nobody_starts_late(field, clock):
    field.launch()
    for who in ("quick", "slow", "late"):
        field.finish(who)
    clock.advance(days=5, minutes=-1)
    quick, slow = field.enter("quick", 3), field.enter("slow", 3)
    clock.advance(minutes=1)
    assert (field.enter("late", 3).name, field.by_hand()) == ("too-late", [])
    clock.advance(hours=2)
    assert field.play(quick).name == "finished"
    clock.advance(seconds=1)
    assert next_step(field.lab, slow.token, slow.tab).name == "expired"


def test_a_window_is_open_at_the_same_moments_in_python_and_in_a_query(field, clock):
    start = clock.now
    field.launch((0, 3, 14), wave="window_hours = 1.5")
    for who in ("usual", "extended"):
        field.finish(who)
    with field.correct("extended") as person:
        person.extend(2, 1)
    hour, tick = timedelta(hours=1), timedelta(microseconds=1)
    for position, since, expected in (
        (2, 72 * hour - tick, [False, False]),
        (2, 72 * hour, [True, True]),
        (2, 73.5 * hour - tick, [True, True]),
        (2, 73.5 * hour, [False, True]),
        (2, 74.5 * hour - tick, [False, True]),
        (2, 74.5 * hour, [False, False]),
        (3, 73.5 * hour, [False, False]),
        (3, 336 * hour, [True, True]),
    ):
        now = start + since
        query = select(Participant, windows.is_open(position, field.file.wave(position), now))
        with field.lab.db.read() as tx:
            people, in_query = zip(*tx.execute(query.order_by(Participant.id)), strict=True)
            theirs = [windows.follow_up_windows(tx, field.file, each) for each in people]
        assert [each[position - 2].is_open(now) for each in theirs] == list(in_query) == expected


def test_missing_one_follow_up_does_not_bar_the_next(field, clock):
    field.launch((0, 3, 14)).finish("P1")
    clock.advance(days=14)
    assert field.by_hand() == [("P1", 14, "invite")]
    assert field.finish("P1", 14).name == "finished"


def test_any_days_and_window_length_count_from_each_persons_finish(field, clock):
    field.launch((0, 1, 2), wave="window_hours = 30")
    slow = field.enter("slow")
    field.finish("quick")
    clock.advance(hours=10)
    field.play(slow)
    clock.advance(hours=40)
    assert field.by_hand() == [
        ("quick", 1, "invite"),
        ("slow", 1, "invite"),
        ("quick", 2, "invite"),
    ]
    assert not any(isinstance(field.enter("quick", day), Ending) for day in (1, 2))
    assert field.enter("slow", 2).name == "too-early"
