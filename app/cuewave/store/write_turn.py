"""The turn to write to one SQLite file, among threads and among processes.

SQLite's own waiting sleeps and retries, which is slow and unfair under load. These locks wake the
next writer at once, and the system frees them if a process is killed.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from cuewave.store.waiting import Unavailable

_LOCKED = "database is locked, and another of cuewave's writers has it or is waiting for it"
_TRIES_TO_QUEUE = 10


class WriteTurn:
    def __init__(self, database: str) -> None:
        self._path = f"{database}.lock"
        self._queue_path = f"{database}.queue"
        self._threads = threading.Lock()
        self._queued_threads: set[int] = set()
        self._waiter: _Waiter | None = None

    @contextmanager
    def __call__(self, patience_s: float) -> Iterator[None]:
        deadline = time.monotonic() + patience_s
        self._queued_threads.add(thread := threading.get_ident())
        try:
            if not self._threads.acquire(timeout=patience_s):
                raise Unavailable(_LOCKED)
        finally:
            self._queued_threads.remove(thread)
        try:
            file = self._lock_file(deadline)
            try:
                yield
            finally:
                os.close(file)
        finally:
            self._threads.release()

    def _lock_file(self, deadline: float) -> int:
        # However long the holder stalls, there is one waiter, which each writer takes over.
        if not (self._waiter and self._waiter.take_over()):
            try:
                # Opened each time, as a descriptor inherited across a fork would share its lock.
                file = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            except OSError as error:
                raise Unavailable(f"{error.filename}: {error.strerror}") from error
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return file
            except BlockingIOError:
                self._waiter = _Waiter(file)
        with self._queued():
            return self._waiter.locked_file(deadline)

    def is_wanted(self) -> bool:
        """Whether another thread or process is waiting for it."""
        with self._queue_file() as file:
            return bool(self._queued_threads) or not _try_to_lock(file, fcntl.LOCK_EX)

    @contextmanager
    def _queued(self) -> Iterator[None]:
        """Those who wait share a second lock, which `is_wanted` may hold for an instant."""
        with self._queue_file(os.O_CREAT) as file:
            for _ in range(_TRIES_TO_QUEUE):
                if _try_to_lock(file, fcntl.LOCK_SH):
                    break
                time.sleep(0.001)
            yield

    @contextmanager
    def _queue_file(self, flags: int = 0) -> Iterator[int | None]:
        """It is only a courtesy, so no write fails for want of it."""
        with ExitStack() as stack:
            file = None
            with suppress(OSError):
                file = os.open(self._queue_path, os.O_RDONLY | flags, 0o600)
                stack.callback(os.close, file)
            yield file


def _try_to_lock(file: int | None, kind: int) -> bool:
    """False only if someone else has it."""
    try:
        if file is not None:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


class _Waiter:
    """flock has no time-out, so a thread waits in it, and lets go if nobody is waiting any more."""

    def __init__(self, file: int) -> None:
        self._file, self._wanted, self._ended = file, True, False
        self._change = threading.Condition()
        self._process = os.getpid()
        threading.Thread(target=self._wait, name="write turn", daemon=True).start()

    def _wait(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_EX)
        with self._change:
            self._ended = True
            self._change.notify()
            if not self._wanted:
                os.close(self._file)

    def take_over(self) -> bool:
        with self._change:
            self._wanted = not self._ended and self._process == os.getpid()
            return self._wanted

    def locked_file(self, deadline: float) -> int:
        with self._change:
            try:
                if self._change.wait_for(lambda: self._ended, deadline - time.monotonic()):
                    return self._file
            finally:
                self._wanted = False
        raise Unavailable(_LOCKED)
