"""Keeps the reading and measuring of a large session out of the transaction that ends it.

A transaction that needs such a result is rolled back. The result is worked out from a snapshot,
and the transaction runs again, using it if the answers are still the same.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.record import (
    NotWorkedOut,
    Question,
    Result,
    SessionRecord,
    worked_out,
)
from cuewave.store.sessions import Session
from cuewave.store.waiting import Unavailable, long_work

T = TypeVar("T")

IN_A_THREAD = 2 * 2**20
"""Of a session's quota. Parsing more, or freeing it, could hold the interpreter for too long."""
_MOST_TRIES = 3
_MOST_AT_ONCE = 2
"""Each may take a few hundred megabytes, and keeps one of the participants' threads waiting."""
_under_way: set[int] = set()
_turns = threading.Lock()
_in_child_process: Callable[..., Any] | None = None


class Busy(Unavailable):
    """Nothing has changed, and a later try should succeed."""


def use_child_processes(call: Callable[..., Any]) -> None:
    """For a server. `call(work, lab, **given)` gives `work(lab, **given)` from another process."""
    global _in_child_process
    _in_child_process = call


def run(lab: Lab, transaction: Callable[[], T]) -> T:
    """`transaction` opens and commits its own, and may be called several times before it does."""
    results: dict[Question, Result] = {}
    tries: Counter[Question] = Counter()
    mine: set[int] = set()
    with ExitStack() as held:
        while True:
            before = worked_out.set(results)
            try:
                return transaction()
            except NotWorkedOut as missing:
                question, size = missing.args
            finally:
                worked_out.reset(before)
            tries[question] += 1
            if tries[question] > _MOST_TRIES:
                raise Busy("a session's answers kept changing while they were measured")
            if size > IN_A_THREAD and _in_child_process:
                if question.session_id not in mine:
                    mine.add(held.enter_context(_turn(question.session_id)))
                result = _in_child_process(work_out, lab, question=question)
            else:
                result = work_out(lab, question)
            if result:
                results[question] = result


@contextmanager
def _turn(session_id: int) -> Iterator[int]:
    """A browser that tires of waiting asks again, which must not begin the same work again."""
    with _turns:
        if session_id in _under_way or len(_under_way) >= _MOST_AT_ONCE:
            raise Busy("large sessions are being measured")
        _under_way.add(session_id)
    try:
        yield session_id
    finally:
        _under_way.remove(session_id)


def work_out(lab: Lab, question: Question) -> Result | None:
    """None if the session's data have been deleted since."""
    with long_work(), lab.db.read() as tx:
        session = tx.get(Session, question.session_id)
        if session is None or session.participant.data_are_gone:
            return None
        file = lab.version(tx, session.study_id, question.version)
        return SessionRecord(tx, session, file, question.version).work_out(question)
