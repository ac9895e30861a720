"""Reading each platform's link."""

import pytest

from cuewave.platforms.base import Arrival, BadLink
from cuewave.platforms.links import read_link, tidy_query

ALL = ("prolific", "mturk", "connect", "sona")
HEX = "5f0c1d2e3a4b5c6d7e8f9a0b"
SANDBOX = "https://workersandbox.mturk.com"


@pytest.mark.parametrize(
    ("query", "arrival"),
    [
        ({"PROLIFIC_PID": f" {HEX.upper()}\n", "SESSION_ID": "0x"}, Arrival("prolific", HEX, "0x")),
        (
            {"prolific_pid": f"{HEX}\u200b", "SESSION_ID": "{{%SESSION_ID%}}"},
            Arrival("prolific", HEX),
        ),
        (
            {"workerId": "a1", "assignmentId": "X", "hitId": "H", "turkSubmitTo": f"{SANDBOX}/"},
            Arrival("mturk", "A1", "X", {"submit_to": SANDBOX}),
        ),
        ({"workerId": "A1"}, Arrival("mturk", "A1")),
        ({"participantId": "C7a", "assignmentId": "b"}, Arrival("connect", "C7a", "b")),
        ({"sona_id": "40217"}, Arrival("sona", "40217", "40217")),
        ({"key": "AB12" * 8}, Arrival("direct", "ab12" * 8, "ab12" * 8)),
    ],
)
def test_a_link_names_its_platform_and_person(query, arrival):
    assert read_link(tidy_query(query), ALL) == arrival


@pytest.mark.parametrize(
    "query",
    [
        {"assignmentId": "X"},
        {"workerId": "undefined"},
        {"workerId": "null"},
        {"workerId": "${workerId}"},
        {"sona_id": "%SURVEY_CODE%"},
        {"PROLIFIC_PID": "P1,9.99"},
        {"PROLIFIC_PID": "P" * 65},
        {"key": ""},
    ],
)
def test_a_link_that_identifies_nobody_is_refused(query):
    with pytest.raises(BadLink):
        read_link(tidy_query(query), ALL)


@pytest.mark.parametrize("length", [5, 12, 23])
def test_a_link_cut_within_its_prolific_id_enrols_nobody(length):
    with pytest.raises(BadLink, match="cut short"):
        read_link(tidy_query({"day": "0", "PROLIFIC_PID": HEX[:length]}), ALL)


def test_a_short_prolific_id_is_taken_if_the_link_goes_on_after_it():
    query = tidy_query({"PROLIFIC_PID": "12345", "SESSION_ID": "4"})
    assert read_link(query, ALL) == Arrival("prolific", "12345", "4")


@pytest.mark.parametrize(
    "host", ["https://www.mturk.com.example", "http://www.mturk.com", "https://example.org"]
)
def test_an_mturk_form_goes_only_to_mturks_two_hosts(host):
    with pytest.raises(BadLink, match="does not lead back to MTurk"):
        read_link(tidy_query({"workerId": "A1", "assignmentId": "X", "turkSubmitTo": host}), ALL)


def test_a_platform_that_the_study_does_not_use_is_refused():
    with pytest.raises(BadLink, match="does not take participants from MTurk"):
        read_link({"workerid": "A1"}, ["prolific"])
