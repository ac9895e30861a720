import io
import json
import shutil
import subprocess
from zipfile import ZipFile

import pandas as pd
import pytest

from cuewave.exports import entry_rows
from cuewave.web.api import reporting_tasks
from tests.support.experiments import Experimenter, own_study, scored
from tests.support.studies import exported, exported_bytes

AWKWARD = 'a,"b"\n'
READ_IN_R = r"""rows <- read.csv(file("stdin"))
stopifnot(nrow(rows) == 200, all(rows$note == 'a,"b"\n'), all(rows$list == "[1,2]"))
stopifnot(identical(rows$late, c(rep(NA, 199), 0.5)))"""


@pytest.fixture
def person(lab, client):
    own_study(lab)
    return Experimenter(client)


def test_both_attempts_survive_a_reload_and_the_export_says_which_counts(lab, person):
    person.send([{"trial_index": n} for n in range(50)])
    person.reload().send([{"trial_index": n} for n in range(10)])
    for ending in ("unfinished", "finished"):
        rows = exported(lab, "custom-trials")
        assert list(rows.trial_index) == [*range(50), *range(10)]
        assert list(rows.attempt) == [1] * 50 + [2] * 10
        assert list(rows.counts) == [0] * 50 + [1] * 10
        assert list(rows.attempt_ending) == ["unfinished"] * 50 + [ending] * 10
        person.end().finish()
    assert list(exported(lab, "custom-trials", included_only=True).attempt) == [2] * 10


def test_rows_sent_twice_are_stored_once(lab, person):
    person.send(scored(True, False))
    person.entries = person.rows = 0
    person.complete(scored(True, False, True))
    assert list(exported(lab, "custom-trials").correct) == [1, 0, 1]


@pytest.fixture
def awkward(person):
    row = {"note": AWKWARD, "list": [1, 2]}
    person.complete([row] * 199 + [row | {"late": 0.5}])


def test_pandas_reads_back_quotes_lists_and_a_late_field(lab, awkward):
    rows = exported(lab, "custom-trials")
    assert (list(rows.note), list(map(json.loads, rows["list"]))) == (
        [AWKWARD] * 200,
        [[1, 2]] * 200,
    )
    assert rows.late.dropna().to_dict() == {199: 0.5}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_back_quotes_lists_and_a_late_field(lab, awkward, tmp_path):
    (script := tmp_path / "read.R").write_text(READ_IN_R)
    subprocess.run(["Rscript", script], input=exported_bytes(lab, "custom-trials"), check=True)


def test_text_and_field_names_cannot_run_as_formulas(lab, person):
    person.complete([{"typed": "=1+1", "@name": -2, "nul": "a\0b"}])
    row = exported(lab, "custom-trials").iloc[0]
    assert (row.typed, row["'@name"], row.nul) == ("'=1+1", -2, "a\ufffdb")


def test_a_field_named_like_one_of_ours_gets_a_column_of_its_own(lab, person):
    person.complete([{"subject": "mine", "excluded": 7, "data_subject": "also mine", "": 3}])
    row = exported(lab, "custom-trials").iloc[0]
    assert (row.subject, row.excluded) == (person.trial["show"]["told"]["subject"], 0)
    assert (row.data_data_subject, row.data_subject) == ("mine", "also mine")
    assert (row.data_excluded, row.data_) == (7, 3)


def test_fields_past_the_limit_are_gathered_and_crowd_out_no_common_one(
    lab, client, person, monkeypatch
):
    monkeypatch.setattr(entry_rows, "MAX_FIELDS", 2)
    person.complete([{"a": 1, "b": 2, "c": 3}, {"rt": 400}])
    Experimenter(client, "P2").complete([{"rt": 500}])
    rows = exported(lab, "custom-trials")
    assert sorted(rows.rt.dropna()) == [400, 500]
    assert list(rows.a.dropna()) == [1]
    assert list(rows.other_fields.dropna()) == ['{"b":2,"c":3}']


def test_the_public_zip_holds_numbers_and_listed_labels_and_nothing_typed(lab, person):
    typed = {"response": {"Q0": "SECRET"}, "key": "SECRET", "phone": "5550123", "at": 1.77e12}
    person.complete([*scored(True), {"key": 1}, typed], kept='{"name":"SECRET"}')
    with ZipFile(io.BytesIO(exported_bytes(lab, "psych-ds"))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert not any(b"SECRET" in content for content in files.values())
    rows = pd.read_csv(io.BytesIO(files["data/study-study_description-customtrials_data.csv"]))
    assert {"task", "correct", "rt", "counts"} <= set(rows) and not set(typed) & set(rows)


def test_only_tables_with_a_report_offer_one():
    offered = {table: task for task, table in reporting_tasks().items()}
    assert offered == {"robot-trials": "robot", "gem-trials": "gem"}
