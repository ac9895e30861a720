"""The client, against the stand-in."""

import logging
import traceback
from copy import deepcopy

import httpx
import pytest

from cuewave.platforms import prolific_api
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific_api import ProlificApi
from tests.support.prolific import (
    AFTER_ACTING,
    DROP,
    FIRST_PROJECT,
    LOSE,
    RESEARCHER,
    STALL,
    TOKEN,
    WORKSPACE,
    Refuse,
    Reply,
)
from tests.support.prolific_description import VARIABLE, published_description
from tests.support.servers import free_port

pytest_plugins = ["tests.support.outside"]

DRAFT = {
    "name": "A study",
    "description": "A test",
    "external_study_url": "https://lab.example/?day=0&",
    "prolific_id_option": "url_parameters",
    "total_available_places": 100,
    "estimated_completion_time": 5,
    "reward": 400,
    "completion_codes": [{"code": "DONE", "code_type": "COMPLETED", "actions": []}],
}
# Every call of the client, with its arguments and whether it changes anything.
CALLS = {
    "balance": ((WORKSPACE,), False),
    "cost": ((400, 10), False),
    "projects": ((WORKSPACE,), False),
    "create_project": (("Title", WORKSPACE), True),
    "groups": ((WORKSPACE,), False),
    "group": (("G",), False),
    "create_group": (("Name", WORKSPACE), True),
    "members": (("G",), False),
    "add_members": (("G", ["P2"]), True),
    "remove_members": (("G", ["P1"]), True),
    "studies": ((FIRST_PROJECT,), False),
    "create_study": ((DRAFT,), True),
    "study": (("S",), False),
    "change_study": (("S", {"total_available_places": 101}), True),
    "transition": (("S", "PAUSE"), True),
    "message": (("S", "P1", "Hello"), True),
    "thread": (("P1",), False),
    "submissions": (("S",), False),
    "bonuses_paid": (("sub-P1-0",), False),
    "approve": ((["sub-P1-0"],), True),
    "prepare_bonuses": (("S", "P1,1.50"), False),
    "pay_bonuses": ((f"{1:024x}",), True),
}


@pytest.fixture
def api(prolific):
    prolific.studies["S"] = DRAFT | {"status": "ACTIVE", "project": FIRST_PROJECT}
    prolific.groups["G"], prolific.group_names["G"] = {"P1"}, "A group"
    with ProlificApi(prolific.url, TOKEN) as api:
        yield api


def fate_of(call, *arguments):
    with pytest.raises(ServiceFailure) as failure:
        call(*arguments)
    return failure.value.fate


@pytest.mark.parametrize("count", [0, 20, 41])
def test_every_page_is_read_and_none_past_the_end(api, prolific, count):
    people = [f"P{number}" for number in range(count)]
    for who in people:
        prolific.submit(who)
    assert [each.participant_id for each in api.submissions("S")] == people


def test_a_429_is_waited_out_with_longer_and_longer_pauses(api, prolific, monkeypatch):
    pauses = []
    monkeypatch.setattr(prolific_api.time, "sleep", pauses.append)
    prolific.fail("/balance/", *[429] * 5)
    assert fate_of(api.balance, WORKSPACE) == "try-later"
    assert (api.balance(WORKSPACE).currency_code, pauses) == ("USD", [0.2, 1, 4, 0.2])


@pytest.mark.parametrize(
    ("fault", "fate"),
    [(429, "try-later"), (400, "refused"), (408, "unknown"), (500, "unknown"), (DROP, "unknown")],
)
def test_a_payment_is_sent_once_whatever_the_answer(api, prolific, fault, fate):
    prolific.submit("P1")
    prepared, _ = api.prepare_bonuses("S", "P1,1.50")
    prolific.fail("/pay/", fault)
    assert fate_of(api.pay_bonuses, prepared) == fate
    assert sum(path.endswith("/pay/") for _, path in prolific.calls) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"json": {"error": {"detail": {"reward": ["Too low."]}}}}, "reward: Too low."),
        ({"json": {"detail": ["One.", "Two."]}}, "One. Two."),
        ({"json": {"message": "No."}}, "No."),
        ({"text": "<html>Bad gateway"}, ""),
    ],
)
def test_each_shape_of_error_is_put_into_words(reply, words):
    assert prolific_api._detail(httpx.Response(400, **reply)) == words


