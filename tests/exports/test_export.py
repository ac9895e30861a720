import io

import pytest

from cuewave.conduct.simulation import simulate
from cuewave.errors import Refusal
from cuewave.exports.catalogue import all_tables
from cuewave.exports.downloads import download
from cuewave.exports.scope import Selection
from cuewave.operations.corrections import correcting
from cuewave.parts.robot.part import Robot
from tests.dashboard.cast import (
    ALWAYS,
    arrive,
    begin_robots,
    play,
    play_with_a_break,
    ruled_study,
    subject_of,
)
from tests.support.studies import exported, exported_bytes


def test_filters_choose_by_wave_inclusion_and_cohort(lab, client, clock):
    ruled_study(lab)
    play(client, "kept")
    play(client, "excluded", go=ALWAYS)
    play_with_a_break(client, "away")
    begin_robots(client, "unfinished")
    clock.advance(days=3)
    play(client, "kept", day=3)
    simulate(lab, "study", 1, seed=1)
    names = {subject_of(lab, pid): pid for pid in ("kept", "excluded", "away", "unfinished")}

    def who(table, *columns, **selection):
        rows = exported(lab, table, **selection).replace(names)
        return set(rows[["subject", *columns]].itertuples(index=False, name=None))

    for table in ("robot-trials", "sessions"):
        assert who(table, "day", "excluded", "complete") == {
            *(("kept", 0, 0, 1), ("kept", 3, 0, 1), ("excluded", 0, 1, 1)),
            *(("away", 0, 1, 1), ("unfinished", 0, 0, 0)),
        }
    for table in ("robot-trials", "sessions", "verdicts"):
        assert who(table, "day", included_only=True) == {("kept", 0), ("kept", 3)}
        assert who(table, "session", day=3) == {("kept", 2)}
    assert who("participants", included_only=True) == who("participants", day=3) == {("kept",)}
    assert who("participants", "excluded", "finished_day_0", "sessions_finished") == {
        *(("kept", 0, 1, 2), ("excluded", 1, 1, 1), ("away", 0, 1, 1), ("unfinished", 0, 0, 0))
    }
    assert who("events", "event", "seconds_away") == {("away", "resumed", 2400)}
    assert who("payments", "session", day=3) == {("kept", 2)}
    [(simulated,)] = who("robot-trials", rehearsal=True)
    assert simulated not in names.values()
    with pytest.raises(Refusal, match="Its days are 0, 3"):
        exported(lab, "sessions", day=2)


def test_a_misspelt_column_is_named_once(lab, client, caplog, monkeypatch):
    ruled_study(lab)
    play(client, "P1")
    exported(lab, "robot-trials")
    assert not caplog.messages

    def misspelt(self, trial, response, score=Robot.score):
        rows = score(self, trial, response)
        return [{"RT" if key == "rt" else key: row[key] for key in row} for row in rows]

    monkeypatch.setattr(Robot, "score", misspelt)
    simulate(lab, "study", 2, seed=1)
    assert exported(lab, "robot-trials", rehearsal=True).rt.isna().all()
    [warning] = caplog.messages
    assert warning.startswith("Rows of robot-trials lack ['rt'], and have ['RT']")


def test_an_export_is_one_snapshot_and_keeps_no_save_waiting(lab, client):
    ruled_study(lab)
    unfinished = [begin_robots(client, pid) for pid in ("P1", "P2")]
    before = exported_bytes(lab, "robot-trials")

    class Interrupted(io.BytesIO):
        def write(self, chunk):
            if self.tell() and unfinished:
                while unfinished:
                    unfinished.pop().finish()
                play(client, "P3")
                with correcting(lab, "study", subject_of(lab, "P2"), "A test") as correction:
                    correction.override("exclude")
            return super().write(chunk)

    download(lab, "study", "robot-trials", during := Interrupted(), Selection())
    assert during.getvalue() == before
    assert len(exported(lab, "robot-trials")) == 24


def test_typed_text_stays_text_in_a_spreadsheet_while_points_stay_numbers(lab, client):
    ruled_study(lab, after=("comments",), rounds=6)
    visitor = arrive(client, "P1", go=ALWAYS)
    answer = visitor.answer(visitor.reach("form")[0])
    first, second = answer["data"]["answers"]
    answer["data"]["answers"] = {first: '=HYPERLINK("x")', second: 'a,"b"\nç'}
    visitor.save([answer])
    assert exported(lab, "surveys").text.tolist() == ['\'=HYPERLINK("x")', 'a,"b"\nç']
    outcomes = exported(lab, "robot-trials").outcome
    assert outcomes.dtype == "int64"
    assert outcomes.min() < 0


def test_the_codebook_explains_every_header_and_nothing_else(lab):
    ruled_study(lab, before=("mood", "sample-worry"), after=("demographics", "ratings"))
    simulate(lab, "study", 1, seed=1)
    codebook = exported(lab, "codebook", rehearsal=True)
    assert codebook.meaning.notna().all()
    assert codebook.table.nunique() == 9
    for table, explained in codebook.groupby("table"):
        assert list(exported(lab, table, rehearsal=True)) == explained.column.tolist()


def test_an_empty_table_still_has_its_header(lab):
    ruled_study(lab)
    for table in all_tables():
        rows = exported(lab, table)
        assert rows.empty
        assert rows.columns[0] == "subject"
