from contextlib import contextmanager
from datetime import UTC, datetime

import httpx
import pytest
from sqlalchemy import select

from cuewave.conduct.sessions import answers, measuring
from cuewave.operations.scheduler import tick
from cuewave.store.payments import LedgerRow
from tests.support.experiments import Experimenter, own_study, scored
from tests.support.servers import Gunicorn, wait_until
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher

HOLDING = """
[[rules]]
name = "accuracy"
measure = "task.accuracy"
below = 0.9
holds_bonus = true
"""


@pytest.fixture(autouse=True)
def _large_sooner(monkeypatch):
    monkeypatch.setattr(answers, "QUICKLY_READ", 1000)


@pytest.fixture
def parsed(lab, monkeypatch):
    """How many characters of JSON each write transaction has read."""
    sizes, writing, dialect = [], lab.db.writing, lab.db.engine.dialect
    loads, inside = dialect._json_deserializer, []

    def counting(text):
        if inside:
            sizes[-1] += len(text) * (b"padding" in (text.encode() if type(text) is str else text))
        return loads(text)

    @contextmanager
    def watched():
        with writing() as connection:
            sizes.append(0)
            inside.append(True)
            try:
                yield connection
            finally:
                inside.pop()

    monkeypatch.setattr(dialect, "_json_deserializer", counting)
    monkeypatch.setattr(lab.db, "writing", watched)
    return sizes


def three_in_four_right(person):
    return person.send([row | {"padding": ""} for row in scored(True, True, True, False) * 10])


def pay(lab):
    with lab.db.read() as tx:
        return {row.kind: (row.amount, row.state) for row in tx.scalars(select(LedgerRow))}


@pytest.mark.parametrize("ending", ["finishes", "left", "withdraws", "is withdrawn", "aborts"])
def test_no_row_is_read_in_a_write_transaction_however_it_ends(parsed, app, lab, client, ending):
    own_study(lab, HOLDING)
    person = three_in_four_right(Experimenter(client))
    person.end("aborted" if ending == "aborts" else "finished")
    if ending == "left":
        tick(lab)
    elif ending == "withdraws":
        person.withdraw()
    elif ending == "is withdrawn":
        page = f"/admin/studies/study/people/{exported(lab, 'sessions')['subject'][0]}"
        Researcher(app).post(page, action="withdraw", reason="By e-mail")
    else:
        person.finish()
    assert max(parsed) == 0
    status = {"finishes": "finished", "left": "finished", "aborts": "ineligible"}
    assert list(exported(lab, "sessions")["status"]) == [status.get(ending, "withdrawn")]
    assert pay(lab).get("bonus") == (None if ending == "aborts" else (38, "held"))


def test_long_answers_are_not_all_read_in_a_write_transaction(parsed, lab, client, monkeypatch):
    monkeypatch.setattr(answers, "QUICKLY_READ", 2000)
    live_study(lab, short_robot(after=["comments"]))
    person = Visitor(client, prolific_link()).enter()
    response = person.answer(person.reach("form")[0])
    response["data"]["answers"]["other"] = "padding " * 600
    person.save([response])
    questions, work_out = [], measuring.work_out
    monkeypatch.setattr(
        measuring, "work_out", lambda lab, each: questions.append(each) or work_out(lab, each)
    )
    assert person.finish().code
    assert {each.name for each in questions} == {"comments"}


@pytest.fixture
def meanwhile(monkeypatch):
    """Things to do, one after each result has been worked out and before it is used."""
    steps, work_out = [], measuring.work_out

    def overtaken(lab, question):
        result = work_out(lab, question)
        if steps:
            steps.pop(0)()
        return result

    monkeypatch.setattr(measuring, "work_out", overtaken)
    return steps


def test_a_row_that_arrives_meanwhile_is_measured_too(lab, client, meanwhile):
    own_study(lab)
    person = three_in_four_right(Experimenter(client)).end()
    meanwhile.append(lambda: person.send(scored(False) * 10))
    assert person.finish().code
    assert list(exported(lab, "sessions")["task_accuracy"]) == [0.6]
    assert pay(lab)["bonus"] == (30, "owed")


def test_events_that_arrive_meanwhile_do_not_keep_it_from_finishing(lab, client, meanwhile):
    own_study(lab)
    person = three_in_four_right(Experimenter(client)).end()
    blurs = ({"tab": 1, "number": n, "kind": "blur", "age_ms": 0} for n in range(9))
    meanwhile += [lambda: person.save([], [next(blurs)])] * 9
    assert person.finish().code


def test_rows_that_never_stop_get_a_503_and_a_later_try_finishes(lab, client, meanwhile):
    own_study(lab)
    person = three_in_four_right(Experimenter(client)).end()
    meanwhile += [lambda: person.send([{}])] * 9
    assert client.post("/play/next", json=person.credentials).status_code == 503
    assert pay(lab) == {}
    meanwhile.clear()
    assert person.finish().code


def test_a_deletion_meanwhile_leaves_no_measure_behind(lab, client, meanwhile):
    own_study(lab)
    person = three_in_four_right(Experimenter(client)).end()
    meanwhile.append(lambda: person.withdraw(delete_data=True))
    assert person.finish().outcome == "withdrawn"
    assert sorted(pay(lab)) in (["bonus"], ["bonus", "partial"])
    assert exported(lab, "sessions").empty


def test_asking_again_does_not_begin_the_same_work_again(lab, client, meanwhile, monkeypatch):
    monkeypatch.setattr(measuring, "IN_A_THREAD", 0)
    monkeypatch.setattr(measuring, "_in_child_process", lambda work, lab, **more: work(lab, **more))
    own_study(lab)
    person, again = three_in_four_right(Experimenter(client)).end(), []
    meanwhile += [lambda: again.append(client.post("/play/next", json=person.credentials))] * 2
    assert person.finish().code
    assert [each.status_code for each in again] == [503, 503]
    assert three_in_four_right(Experimenter(client, "P2")).end().finish().code


@pytest.mark.long
def test_a_real_server_finishes_one_that_is_too_large_for_a_thread(lab, client, clock):
    clock.now = datetime.now(UTC)
    own_study(lab)
    person = three_in_four_right(Experimenter(client))
    for _ in range(3):
        person.send([{"note": " " * (measuring.IN_A_THREAD // 3)}])
    with Gunicorn(lab.settings, "--workers", "1") as server:
        person.end()
        url, body = f"{server.url}/play/next", person.credentials
        wait_until(lambda: httpx.post(url, json=body, trust_env=False, timeout=30).is_success)
    assert pay(lab)["bonus"] == (38, "owed")
