"""Lets small writes that arrive together share one transaction, and so one wait for the disk."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

T = TypeVar("T")
_Job = tuple[Callable[[Connection], Any], Future[Any]]


class GroupCommit:
    """Nothing waits for company: whoever gets the turn takes along all who are queued."""

    def __init__(self, transaction: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._transaction = transaction
        self._queued: deque[_Job] = deque()
        self._turn = threading.Lock()

    def __call__(self, work: Callable[[Connection], T]) -> T:
        """Returns once `work` is durably committed. It may be run twice, and committed once."""
        outcome: Future[T] = Future()
        self._queued.append((work, outcome))
        with self._turn:
            if not outcome.done():
                self._commit([self._queued.popleft() for _ in range(len(self._queued))])
        return outcome.result(timeout=0)

    def _commit(self, jobs: list[_Job]) -> None:
        try:
            with self._transaction() as connection:
                results = [(outcome, work(connection)) for work, outcome in jobs]
        except Exception as error:
            for work, outcome in jobs:
                if len(jobs) > 1 and not isinstance(error, OperationalError):
                    # The fault is one job's own, and must not fail the others.
                    self._commit([(work, outcome)])
                else:
                    outcome.set_exception(error)
        else:
            for outcome, result in results:
                outcome.set_result(result)