def test_no_connection_is_nothing_done():
    with ProlificApi(f"http://127.0.0.1:{free_port()}", TOKEN) as api:
        assert fate_of(api.pay_bonuses, "1") == "try-later"


def test_the_table_of_calls_is_complete():
    assert CALLS.keys() == {name for name in vars(ProlificApi) if not name.startswith("_")}


def everything_in(prolific):
    held = (prolific.studies, prolific.groups, prolific.projects, prolific.messages)
    return deepcopy((held, prolific.paid()))


@pytest.mark.parametrize("fault", [*AFTER_ACTING, LOSE, STALL])
def test_a_call_without_an_answer_is_made_once_and_its_fate_is_unknown(api, prolific, fault):
    prolific.submit("P1")
    api.prepare_bonuses("S", "P1,1.50")
    for name, (arguments, changes) in CALLS.items():
        before, calls = everything_in(prolific), len(prolific.calls)
        prolific.fail("/", fault)
        assert fate_of(getattr(api, name), *arguments) == "unknown", name
        assert len(prolific.calls) == calls + 1, name
        assert (everything_in(prolific) != before) == (changes and fault in AFTER_ACTING), name


@pytest.mark.parametrize("content", [{"hello": 1}, [], None, {"results": 3, "id": {}}])
def test_a_200_with_other_json_is_a_clear_error_on_every_call(api, prolific, content):
    for name, (arguments, _) in CALLS.items():
        prolific.fail("/", Reply(content))
        with pytest.raises(ServiceFailure, match="reply could not be read") as failure:
            getattr(api, name)(*arguments)
        assert failure.value.fate == "unknown", name


def test_a_thread_holds_both_sides_of_one_conversation(api, prolific, clock):
    api.message("S", "P1", "Day 3 is open")
    api.message("S", "P2", "Not for P1")
    prolific.write("P1", "Thanks")
    assert [(m.sender_id, m.body, m.sent_at, m.study_id) for m in api.thread("P1")] == [
        (RESEARCHER, "Day 3 is open", clock(), "S"),
        ("P1", "Thanks", clock(), None),
    ]
    renamed = {"sender_id": "P1", "body": "Hi", "datetime_created": "2026-03-02T15:00:00"}
    prolific.fail("/messages/", Reply({"results": [renamed]}))
    assert api.thread("P1")[0].sent_at == clock()


def test_no_id_or_address_gets_into_an_error_or_a_log(api, prolific, caplog):
    caplog.set_level(logging.INFO)
    who, address = "5f3a" * 6, "someone@example.org"
    faults = Refuse(400, f"No {who} or {address} here"), Reply({"results": [{"body": who}]})
    prolific.fail("/messages/", *faults)
    said = ""
    for _ in faults:
        with pytest.raises(ServiceFailure) as failure:
            api.thread(who)
        said += "".join(traceback.format_exception(failure.value)) + caplog.text
    assert "No [ID] or [ID] here" in said
    assert who not in said


@pytest.mark.skipif(not published_description(), reason=f"{VARIABLE} names no API description")
def test_the_stand_in_objects_to_what_the_description_does_not_allow(api, prolific):
    api.create_study(DRAFT | {"device_compatibility": ["laptop"], "is_custom_screening": True})
    prolific.submit("P1", status="TIMED_OUT")
    api.submissions("S")
    found, prolific.violations = "\n".join(prolific.violations), []
    assert "the request, at $.device_compatibility[0]" in found
    assert "is_custom_screening" in found
    assert "the reply, at $.results[0].status" in found


def test_the_stand_in_has_the_traps_that_the_other_tests_rely_on(api, prolific):
    prolific.submit("P1", status="ACTIVE")
    assert fate_of(api.approve, ["sub-P1-0"]) == "refused"
    assert fate_of(api.prepare_bonuses, "S", "P2,1.50") == "refused"
    prepared, understood = api.prepare_bonuses("S", "P1,150")
    api.pay_bonuses(prepared)
    api.pay_bonuses(prepared)
    assert (understood, api.bonuses_paid("sub-P1-0")) == (15_000, [])
    assert prolific.paid() == {"P1": 30_000}
