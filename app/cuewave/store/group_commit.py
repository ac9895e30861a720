"""Lets small writes that arrive together share one transaction, and so one wait for the disk."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

T = TypeVar("T")


@dataclass
class _Job:
    work: Callable[[Connection], Any]
    done: bool = False
    result: Any = None
    error: Exception | None = None


class GroupCommit:
    """Nothing waits for company: whoever gets the turn takes along all who are queued."""

    def __init__(self, transaction: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._transaction = transaction
        self._queued: deque[_Job] = deque()
        self._turn = threading.Lock()

    def __call__(self, work: Callable[[Connection], T]) -> T:
        """Returns once `work` is durably committed. It may be run twice, and committed once."""
        job = _Job(work)
        self._queued.append(job)
        with self._turn:
            if not job.done:
                self._commit([self._queued.popleft() for _ in range(len(self._queued))])
        if job.error:
            raise job.error
        assert job.done
        return cast(T, job.result)

    def _commit(self, jobs: list[_Job]) -> None:
        try:
            with self._transaction() as connection:
                for job in jobs:
                    job.result = job.work(connection)
        except Exception as error:
            if len(jobs) > 1 and not isinstance(error, OperationalError):
                # The fault is one job's own, and must not fail the others.
                for job in jobs:
                    self._commit([job])
                return
            for job in jobs:
                job.error = error
        for job in jobs:
            job.done = True
