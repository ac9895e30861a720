"""A rehearsal makes a session's calls in one transaction. That must change nothing that is stored,
and keep nobody waiting."""

import math
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from sqlalchemy import Text, cast, delete, func, insert, select

from cuewave.conduct.sessions import saving, steps, stretches
from cuewave.conduct.sessions.locks import lock_study
from cuewave.conduct.sessions.messages import Step
from cuewave.conduct.sessions.stretches import Stretch
from cuewave.conduct.simulation import people, simulate
from cuewave.conduct.studies.lifecycle import create_study, find_study
from cuewave.errors import Refusal
from cuewave.parts.mood import Mood
from cuewave.parts.robot.part import Robot
from cuewave.store import database, waiting
from cuewave.store.base import Base
from cuewave.store.database import Database
from cuewave.store.people import Participant
from cuewave.store.saves import insert_responses, insert_trials
from cuewave.store.sessions import IssuedTrial, StoredResponse
from cuewave.study.starters import derive, preset_text
from tests.support.groups import screening_study
from tests.support.servers import wait_until
from tests.support.studies import short_robot

_TABLES = (
    *("participants", "sessions", "part_runs", "trials", "responses", "verdicts", "ledger"),
    *("events", "screen_outs", "cell_counts", "alerts"),
)
_DIFFER = {"id", "participant_id", "session_id", "token"}
_ALERT = """
help = "Call us."
alerts = [{ name = "high", when = { answer = "screen.score", at_least = 30 } }]
"""
_MOOD = '[parts.mood]\ntype = "mood"'
STUDIES = {
    "robots": (preset_text("robot-modified"), 2),
    "gems": (preset_text("gem"), 2),
    "groups and alerts": (screening_study(more=_ALERT), 8),
}


class AsABrowser(Stretch):
    def next_step(self, token, tab):
        self.commit()
        found = steps.next_step(self._lab, token, tab)
        return found if isinstance(found, Step) else None

    def save(self, sent):
        saving.save(self._lab, sent)


class OftenInTheWay(Stretch):
    looks = 0

    def give_way(self):
        self.looks += 1
        if self.looks % 7 == 0:
            self.commit()


def stored(lab):
    found = {}
    with lab.db.reading() as connection:
        for table in map(Base.metadata.tables.get, _TABLES):
            query = select(*(each for each in table.c if each.name not in _DIFFER))
            found[table.name] = connection.execute(query.order_by(*table.primary_key)).all()
    return found


@pytest.mark.parametrize("study", STUDIES)
def test_it_stores_what_a_transaction_for_each_call_would(lab, monkeypatch, study):
    text, count = STUDIES[study]
    create_study(lab, "study", text)
    results = []
    for calls in (AsABrowser, Stretch, OftenInTheWay):
        monkeypatch.setattr(people, "Stretch", calls)
        simulate(lab, "study", count, seed=3)
        results.append(stored(lab))
    wanted = ("alerts", "screen_outs") if "alerts" in study else ("verdicts", "ledger")
    assert all(results[0][table] for table in wanted)
    for table in _TABLES:
        assert results[0][table] == results[1][table] == results[2][table], table


@pytest.fixture
def moody(lab):
    create_study(lab, "study", derive(short_robot(rounds=1, before=["mood"], more=_MOOD)))


def finishers(db):
    """Asked as a newcomer would, with the study's row locked."""
    with waiting.within(waiting.PARTICIPANT), db.write() as tx:
        lock_study(tx, find_study(tx, "study").id)
        return tx.scalar(select(func.count(Participant.anchor_at)))


@pytest.mark.parametrize("apart", [False, True], ids=["same process", "another"])
def test_another_writer_gets_its_turn_in_the_middle_of_a_session(
    lab, settings, moody, monkeypatch, apart
):
    other = Database(settings.database()) if apart else lab.db
    usual, done, seen = Mood.player, [], []

    def player(*arguments):
        if done:
            seen.append(pool.submit(finishers, other))
            # Until the writer is queued or, on PostgreSQL, done.
            wait_until(
                lambda: seen[0].done() or lab.db.keeps_others_waiting(with_shared_rows=False)
            )
        return usual(*arguments)

    monkeypatch.setattr(Mood, "player", player)
    monkeypatch.setattr(people, "_AT_ONCE_S", 60)
    monkeypatch.setattr(stretches, "_LOOK_EVERY_S", 0)
    monkeypatch.setattr(database, "_MOST_COURTESY_S", 60)
    with ExitStack() as stack:
        stack.callback(other.engine.dispose)
        pool = stack.enter_context(ThreadPoolExecutor(1))
        simulate(lab, "study", 2, seed=1, on_person=lambda: done.append(True))
    assert seen[0].result() == 1, "it waited until the second person had finished"


