"""The client, against the stand-in."""

import threading

import httpx
import pytest

from cuewave.platforms import prolific_api
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific_api import ProlificApi
from tests.support.prolific import DROP, LOSE, TOKEN, WORKSPACE
from tests.support.servers import free_port

pytest_plugins = ["tests.support.outside"]


@pytest.fixture
def api(prolific):
    codes = [{"code": "DONE"}]
    prolific.studies["S"] = {"external_study_url": "?day=0&", "completion_codes": codes}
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
    assert fate_of(api.currency, WORKSPACE) == "try-later"
    assert (api.currency(WORKSPACE), pauses) == ("USD", [0.2, 1, 4, 0.2])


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


def test_a_time_out_is_unknown_and_no_connection_is_nothing_done(prolific, monkeypatch):
    monkeypatch.setattr(prolific_api, "_TIMEOUT_S", 0.2)
    given_up = threading.Event()
    prolific.on_call = lambda *_: given_up.wait(30)
    prolific.fail("/pay/", LOSE)
    with ProlificApi(prolific.url, TOKEN) as api:
        assert fate_of(api.pay_bonuses, "1") == "unknown"
    with ProlificApi(f"http://127.0.0.1:{free_port()}", TOKEN) as api:
        assert fate_of(api.pay_bonuses, "1") == "try-later"
    given_up.set()


def test_the_stand_in_has_the_traps_that_the_other_tests_rely_on(api, prolific):
    prolific.submit("P1", status="ACTIVE")
    assert fate_of(api.approve, ["sub-P1-0"]) == "refused"
    assert fate_of(api.prepare_bonuses, "S", "P2,1.50") == "refused"
    prepared, understood = api.prepare_bonuses("S", "P1,150")
    api.pay_bonuses(prepared)
    api.pay_bonuses(prepared)
    assert (understood, api.bonuses_paid("sub-P1-0")) == (15_000, [])
    assert prolific.paid() == {"P1": 30_000}
