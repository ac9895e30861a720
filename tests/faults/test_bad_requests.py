import json

import pytest
from sqlalchemy import select

from cuewave.store.schema import metadata
from tests.support.studies import live_study, prolific_link
from tests.support.visitor import Visitor


def everything(lab):
    with lab.db.read() as tx:
        return {table.name: tx.execute(select(table)).all() for table in metadata.sorted_tables}


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def with_second(save, **changes):
    """A good response comes first, and must not be stored either."""
    good = save["responses"][0]
    return save | {"responses": [good, good | changes]}


BAD_SAVES = [
    (lambda save: "{not json", 400, "not JSON"),
    (lambda save: "", 400, "not JSON"),
    (lambda save: json.dumps(save)[:-20], 400, "not JSON"),
    (lambda save: json.dumps(save).replace('"age_ms": 0', '"age_ms": NaN'), 400, "not JSON"),
    (lambda save: "[" * 100_000, 400, "not JSON"),
    (lambda save: [save], 400, "the body"),
    (lambda save: save | {"tab": "1"}, 400, "tab"),
    (lambda save: save | {"token": "a\0b"}, 400, "token"),
    (lambda save: save | {"token": "somebody-elses-guess"}, 404, "not known"),
    (lambda save: save | {"padding": "x" * 2**20}, 413, "1,048,576 bytes"),
    (lambda save: save | {"responses": save["responses"] * 251}, 400, "at most 250"),
    (lambda save: with_second(save, data={"a": nested(40)}), 400, "32 levels"),
    (lambda save: with_second(save, seq=999), 400, "999 was never issued"),
    (lambda save: with_second(save, seq=10**30), 400, "seq"),
    (lambda save: with_second(save, tab=2), 400, "Page load 2"),
    (lambda save: with_second(save, entry=0), 400, "one response"),
]


def test_a_bad_save_is_refused_by_name_and_changes_nothing(lab, client):
    live_study(lab)
    person = Visitor(client, prolific_link()).enter()
    save = person.credentials | {"responses": [person.answer(person.reach("robot")[0])]}
    before = everything(lab)
    for spoil, status, cause in BAD_SAVES:
        body = spoil(save)
        reply = client.post("/play/save", data=body if isinstance(body, str) else json.dumps(body))
        assert (reply.status_code, cause in reply.json["error"]) == (status, True), reply.text
    assert everything(lab) == before


def test_one_persons_token_cannot_answer_anothers_trials(lab, client):
    live_study(lab)
    ahead, behind = (Visitor(client, prolific_link(pid)).enter() for pid in ("P1", "P2"))
    response = ahead.answer(ahead.reach("robot")[0])
    before = everything(lab)
    assert (
        client.post("/play/save", json=behind.credentials | {"responses": [response]}).status_code
        == 400
    )
    assert everything(lab) == before


@pytest.mark.parametrize("path", ["/play/next", "/play/withdraw", "/s/study/enter?PROLIFIC_PID=P9"])
def test_the_other_calls_refuse_a_stranger_or_a_malformed_body(lab, client, path):
    live_study(lab)
    before = everything(lab)
    for body in ({}, {"token": "guess", "tab": 1, "delete_data": True}, {"device": nested(40)}):
        reply = client.post(path, json=body)
        if "token" in body and path.startswith("/play/"):
            assert reply.json["ending"]["name"] == "gone"
        else:
            assert (reply.status_code, bool(reply.json["error"])) == (400, True)
    assert everything(lab) == before


def test_a_class_of_200_behind_one_address_is_never_throttled(lab, client):
    live_study(lab)
    outcomes = {Visitor(client, prolific_link(f"P{n}")).enter().outcome for n in range(200)}
    assert outcomes == {"admitted"}
