"""Held to the rules of Psych-DS 1.5.0."""

import csv
import io
import json
import re
import zipfile

import pytest

from cuewave.study.parsing import parse_study
from tests.support.studies import exported_bytes, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor

DATA_FILE = r"data/([a-z]+-[a-zA-Z0-9]+)(_[a-z]+-[a-zA-Z0-9]+)*_data\.csv"
OFFICIAL_KEYS = [
    "study",
    "site",
    "subject",
    "session",
    "task",
    "condition",
    "trial",
    "stimulus",
    "description",
]
PROLIFIC = """[prolific]
filters = [
  { filter_id = "custom_blocklist", selected_values = ["Blocked0042"] },
  { filter_id = "age", selected_range = { lower = 18, upper = 65 } },
  { filter_id = "or", selected_filters = [
    { filter_id = "custom_allowlist", selected_values = ["Blocked0042"] }] },
]
"""


@pytest.fixture
def files(lab, client):
    text = short_robot(after=("demographics", "comments"), more=PROLIFIC)
    text = text.replace("day = 0", 'day = 0\ncompletion_code = "PAYME1" # was PAYME0')
    live_study(lab, text, "my-study_2")
    visitor = Visitor(client, prolific_link(study="my-study_2")).enter()
    while trials := visitor.next():
        answers = [visitor.answer(trial) for trial in trials]
        if trials[0]["part"] == "comments":
            answers[0]["data"]["answers"]["strategy"] = "I live at 12 Elm Road"
        visitor.save(answers)
    visitor.withdraw(reason="Moving from Elm Road")
    with zipfile.ZipFile(io.BytesIO(exported_bytes(lab, "psych-ds", "my-study_2"))) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_it_meets_the_standard(files):
    description = json.loads(files["dataset_description.json"])
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert description["name"]
    assert description["description"]
    headers, tables = set(), [name for name in files if name.startswith("data/")]
    for name in tables:
        assert re.fullmatch(DATA_FILE, name)
        assert set(re.findall(r"([a-z]+)-", name)) <= set(OFFICIAL_KEYS)
        header, *rows = csv.reader(io.StringIO(files[name]))
        assert header[0] == "subject"
        assert len(set(header)) == len(header)
        assert all(len(row) == len(header) for row in rows)
        headers |= set(header)
    assert {each["name"] for each in description["variableMeasured"]} == headers
    assert files["data/study-mystudy2_description-robottrials_data.csv"].count("\n") == 9
    codebook = csv.DictReader(io.StringIO(files["documentation/codebook.csv"]))
    assert {row["column"] for row in codebook} == headers


def test_it_holds_no_id_free_text_date_or_completion_code(lab, files):
    assert b"Elm Road" in exported_bytes(lab, "surveys", "my-study_2")
    for name, text in files.items():
        assert not re.search(r"Elm Road|Blocked0042|PAYME|sub-P1|2026-03|platform_id", text), name
    design = parse_study(files["materials/study.toml"], frozenset())
    assert [each["filter_id"] for each in design.prolific.filters] == ["age", "or"]
    assert design.parts["robot"].rounds == 2


def test_no_code_or_link_that_claims_pay_is_in_it(lab):
    more = """description = "At the end, enter PAYME2 or open https://pay.example/?cc=PAYME3"
prolific.completion_url = "https://app.prolific.com/submissions/complete?cc=PAYME2"
"""
    sona = 'sona_url = "https://sona.example/credit?experiment_id=12&credit_token=PAYME4abcdef"'
    live_study(lab, short_robot(more=more).replace("day = 0", f"day = 0\n{sona}"))
    with zipfile.ZipFile(io.BytesIO(exported_bytes(lab, "psych-ds"))) as archive:
        assert [name for name in archive.namelist() if b"PAYME" in archive.read(name)] == []
        design = parse_study(archive.read("materials/study.toml").decode())
    assert design.description == "At the end, enter [code] or open https://pay.example/?cc=[code]"
