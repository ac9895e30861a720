"""Simulated people who play over HTTP and retry as browsers do, while a test breaks something."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError

from cuewave.conduct.simulation.load_test import load_test
from cuewave.store.sessions import StoredResponse
from tests.support.servers import wait_until
from tests.support.studies import exported, live_study, short_robot

PEOPLE = 6
TRIALS = 120
SCREENS = 3


def stored(lab):
    try:
        with lab.db.read() as tx:
            return tx.scalar(select(func.count()).select_from(StoredResponse))
    except OperationalError:
        return 0


@contextmanager
def crowd_playing(lab, url):
    """The block runs once they are under way. Afterwards, nothing may be lost or doubled."""
    live_study(lab, short_robot(rounds=TRIALS // 4))
    outcome = {}
    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(load_test, lab, "study", url, PEOPLE, 1, lambda: None)
        wait_until(lambda: playing.done() or stored(lab) > 4 * PEOPLE)
        yield outcome
    result = outcome["result"] = playing.result()
    assert (result.acknowledged, result.missing) == (PEOPLE * (TRIALS + SCREENS), 0)
    assert stored(lab) == result.acknowledged
    assert list(exported(lab, "sessions", rehearsal=True)["status"]) == ["finished"] * PEOPLE
    pay = exported(lab, "payments", rehearsal=True)
    assert sorted(pay["kind"]) == ["base"] * PEOPLE + ["bonus"] * PEOPLE