def test_a_slow_player_holds_no_lock(lab, moody, monkeypatch):
    usual, seen = Mood.player, []

    def player(*arguments):
        time.sleep(2 * people._AT_ONCE_S)
        seen.append(finishers(lab.db))
        return usual(*arguments)

    monkeypatch.setattr(Mood, "player", player)
    simulate(lab, "study", 2, seed=1)
    assert seen == [0, 1]


def test_the_last_of_the_disk_is_kept_for_real_participants(lab, moody, monkeypatch):
    def fill():
        nearly_full = shutil.disk_usage(".")._replace(total=50 * 10**9, free=9 * 10**8)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)

    with pytest.raises(Refusal, match="disk is nearly full"):
        simulate(lab, "study", 3, seed=1, on_person=fill)
    assert finishers(lab.db) == 1


@pytest.mark.sqlite_is_enough
def test_a_player_whose_answer_is_refused_is_named(lab, moody, monkeypatch):
    monkeypatch.setattr(Mood, "player", lambda *_: lambda *_: {"duration_ms": 1, "value": 7})
    with pytest.raises(Refusal, match="mood refused its own simulated player"):
        simulate(lab, "study", 1, seed=1)


def test_a_part_is_given_what_it_would_have_read_back(lab, monkeypatch):
    """JSON has no tuple and no NaN, and here only one trial of a step holds them."""
    create_study(lab, "study", derive(short_robot(rounds=1)))
    next_step, score, measure, seen = Robot.next_step, Robot.score, Robot.measure, []

    def with_a_pair(*arguments):
        step = next_step(*arguments)
        if step and len(step) > 3:
            step[2] = replace(step[2], key=step[2].key | {"pair": (1, 2)})
        return step

    def with_a_nan(part, trial, response):
        extra = {"odd": math.nan} if "pair" in trial.key else {}
        return [row | extra for row in score(part, trial, response)]

    def watched(part, context, answers):
        odd = (each for each in answers if "pair" in each.trial.key)
        seen.extend((each.trial.key["pair"], each.rows[0]["odd"]) for each in odd)
        return measure(part, context, answers)

    monkeypatch.setattr(Robot, "next_step", with_a_pair)
    monkeypatch.setattr(Robot, "score", with_a_nan)
    monkeypatch.setattr(Robot, "measure", watched)
    monkeypatch.setattr(people, "_AT_ONCE_S", 60)
    monkeypatch.setattr(Stretch, "give_way", lambda _: None)
    simulate(lab, "study", 2, seed=1)
    assert seen
    assert seen == [([1, 2], None)] * len(seen)


def test_trials_and_responses_are_written_as_sqlalchemy_would(lab, moody):
    """SQLite compares moments as text, so even their form must be the same."""
    simulate(lab, "study", 1, seed=1)
    whole_second = datetime(2026, 1, 1, 0, 30, tzinfo=timezone(timedelta(hours=2)))
    odd = {"text": "é\0'\"", "none": None, "small": 1e-9}
    trials, responses = IssuedTrial.__table__, StoredResponse.__table__
    with lab.db.writing() as connection:
        rows = {
            table: [dict(row) for row in connection.execute(select(table)).mappings()]
            for table in (trials, responses)
        }
        rows[trials][0] |= {"issued_at": whole_second, "show": odd}
        rows[responses][0] |= {"answered_at": whole_second, "data": odd}

        def as_text(table):
            query = select(*(cast(each, Text) for each in table.c)).order_by(*table.primary_key)
            return connection.execute(query).all()

        connection.execute(delete(trials))
        insert_trials(connection, rows[trials])
        assert insert_responses(connection, rows[responses]) == len(rows[responses])
        assert insert_responses(connection, rows[responses]) == 0
        ours = list(map(as_text, rows))
        connection.execute(delete(trials))
        for table in rows:
            connection.execute(insert(table), rows[table])
        assert ours == list(map(as_text, rows))
